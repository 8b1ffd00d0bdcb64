"""One file per way of laying rankings out in a table."""

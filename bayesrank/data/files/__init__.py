"""From a file on disk to a table."""

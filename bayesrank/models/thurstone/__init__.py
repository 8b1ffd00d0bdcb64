"""Normal noise, with a scale for each item."""

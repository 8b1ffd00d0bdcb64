"""What every likelihood shares."""

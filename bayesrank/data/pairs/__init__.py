"""A row per match: who met, who won, and what belongs to either side."""

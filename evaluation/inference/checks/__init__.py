"""How far to trust a pooled result."""

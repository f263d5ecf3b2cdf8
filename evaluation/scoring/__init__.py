"""Holding fills against the truth."""

"""Draws that are compatible with the model: chained equations that know its likelihood."""

"""Hiding known cells."""

"""Estimates from several draws of the missing values."""

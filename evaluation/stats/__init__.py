"""Intervals, tests and verdicts on a table of scores."""

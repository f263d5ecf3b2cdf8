"""Measurements for the docs. Each module is a command: `python -m benchmarks.NAME`."""

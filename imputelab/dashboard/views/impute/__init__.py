"""The parts of the Impute page."""

"""Pure functions from results to figures, shared by the pages and the report."""

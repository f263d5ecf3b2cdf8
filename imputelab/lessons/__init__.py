"""Small experiments for teaching. Each gives what to draw, and a conclusion computed from it."""

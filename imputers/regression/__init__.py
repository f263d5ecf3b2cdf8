"""Methods that fill numbers by regression, and categories from the nearest rows."""

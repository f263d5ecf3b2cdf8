"""What a table is: its schema, and its encoding for the methods."""

"""Each file format: how to detect it, read it and write it back."""

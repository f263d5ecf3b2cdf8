"""What a published method has to beat."""

"""What goes into a filled file, and how files get safely onto the disk."""

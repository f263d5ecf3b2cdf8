"""The layers of Mosaic that fill a row from its own cells."""

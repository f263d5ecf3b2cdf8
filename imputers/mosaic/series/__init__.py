"""The layers of Mosaic that fill from other rows: those near in time, and those of the group."""

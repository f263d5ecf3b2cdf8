"""Cells that are set aside: blanks by design, and values absurdly far from the rest."""

"""Mosaic, ImputeLab's own imputer. docs/mosaic.md describes it."""

from imputers.mosaic.imputer import Mosaic

__all__ = ["Mosaic"]

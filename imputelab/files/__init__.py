"""Reading tables from people's files, and writing them back as they came."""

from imputelab.files.limits import LIMITS
from imputelab.files.output.saving import Outputs, check_place, write_whole
from imputelab.files.read import read_table
from imputelab.files.settings import Guesses, ReadSettings
from imputelab.files.table import Column, TableFile
from imputelab.files.write import check_destination, filled_bytes, frame_bytes, write_filled

__all__ = [
    "LIMITS",
    "Column",
    "Guesses",
    "Outputs",
    "ReadSettings",
    "TableFile",
    "check_destination",
    "check_place",
    "filled_bytes",
    "frame_bytes",
    "read_table",
    "write_filled",
    "write_whole",
]

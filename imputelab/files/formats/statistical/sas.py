"""SAS: data sets and transport files. They are read only."""

from imputelab.files.formats.base import Format
from imputelab.files.formats.statistical.reading import Reader

_MAGIC = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")

SAS = Format(
    name="sas",
    suffixes=(".sas7bdat",),
    detect=lambda data: data.startswith(_MAGIC),
    read=Reader("SAS", "read_sas7bdat").read,
    saved_as=".csv",
)
SAS_TRANSPORT = Format(
    name="xport",
    suffixes=(".xpt",),
    detect=lambda data: data.startswith(b"HEADER RECORD*******LIB"),
    read=Reader("SAS", "read_xport").read,
    saved_as=".csv",
)

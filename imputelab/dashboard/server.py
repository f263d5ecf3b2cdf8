"""Start the dashboard from wherever ImputeLab is installed."""

import os
from pathlib import Path

from streamlit.web.cli import main as streamlit

from imputelab.locations import site_folder

FIRST_FILE = "IMPUTELAB_FIRST_FILE"


def serve(file: Path | None, address: str | None, port: int | None) -> None:
    """Streamlit takes its other settings from the .streamlit folder beside app.py."""
    arguments = ["run", str(site_folder() / "app.py")]
    if file:
        os.environ[FIRST_FILE] = str(file.resolve())
    if address:
        arguments += ["--server.address", address, "--server.allowedHosts", address]
    if port:
        arguments += ["--server.port", str(port)]
    streamlit(arguments, prog_name="streamlit")

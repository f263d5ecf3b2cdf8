"""Where the dashboard's scripts, settings and sample tables are."""

from pathlib import Path


def package_parent() -> Path:
    return Path(__file__).parent.parent


def site_folder() -> Path:
    """The folder that holds app.py: inside the package when installed, else the checkout."""
    shipped = Path(__file__).parent / "site"
    return shipped if shipped.is_dir() else package_parent()

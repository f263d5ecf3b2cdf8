"""The command line. A command's module is imported only when it runs."""

from imputelab.cli.arguments import main

__all__ = ["main"]

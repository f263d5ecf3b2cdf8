"""`python -m imputelab.cli`."""

import sys

from imputelab.cli import main

if __name__ == "__main__":
    sys.exit(main())

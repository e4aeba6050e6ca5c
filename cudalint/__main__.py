"""`python -m cudalint`."""

import sys

from cudalint.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

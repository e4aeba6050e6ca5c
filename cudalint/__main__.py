"""`python -m cudalint`."""

import sys

if __name__ == "__main__":
    # Otherwise a `copy.py` among the files to lint would be imported in place of Python's own.
    sys.path.append(sys.path.pop(0))
    from cudalint.cli.main import main

    sys.exit(main())

"""Asks the running Python whether a file parses, which is much faster than asking LibCST."""

from __future__ import annotations

import symtable
import warnings

from cudalint.core.errors import NotAnalysedError


def python_error(text: str) -> NotAnalysedError | None:
    """What the running Python has against `text`. Newer syntax is among what it refuses."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            symtable.symtable(text, "", "exec")  # Unlike `ast`, it makes no objects of the tree.
    except SyntaxError as error:
        cause = f"cannot parse the file: {error.msg}"
        return NotAnalysedError(cause, error.lineno or 1, max(error.offset or 1, 1))
    except (ValueError, RecursionError, MemoryError) as error:
        return NotAnalysedError(f"cannot parse the file: {error or 'it is nested too deeply'}")
    return None

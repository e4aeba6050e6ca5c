"""Parses a whole file with the running Python, which is many times faster than LibCST."""

from __future__ import annotations

import ast
import warnings
from contextlib import suppress

from cudalint.core.errors import NotAnalysedError
from cudalint.syntax import depth

_HARMLESS_AT_ANY_DEPTH = 500_000
"""In characters. Python 3.10 does not guard its stack while it builds the tree."""
_LARGEST_FOR_LIBCST = 1_500_000
"""Its parse takes 200 times the text's size in memory."""


def tree_of(text: str) -> ast.Module:
    """Raises `NotAnalysedError` for what is no Python of any version."""
    if len(text) > _HARMLESS_AT_ANY_DEPTH:
        depth.check(text)
    try:
        return _parsed(text)
    except NotAnalysedError:
        depth.check(text)
        if len(text) <= _LARGEST_FOR_LIBCST and "\ufeff" not in text:
            from cudalint.syntax.lowering import older

            with suppress(NotAnalysedError):
                return _parsed(older.respelled(text))
        raise


def _parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        cause = f"cannot parse the file: {error.msg}"
        raise NotAnalysedError(cause, error.lineno or 1, max(error.offset or 1, 1)) from None
    except (ValueError, RecursionError, MemoryError) as error:
        cause = f"cannot parse the file: {str(error) or 'it is nested too deeply'}"
        raise NotAnalysedError(cause) from None

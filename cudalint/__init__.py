"""The linter for CUDA synchronization bugs in Python.

`lint_source`, `fix_source` and `no_stalls` are the public functions; every submodule is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.version import __version__ as __version__

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from cudalint.core.finding import Finding

__all__ = ["fix_source", "lint_source", "no_stalls"]


def lint_source(text: str, *, strict: bool = False) -> list[Finding]:
    """Return the findings in Python source, sorted by position. No settings file is read."""
    from cudalint.engine.running import strings

    return strings.lint(text, strict=strict)


def fix_source(text: str, *, strict: bool = False, unsafe_fixes: bool = False) -> str:
    """Return Python source with its findings fixed. No settings file is read."""
    from cudalint.engine.running import strings

    return strings.fix(text, strict=strict, unsafe_fixes=unsafe_fixes)


def no_stalls() -> AbstractContextManager[None]:
    """Raise `AssertionError` for the first line of the block that has the host wait for the GPU."""
    from cudalint.runtime import gate

    return gate.no_stalls()

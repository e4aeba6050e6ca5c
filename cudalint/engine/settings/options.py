"""All that linting one file depends on, besides the file. It can be sent to a worker."""

from __future__ import annotations

from typing import Literal, NamedTuple


class FileOptions(NamedTuple):
    codes: frozenset[str]
    sync_functions: tuple[str, ...] = ()
    device_setters: tuple[str, ...] = ()
    device_contexts: tuple[str, ...] = ()
    source_roots: tuple[str, ...] = ()
    strict: bool = False
    follows_imports: bool = True
    known: tuple[tuple[str, str], ...] = ()
    """The baseline's entries for the file."""
    mode: Literal["lint", "fix", "diff"] = "lint"
    unsafe_fixes: bool = False
    obeys_noqa: bool = True
    sliced: bool = True
    """Without slicing, LibCST parses the whole file. The findings are the same."""

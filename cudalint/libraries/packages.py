"""The packages whose source is never read. This is asked before any table is loaded."""

from __future__ import annotations

import os
import sys
from functools import lru_cache

_TABLES = os.listdir(os.path.join(os.path.dirname(__file__), "tables"))
DESCRIBED = frozenset(name[:-3] for name in _TABLES if name.endswith(".py") and name[0].isalpha())
_NEVER_READ = DESCRIBED | sys.stdlib_module_names
_COMMONEST_FIRST = sorted(DESCRIBED, key=lambda name: name != "torch")


def may_be_gpu_code(text: str) -> bool:
    """A snippet in a page often names no package."""
    return _has_any(text, "elapsed_time", "synchronize", "non_blocking")


def may_time_gpu_code(text: str) -> bool:
    return _has_any(text, "time.", "perf_counter")


def _has_any(text: str, *words: str) -> bool:
    """Of the words, or of the packages with a table."""
    return any(word in text for word in (*_COMMONEST_FIRST, *words))


@lru_cache(maxsize=16384)
def is_standard(dotted: str) -> bool:
    """Whether it is part of Python, and so never touches a GPU by itself."""
    return dotted.partition(".")[0] in sys.stdlib_module_names


def is_described(dotted: str) -> bool:
    return dotted.partition(".")[0] in _NEVER_READ

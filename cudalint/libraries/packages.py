"""The packages whose source is never read. This is asked before any table is loaded."""

from __future__ import annotations

import os
import sys
from functools import lru_cache

_TABLES = os.listdir(os.path.join(os.path.dirname(__file__), "tables"))
DESCRIBED = frozenset(name[:-3] for name in _TABLES if name.endswith(".py") and name[0].isalpha())
_NEVER_READ = DESCRIBED | sys.stdlib_module_names
_GPU_WORDS = ("elapsed_time", "synchronize", "non_blocking")
_BESIDE_CUDA = ("time(", "perf_counter", "Event", "Stream", "graph(", "cudart")


def may_have_a_fault(text: str) -> bool:
    """For a file that cannot be read as Python, and is otherwise left to other tools."""
    is_timed = "cuda" in text and any(word in text for word in _BESIDE_CUDA)
    return is_timed or any(word in text for word in _GPU_WORDS)


def may_be_gpu_code(text: str) -> bool:
    """For a notebook or a page. A snippet often names no package."""
    return any(word in text for word in (*DESCRIBED, *_GPU_WORDS))


@lru_cache(maxsize=16384)
def is_standard(dotted: str) -> bool:
    """Whether it is part of Python, and so never touches a GPU by itself."""
    return dotted.partition(".")[0] in sys.stdlib_module_names


def is_described(dotted: str) -> bool:
    return dotted.partition(".")[0] in _NEVER_READ

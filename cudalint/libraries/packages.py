"""The packages whose source is never read. This is asked before any table is loaded."""

from __future__ import annotations

import sys

DESCRIBED = frozenset(("torch", "cuda", "cupy", "numba", "pycuda", "paddle", "warp", "triton"))


def is_standard(dotted: str) -> bool:
    """Whether it is part of Python, and so never touches a GPU by itself."""
    return dotted.partition(".")[0] in sys.stdlib_module_names


def is_described(dotted: str) -> bool:
    return dotted.partition(".")[0] in DESCRIBED or is_standard(dotted)

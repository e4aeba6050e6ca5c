"""Every table, behind one lookup."""

from __future__ import annotations

import sys

from cudalint.libraries import cupy, frameworks, numba, python, pytorch, triton
from cudalint.libraries.meaning import Library, Meaning

LIBRARIES = (
    *pytorch.LIBRARIES,
    cupy.LIBRARY,
    numba.LIBRARY,
    triton.LIBRARY,
    frameworks.LIBRARY,
    python.LIBRARY,
)
DEFAULT = pytorch.CUDA
"""An event or a stream of unknown origin is taken to be of this library."""

FUNCTIONS: dict[str, tuple[Library, Meaning]] = {
    path: (library, meaning) for library in LIBRARIES for path, meaning in library.functions.items()
}
ALIASES = {path: usual for library in LIBRARIES for path, usual in library.aliases.items()}
_ARRAY_MODULES = {module for library in LIBRARIES for module in library.array_modules}
CONVENTIONS = {name: path for library in LIBRARIES for name, path in library.conventions.items()}


def usual_path(dotted: str) -> str:
    path = ""
    for part in dotted.split("."):
        path = ALIASES.get(path + part, path + part) + "."
    return path[:-1]


def makes_gpu_array(dotted: str) -> bool:
    return dotted.rpartition(".")[0] in _ARRAY_MODULES


def is_standard(dotted: str) -> bool:
    """Whether it is part of Python, and so never touches a GPU by itself."""
    return dotted.partition(".")[0] in sys.stdlib_module_names

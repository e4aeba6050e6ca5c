"""Every table, behind one lookup."""

from __future__ import annotations

import re
from functools import lru_cache
from importlib import import_module

from cudalint.libraries import frameworks, packages, python, pytorch_tensors, tables
from cudalint.libraries.meaning import Library, Meaning
from cudalint.libraries.tables import torch, triton

_TABLES = [import_module(f"{tables.__name__}.{name}") for name in sorted(packages.DESCRIBED)]
LIBRARIES: tuple[Library, ...] = (
    *(library for table in _TABLES for library in table.LIBRARIES),
    frameworks.LIBRARY,
    python.LIBRARY,
)
DEFAULT = torch.CUDA
"""An event or a stream of unknown origin is taken to be of this library."""
NEUTRAL = next(each for each in LIBRARIES if each.namespace == "torch.accelerator")
HANDLES = torch.HANDLES
DEFAULT_KERNELS = triton.LIBRARY

FUNCTIONS: dict[str, tuple[Library, Meaning]] = {
    path: (library, meaning) for library in LIBRARIES for path, meaning in library.functions.items()
}
NAMESPACES = {library.namespace for library in LIBRARIES if library.device_wait}
LIKE_NUMPY = {
    module
    for library in LIBRARIES
    for module, (_, meaning) in library.families.items()
    if meaning.action == "compute_array"
}
"""Code that runs on either keeps such a module in a variable."""
ALIASES = {path: usual for library in LIBRARIES for path, usual in library.aliases.items()}
_FAMILIES = {
    module: (library, family)
    for library in LIBRARIES
    for module, family in library.families.items()
}
CONVENTIONS = {name: path for library in LIBRARIES for name, path in library.conventions.items()}


@lru_cache(maxsize=16384)
def usual_path(dotted: str) -> str:
    path = ""
    for part in dotted.split("."):
        path = ALIASES.get(path + part, path + part) + "."
    return path[:-1]


@lru_cache(maxsize=16384)
def meaning_of(dotted: str) -> tuple[Library, Meaning] | None:
    module, _, name = dotted.rpartition(".")
    if dotted in FUNCTIONS or module not in _FAMILIES:
        return FUNCTIONS.get(dotted)
    library, (pattern, meaning) = _FAMILIES[module]
    return (library, meaning) if re.fullmatch(pattern, name) else None


def for_device(library: Library, device_type: str) -> Library:
    """PyTorch has a back end for each type of device."""
    wanted = f"{library.package}.{device_type}"
    is_plain = library is DEFAULT
    return next((each for each in LIBRARIES if is_plain and each.namespace == wanted), library)


def device_type(library: Library) -> str:
    back_end = library.namespace.rpartition(".")[2]
    return back_end if back_end in pytorch_tensors.GPU_TYPES else pytorch_tensors.DEFAULT_TYPE

"""Stops torch's GPU trace from calling into Python for what nobody listens to.

The trace is all or nothing, and calls Python for each allocation and each free. That costs a fifth
of a launch-bound step. Worse, when a tensor is freed while an exception is on its way up, the call
destroys the exception, and the program gets a `SystemError` in its place.

So the trace is given a copy of its table of C++ functions, in which the unused ones do nothing.
The table's order is read from the header that torch ships. Only the trace calls through the copy.
"""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

_HEADER = "include/c10/core/impl/PyInterpreter.h"
_LIBRARY = "lib/libc10.so"
_STATE = "_ZN3c104impl8GPUTrace13gpuTraceStateE"
_UNUSED = {
    "trace_gpu_memory_allocation": "MemoryAllocationCallbacks",
    "trace_gpu_memory_deallocation": "MemoryDeallocationCallbacks",
    "trace_gpu_event_creation": "EventCreationCallbacks",
}


def slots(torch_folder: str) -> list[str]:
    """The table's functions, in order. A destructor takes two places."""
    with open(os.path.join(torch_folder, _HEADER), encoding="utf-8") as file:
        header = re.sub(r"//.*", "", file.read())
    table = re.search(r"(?s)struct C10_API PyInterpreterVTable \{(.*?)\n\};", header)
    names = re.findall(r"\bvirtual\s[^(]*?([\w~]+)\(", table[1]) if table else []
    is_plain = table and "\n#" not in table[1] and names[:1] == ["~PyInterpreterVTable"]
    return [names[0], *names] if is_plain else []


def state(torch_folder: str) -> ctypes.c_void_p:
    """It points to a pointer to the object whose first field points to the table."""
    return ctypes.c_void_p.in_dll(ctypes.CDLL(os.path.join(torch_folder, _LIBRARY)), _STATE)


def table_of(interpreter: int) -> int:
    return _read(_read(interpreter))


def mute(torch_folder: str, trace: Any) -> bool:
    """False if this torch is laid out otherwise, and is then left as it is."""
    try:
        names, current = slots(torch_folder), state(torch_folder)
        registries = {names.index(slot): getattr(trace, name) for slot, name in _UNUSED.items()}
    except (OSError, ValueError, AttributeError):
        return False
    if not current.value:
        return False
    # The table, then the object, then the pointer to that. Torch may use them until the very end.
    count, size, libc = len(names), ctypes.sizeof(ctypes.c_void_p), ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    start = libc.malloc((count + 2) * size)
    copy = (ctypes.c_void_p * (count + 2)).from_address(start)
    ctypes.memmove(start, table_of(current.value), count * size)
    copy[count], copy[count + 1] = start, start + count * size
    for place, registry in registries.items():
        if not registry.callback_list:
            unmute = partial(copy.__setitem__, place, copy[place])
            registry.add_callback = partial(_listen, unmute, registry.add_callback)
            copy[place] = ctypes.cast(libc.abs, ctypes.c_void_p).value
    current.value = start + (count + 1) * size
    return True


def _listen(unmute: Callable[[], None], add: Callable[[object], None], callback: object) -> None:
    """PyTorch's sanitizer, for one, needs them all."""
    unmute()
    add(callback)


def _read(address: int) -> int:
    return ctypes.c_void_p.from_address(address).value or 0

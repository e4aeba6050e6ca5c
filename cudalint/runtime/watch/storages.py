"""Gives each of torch's storages a key, and each tensor its place in one."""

from __future__ import annotations

import weakref
from collections import deque
from functools import partial
from itertools import count
from typing import Any

from cudalint.runtime.monitor.copies import is_plain, span
from cudalint.runtime.watch.memory import Memory, Region


class Storages:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._keys: dict[int, tuple[int, object]] = {}
        self._numbers = count(1)
        self._freed: deque[int] = deque()

    def find(self, tensor: Any) -> int | None:
        """`None` if the watch has never met its storage."""
        return self._keys.get(id(tensor.untyped_storage()), (None,))[0]

    def key(self, tensor: Any) -> int:
        storage = tensor.untyped_storage()
        known = self._keys.get(id(storage))
        if known is None:
            gone = weakref.ref(storage, partial(self._is_gone, id(storage)))
            known = self._keys[id(storage)] = next(self._numbers), gone
        key = known[0]
        self._memory.know(key, storage.data_ptr(), storage.nbytes())
        return key

    def sweep(self) -> None:
        while self._freed:
            self._memory.free(self._freed.popleft())

    def _is_gone(self, identity: int, _: object) -> None:
        """It can come in the middle of anything, so it only leaves word."""
        self._freed.append(self._keys.pop(identity)[0])


def region_of(tensor: Any, *, is_by_index: bool = False) -> Region:
    size = tensor.element_size()
    start = tensor.storage_offset() * size
    if tensor.is_contiguous():
        return Region(start, start + tensor.nbytes, "indexed" if is_by_index else "dense")
    strides = tensor.stride()
    length = span(tensor.shape, strides)
    is_dense = length == tensor.numel() and 0 not in strides
    return Region(
        start,
        start + length * size,
        "indexed" if is_by_index else "dense" if is_dense else "strided",
    )


def tensors_in(value: Any) -> list[Any]:
    """Those with any element."""
    if isinstance(value, (list, tuple)):
        return [tensor for each in value for tensor in tensors_in(each)]
    return [value] if is_plain(value) and value.numel() else []

"""Keeps what was made from the latest files, up to a total size."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """`lru_cache` counts entries, and one file can be a thousand times another."""

    def __init__(self, total_size: int) -> None:
        self._room = total_size
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def clear(self) -> None:
        self._room += sum(size for _, size in self._entries.values())
        self._entries.clear()

    def drop(self, key: Hashable) -> None:
        if key in self._entries:
            self._room += self._entries.pop(key)[1]

    def get(self, key: Hashable, size: int, make: Callable[[], T]) -> T:
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        value = make()
        self._entries[key] = value, size
        self._room -= size
        while self._room < 0:
            _, (_, freed) = self._entries.popitem(last=False)
            self._room += freed
        return value

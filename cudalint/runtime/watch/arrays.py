"""The host's reads and writes that torch's dispatcher never sees: lists, pickles and NumPy's.

Nothing tells when an array is used. So while a copy to or from its memory is open, each line of
the user's is looked at before it runs.
"""

from __future__ import annotations

import ast
import weakref
from functools import partial
from types import FrameType
from typing import Any

import torch

from cudalint.runtime.monitor import copies, lines, stacks, threads
from cudalint.runtime.monitor.listeners import Listener
from cudalint.runtime.monitor.source import last_name, source_of
from cudalint.runtime.patching import after, before
from cudalint.runtime.watch import array_uses
from cudalint.runtime.watch.memory import Access, Region
from cudalint.runtime.watch.storages import region_of
from cudalint.runtime.watch.watch import Watch

_READS = {"tolist": "tolist", "__reduce_ex__": "pickle", "__repr__": "repr"}
_MOST_LINES = 20_000


class Arrays(Listener):
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._aliased: weakref.WeakSet[Any] = weakref.WeakSet()
        self._open: dict[int, range] = {}
        """The addresses of each aliased storage with a copy in flight."""
        self._lines_left = 0
        for method, name in _READS.items():
            before(torch.Tensor, method, partial(self._on_read, name))
        after(torch.Tensor, "numpy", self._on_array)

    def copied(self, source: Any, target: Any) -> None:
        """A download is noted even when the watch is off, since its first reader may be new."""
        if target.is_cpu and not self._watch.switch.thread.is_on:
            self._watch.guarded(self._note_a_download, source.get_device(), target)

    def notice_copy(self, host: Any) -> None:
        storage = host.untyped_storage()
        if storage in self._aliased and not self._watch.switch.is_in_a_backward_pass():
            start = storage.data_ptr()
            self._open[self._watch.storages.key(host)] = range(start, start + storage.nbytes())
            self._lines_left = _MOST_LINES
            lines.listen(self._before_a_line)

    def _note_a_download(self, device: int, target: Any) -> None:
        watch, thread = self._watch, threads.reader()
        lane, origin = watch.lane(device), watch.origin()
        if lane[1] not in watch.foreign_streams:
            tick, access = (
                watch.memory.begin(thread),
                Access(lane, region_of(target), True, origin, "copy"),
            )
            watch.memory.touch(watch.storages.key(target), thread, access)
            watch.launched(lane, tick, origin, is_a_copy=True)

    def _is_on_the_host(self, tensor: Any) -> bool:
        return self._watch.is_started and copies.is_plain(tensor) and tensor.is_cpu

    def _on_read(self, name: str, tensor: Any, *_: Any, **__: Any) -> None:
        if self._is_on_the_host(tensor) and (key := self._watch.storages.find(tensor)):
            self._watch.guarded(self._watch.touch_on_host, key, region_of(tensor), False, name)

    def _on_array(self, array: Any, tensor: Any, *_: Any, **__: Any) -> None:
        if copies.is_plain(tensor) and tensor.is_cpu:
            self._aliased.add(tensor.untyped_storage())  # Pinning does not start torch's CUDA.
        if self._is_on_the_host(tensor) and torch.cuda.is_initialized():
            self._watch.guarded(self._alias, array, tensor, stacks.caller())

    def _alias(self, array: Any, tensor: Any, caller: FrameType) -> None:
        watch, key = self._watch, self._watch.storages.find(tensor)
        if key is None or not watch.memory.is_in_flight(key, threads.reader()):
            return
        self.notice_copy(tensor)
        if caller.f_code.co_name == "__array__":
            watch.touch_on_host(key, region_of(tensor), False, "numpy")
        elif stacks.role_of(caller.f_code.co_filename) == "user":
            source = source_of(caller.f_code.co_filename)
            calls = [e for e in source.by_line[caller.f_lineno] if isinstance(e, ast.Call)]
            for call in [each for each in calls if last_name(each.func) == "numpy"][:1]:
                self._touch(array_uses.of_expression(source, caller, call, array))

    def _before_a_line(self, frame: FrameType) -> bool:
        is_in_flight = partial(self._watch.memory.is_in_flight, thread=threads.reader())
        self._open = {key: each for key, each in self._open.items() if is_in_flight(key)}
        self._lines_left -= 1
        if self._open:
            self._watch.guarded(self._touch_each, frame)
        return bool(self._open) and self._lines_left > 0 and self._watch.attention.is_wanted

    def _touch_each(self, frame: FrameType) -> None:
        for use in array_uses.on_line(frame):
            self._touch(use)

    def _touch(self, use: array_uses.Use | None) -> None:
        if use is None or not use.array.size or min(use.array.strides, default=0) < 0:
            return
        array = use.array
        address = array.__array_interface__["data"][0]
        length = copies.span(array.shape, array.strides) - 1 + array.itemsize
        for key, addresses in self._open.items():
            if address in addresses:
                start = address - addresses.start
                region = Region(start, start + length)
                region = region if length == array.nbytes else region._replace(fill="strided")
                self._watch.touch_on_host(key, region, use.is_write, "numpy")

"""A group's collectives run on a lane of their own, which a stream joins by the handle."""

from __future__ import annotations

import weakref
from itertools import count
from typing import Any

import torch

from cudalint.runtime.monitor import groups, threads
from cudalint.runtime.monitor.monitor import own_event_key
from cudalint.runtime.watch.memory import Access
from cudalint.runtime.watch.storages import region_of, tensors_in
from cudalint.runtime.watch.watch import Watch


class Collectives:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._handles: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._unused = count(-2, -1)

    def starting(self, collective: groups.Collective) -> None:
        watch = self._watch
        if watch.is_started and watch.monitor.captured is None:
            watch.stake()
            if watch.switch.thread.is_on or watch.switch.is_in_a_backward_pass():
                watch.guarded(self._start, collective)
            elif collective.group in self._handles:
                watch.guarded(self._join_later, collective, torch.cuda.current_device())

    def _start(self, collective: groups.Collective) -> None:
        watch, thread, origin = self._watch, threads.reader(), self._watch.origin()
        used = [
            (tensor, is_write)
            for values, is_write in ((collective.read, False), (collective.written, True))
            for tensor in tensors_in(values)
            if tensor.is_cuda
        ]
        if collective.group not in self._handles:
            self._handles[collective.group] = next(self._unused)
        device = used[0][0].get_device() if used else torch.cuda.current_device()
        lane, ordering = (device, self._handles[collective.group]), watch.monitor.ordering
        fork = own_event_key()
        ordering.record(fork, *watch.lane(device))
        ordering.stream_waits(fork, *lane)
        ordering.forget(fork)
        watch.memory.begin(thread)
        for tensor, is_write in used if watch.attention.is_wanted else ():
            access = Access(lane, region_of(tensor), is_write, origin, collective.method)
            watch.memory.touch(watch.storages.key(tensor), thread, access)
        self._join_later(collective, device)

    def _join_later(self, collective: groups.Collective, device: int) -> None:
        """A wait for it covers the group's earlier ones too."""
        watch, ordering, end = self._watch, self._watch.monitor.ordering, own_event_key()
        ordering.record(end, device, self._handles[collective.group])
        weakref.finalize(collective, ordering.forget, end).atexit = False

        def join(is_finished: bool) -> None:
            with watch.monitor.lock:
                if is_finished:
                    ordering.event_is_done(end)
                else:
                    ordering.stream_waits(end, *watch.lane(device))

        collective.on_wait.append(join)

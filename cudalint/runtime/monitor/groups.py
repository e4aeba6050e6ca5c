"""Sees each collective that Python code starts, and each wait for one."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import torch.distributed as dist

from cudalint.runtime.patching import Method, after, wrap

_FIRST_WRITES = """allreduce allreduce_coalesced recv recv_anysource
    allgather _allgather_base allgather_coalesced allgather_into_tensor_coalesced
    all_gather_single all_gather_single_coalesced reduce_scatter _reduce_scatter_base
    reduce_scatter_tensor_coalesced reduce_scatter_single reduce_scatter_single_coalesced alltoall
    alltoall_base all_to_all_single gather scatter"""
_MAY_ONLY_READ = "broadcast reduce send barrier"


class Collective:
    def __init__(self, method: str, group: Any, arguments: tuple[Any, ...]) -> None:
        self.method = method
        self.group = group
        first_writes = method not in _MAY_ONLY_READ.split()
        self.written, self.read = arguments[:first_writes], arguments[first_writes:]
        self.on_handle: list[Callable[[Any], None]] = []
        self.on_wait: list[Callable[[bool], None]] = []
        """Each is told whether the host has seen it finish, or only the stream will wait."""

    @property
    def is_nccl(self) -> bool:
        return "nccl" in str(dist.get_backend(self.group))


_listeners: list[Callable[[Collective], None]] = []
_open: weakref.WeakKeyDictionary[Any, Collective] = weakref.WeakKeyDictionary()


def listen(listener: Callable[[Collective], None]) -> None:
    """It is told of each, just before it starts."""
    if not _listeners:
        # `P2POp` knows `isend` by its identity, so the functions themselves are left alone.
        for name in f"{_FIRST_WRITES} {_MAY_ONLY_READ}".split():
            wrap(dist.ProcessGroup, name, partial(_start, name))
        after(dist.Work, "wait", lambda _, work, *__, **___: _end(work, False))
        for name in ("get_future", "synchronize", "block_current_stream"):
            after(dist.Work, name, lambda _, work: _end(work, False))
        after(dist.Work, "is_completed", lambda done, work: _end(work, True) if done else None)
    _listeners.append(listener)


def _start(name: str, original: Method, group: Any, /, *arguments: Any, **keywords: Any) -> Any:
    collective = Collective(name, group, arguments)
    for listener in _listeners:
        listener(collective)
    work = original(group, *arguments, **keywords)
    if isinstance(work, dist.Work) and not _is_in_a_batch():
        _open[work] = collective
        collective.written = collective.read = ()  # A handle must not keep them alive.
        for keep in collective.on_handle:
            keep(work)
    else:
        for callback in collective.on_wait:
            callback(False)
    return work


def _is_in_a_batch() -> bool:
    """There, one handle comes to stand for all, so they are taken as awaited."""
    return bool(getattr(dist.distributed_c10d._world, "pg_coalesce_state", None))


def _end(work: Any, is_finished: bool) -> None:
    for callback in _open[work].on_wait if work in _open else ():
        callback(is_finished)

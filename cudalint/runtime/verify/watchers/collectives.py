"""Collectives whose handles are not awaited, and those that only some ranks reach."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import count
from typing import Any

import torch.distributed as dist

from cudalint.runtime.patching import wrap
from cudalint.runtime.verify.sites import SITE
from cudalint.runtime.verify.watchers.watcher import Stage, Watcher

_GIVE_A_HANDLE = """allreduce allgather _allgather_base broadcast reduce reduce_scatter
    _reduce_scatter_base alltoall alltoall_base gather scatter send recv""".split()
_PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.01
_listening: list[Unawaited] = []
_open: list[Any] = []


class Unawaited(Watcher):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._handles: list[Any] = []

    @staticmethod
    def prepare() -> None:
        def start(original: Any, *arguments: Any, **keywords: Any) -> Any:
            handle = original(*arguments, **keywords)
            for watcher in _listening if handle is not None else ():
                watcher._handles.append(handle)
                _open.append(handle)
            return handle

        def wait(original: Any, handle: Any, *arguments: Any, **keywords: Any) -> Any:
            _open[:] = [each for each in _open if each is not handle]
            return original(handle, *arguments, **keywords)

        # `P2POp` knows `isend` by its identity, so the functions themselves are left alone.
        for name in _GIVE_A_HANDLE:
            wrap(dist.ProcessGroup, name, start)
        wrap(dist.Work, "wait", wait)

    def enter(self, role: int) -> None:
        if role != SITE:
            self.stage.hold_back()
            _listening.append(self)
            return
        handles, self._handles = self._handles, []
        unawaited = [each for each in handles if each in _open]
        if all(each.is_completed() for each in unawaited):
            fault = "nothing had waited for the collective, so the data is right only by luck"
        else:
            fault = "the collective was still running, and its handle had not been awaited"
        doubt = "the collective gave no handle that can be watched" * (not handles)
        self.stage.report(fault * bool(unawaited), doubt=doubt)
        for each in unawaited:
            each.wait()  # The program goes on with right values.

    def leave(self, role: int, error: BaseException | None) -> bool:
        if role != SITE:
            _listening.remove(self)
        return False


class Lone(Watcher):
    """The ranks count themselves in their group's store. A call that would hang is left out."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._visits = count()
        self._is_lone = False

    def call(self, callee: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        if self._is_lone:
            return None
        size = dist.get_world_size() if dist.is_initialized() else 1
        arrived = self._arrivals(size) if size > 1 else 1
        self._is_lone = arrived < size
        fault = f"{arrived} of {size} ranks reached it within {_PATIENCE_SECONDS} s"
        self.stage.report(fault * self._is_lone, doubt="the job has only one rank" * (size == 1))
        return None if self._is_lone else callee(*arguments, **keywords)

    def _arrivals(self, size: int) -> int:
        store = dist.distributed_c10d._get_default_store()
        key = f"cudalint {self.stage.key} {next(self._visits)}"
        arrived, deadline = store.add(key, 1), time.monotonic() + _PATIENCE_SECONDS
        while arrived < size and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            arrived = store.add(key, 0)
        return int(arrived)

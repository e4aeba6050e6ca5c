"""Collectives whose handles are not awaited, and those that only some ranks reach."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import count
from typing import Any

import torch.distributed as dist

from cudalint.runtime.monitor import groups
from cudalint.runtime.verify.sites import SITE
from cudalint.runtime.verify.watchers.watcher import Stage, Watcher

_PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.01


class Unawaited(Watcher):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._is_listening = False
        self._started = 0
        self._handles: list[Any] = []
        groups.listen(self._on_start)

    def _on_start(self, collective: groups.Collective) -> None:
        def keep(handle: Any) -> None:
            self._handles.append(handle)
            collective.on_wait.append(lambda _: self._drop(handle))

        if self._is_listening:
            self._started += 1
            collective.on_handle.append(keep)

    def _drop(self, handle: object) -> None:
        self._handles = [each for each in self._handles if each is not handle]

    def enter(self, role: int) -> None:
        if role != SITE:
            self.stage.hold_back()
            self._is_listening = True
            return
        started, unawaited, self._started, self._handles = self._started, self._handles, 0, []
        if all(each.is_completed() for each in unawaited):
            fault = "nothing had waited for the collective, so the data is right only by luck"
        else:
            fault = "the collective was still running, and its handle had not been awaited"
        doubt = "the collective gave no handle that can be watched" * (not started)
        self.stage.report(fault * bool(unawaited), doubt=doubt)
        for each in unawaited:
            each.wait()  # The program goes on with right values.

    def leave(self, role: int, error: BaseException | None) -> bool:
        self._is_listening = False
        return False


class Lone(Watcher):
    """The ranks count themselves in their group's store. A call that would hang is left out."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._visits = count()
        self._is_lone = False

    def enter(self, role: int) -> None:
        if not self.stage.is_a_call:  # It sets a flag that every rank must set.
            self._count()

    def call(self, callee: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        self._count()
        return None if self._is_lone else callee(*arguments, **keywords)

    def _count(self) -> None:
        if self._is_lone:
            return
        size = dist.get_world_size() if dist.is_initialized() else 1
        arrived = self._arrivals(size) if size > 1 else 1
        self._is_lone = arrived < size
        fault = f"{arrived} of {size} ranks reached it within {_PATIENCE_SECONDS} s"
        self.stage.report(fault * self._is_lone, doubt="the job has only one rank" * (size == 1))

    def _arrivals(self, size: int) -> int:
        store = dist.distributed_c10d._get_default_store()
        key = f"cudalint {self.stage.key} {next(self._visits)}"
        arrived, deadline = store.add(key, 1), time.monotonic() + _PATIENCE_SECONDS
        while arrived < size and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            arrived = store.add(key, 0)
        return int(arrived)

"""Races between streams, and memory that is freed under one, as the close watch sees them."""

from __future__ import annotations

from cudalint.runtime import companion
from cudalint.runtime.monitor.monitor import sees_every_wait
from cudalint.runtime.monitor.stacks import Place
from cudalint.runtime.verify.sites import SITE
from cudalint.runtime.verify.watchers.markers import Marker
from cudalint.runtime.verify.watchers.watcher import Stage, Watcher
from cudalint.runtime.watch.memory import Access
from cudalint.runtime.watch.watch import Watch

_NO_WATCH = "the operations could not be watched"


def _watch() -> Watch | None:
    return companion.current.watch_closely(is_for_good=True) if companion.current else None


class _Watched(Watcher):
    @staticmethod
    def prepare() -> None:
        _watch()

    def _report(self, fault: str) -> None:
        watch = _watch()
        self.stage.report(fault, doubt=_NO_WATCH * (watch is None or watch.has_failed))


class Race(_Watched):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._marker: Marker | None = None
        self._faults: list[str] = []
        if watch := _watch():
            watch.on_fault.append(self._on_fault)

    def enter(self, role: int) -> None:
        if role == SITE:
            self._faults.clear()
            if self._marker and sees_every_wait():
                self._marker.wait()  # The program goes on with right values.
        elif not sees_every_wait():
            self.stage.hold_back()

    def leave(self, role: int, error: BaseException | None) -> bool:
        if role == SITE:
            self._report("".join(self._faults[:1]))
        else:
            self._marker = Marker.after_work(self.stage.monitor, has_waited=False)
        return False

    def _on_fault(self, code: str, evidence: str) -> None:
        self._faults = [evidence] if code == "CUD401" else self._faults


class Reuse(_Watched):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._uses: set[Place | None] = set()
        self._is_inside = False
        if watch := _watch():
            watch.on_launch.append(lambda _, at: self._uses.update([at.place] * self._is_inside))
            watch.memory.on_early_free.append(self._on_free)

    def enter(self, role: int) -> None:
        self._is_inside = True

    def leave(self, role: int, error: BaseException | None) -> bool:
        self._is_inside = False
        self._report("")
        return False

    def _on_free(self, use: Access) -> None:
        if use.origin.place in self._uses:
            self._report("the memory was freed for reuse, and nothing had waited for this use")

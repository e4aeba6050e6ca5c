"""Statements that must not run while the work that a note names is pending."""

from __future__ import annotations

import time

from cudalint.runtime.monitor.monitor import sees_every_wait
from cudalint.runtime.verify.sites import SITE
from cudalint.runtime.verify.watchers.markers import Marker
from cudalint.runtime.verify.watchers.watcher import Watcher

WORK, OPENING = 0, 1
_NO_WORK = "the line ran, but never after the work that it is said to miss"


class _AfterWork(Watcher):
    marker: Marker | None = None
    _waits = 0
    _marker_at_entry: Marker | None = None
    _fault = ""
    _is_delayed = _has_worked = False

    def enter(self, role: int) -> None:
        if role == WORK:
            self.before_work()
            self._waits = self.stage.monitor.thread.host_waits
        elif role == SITE:
            self._marker_at_entry, self._fault = self.marker, self.judge()

    def leave(self, role: int, error: BaseException | None) -> bool:
        monitor = self.stage.monitor
        if role == WORK and error is None:
            has_waited = monitor.thread.host_waits > self._waits
            # Where order cannot tell, a delay must. One before the work may not outlast a first
            # call, which compiles its kernel.
            if not has_waited and not sees_every_wait():
                self._is_delayed |= self.stage.hold_back()
            self._has_worked = True
            self.marker = Marker.after_work(monitor, has_waited=has_waited)
        elif role == SITE:
            holds_the_work = self.marker is not self._marker_at_entry
            fault = self._fault or (self.judge() if holds_the_work else "")
            self.stage.report(fault, doubt=_NO_WORK * (not self._has_worked))
        return False

    def before_work(self) -> None:
        pass

    def judge(self) -> str:
        return ""


class Clock(_AfterWork):
    """It has no delay of its own, which would count in the real time."""

    _opened = 0.0

    def enter(self, role: int) -> None:
        if role == OPENING:
            self.marker, self._opened, self._is_delayed = None, time.perf_counter(), False
        super().enter(role)

    def judge(self) -> str:
        reported = (time.perf_counter() - self._opened) * 1000
        if not (self.marker and self.marker.is_unawaited):
            return ""
        if not self.marker.is_running:
            return "nothing had waited for the work, so the time is right only by luck"
        if not (self.stage.forces and self._opened) or self._is_delayed:
            return "the GPU was still busy with the work when the clock was read"
        self.marker.wait()
        return (
            f"reported {reported:.2f} ms, real {(time.perf_counter() - self._opened) * 1000:.2f} ms"
        )


class WarmUp(_AfterWork):
    def judge(self) -> str:
        if not (self.marker and self.marker.is_unawaited):
            return ""
        if not self.marker.is_running:
            return "nothing had waited for the warm-up, so the time is right only by luck"
        return "the GPU was still busy with the warm-up when the clock started"


class Copy(_AfterWork):
    def before_work(self) -> None:
        self.stage.hold_back()

    def judge(self) -> str:
        if not (self.marker and self.marker.is_unawaited):
            return ""
        if not self.marker.is_running:
            return "nothing had waited for the copy, so the data is right only by luck"
        if self.stage.forces:
            self.marker.wait()
        return "the copy was still in flight when the host touched its memory"


class Coverage(_AfterWork):
    def leave(self, role: int, error: BaseException | None) -> bool:
        if role != SITE:
            return super().leave(role, error)
        monitor, marker = self.stage.monitor, self.marker
        with monitor.lock:
            is_missed = marker and not monitor.ordering.precedes(marker.key, monitor.thread.record)
        is_fault = is_missed and marker and marker.is_unawaited
        self.stage.report("the end was recorded with no order after the work" * bool(is_fault))
        return False

"""Puts together what watches one process: the monitor, and the parts that are asked for."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor import cupy_events
from cudalint.runtime.patching import at_exit
from cudalint.runtime.session import Entry, Journal
from cudalint.runtime.watch import readings
from cudalint.runtime.watch.laps import Laps

if TYPE_CHECKING:
    from cudalint.runtime.monitor.monitor import Monitor
    from cudalint.runtime.monitor.stalls import Stalls
    from cudalint.runtime.watch.operations import Operations
    from cudalint.runtime.watch.watch import Watch

Level = Literal["new", "all", "off"]
current: Companion | None = None


class Companion:
    def __init__(
        self,
        write: Callable[[Entry], None],
        level: Level,
        *,
        counts_stalls: bool = False,
        timeline: Journal | None = None,
    ) -> None:
        global current
        current = self
        self.writers = [write]
        self._level = level
        self._counts_stalls = counts_stalls
        self._timeline = timeline
        self.monitor: Monitor | None = None
        self.watch: Watch | None = None
        self._operations: Operations | None = None
        self._laps = Laps(self._write)
        if level != "off":
            readings.install(self._laps.mark)
            at_exit(self._laps.finish)
            cupy_events.install(self._write)
        after_import("torch", self._start)

    def watch_closely(self, *, is_for_good: bool) -> Watch | None:
        """`None` if this torch does not allow it."""
        assert self.monitor is not None
        try:
            if self.watch is None and self.monitor.has_a_trace:
                from cudalint.runtime.watch import wiring

                self.watch, self._operations = wiring.install(self.monitor, is_for_good=is_for_good)
        except (AttributeError, ImportError) as error:
            self.monitor.cannot_see(f"single operations with this torch: {error}")
        return self.watch

    def settle(self) -> None:
        """Judges what is still open, and starts afresh."""
        self._laps.finish()
        if self.watch:
            self.watch.guarded(self.watch.work.settle)
            self.watch.attention.wake()
            self.watch.switch.move()
        if self.monitor:
            self.monitor.start_afresh()

    def _write(self, entry: Entry) -> None:
        for write in self.writers:
            write(entry)

    def _start(self, _: ModuleType) -> None:
        from cudalint.runtime.monitor import hooks

        self.monitor = monitor = hooks.install(self._write)
        if self._level != "off" and (watch := self.watch_closely(is_for_good=self._level == "all")):
            self._laps.follow(watch)
        stalls = self._count_stalls(monitor) if self._counts_stalls else None
        if self._timeline:
            from cudalint.runtime.timeline import recorder

            recorder.install(monitor, self._timeline, stalls)

    def _count_stalls(self, monitor: Monitor) -> Stalls:
        from cudalint.runtime.monitor.stalls import Stalls

        stalls, watch = Stalls(monitor), self.watch
        monitor.listeners.append(stalls)
        if watch and self._operations:
            self._operations.before_each.append(stalls.launching)
            stalls.on_stall.append(lambda place, _: watch.attention.stake(place))
            stalls.on_stall.append(lambda *_: watch.switch.move_soon())
        return stalls

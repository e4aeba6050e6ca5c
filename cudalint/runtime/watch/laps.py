"""Sets each interval of the host's clock beside the time that the GPU took for what it holds.

A read records an event, and nothing waits for it. The interval is judged once the GPU gets there.
"""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cudalint.core.vector_clock import VectorClock
from cudalint.runtime.monitor import excuses, stacks, threads
from cudalint.runtime.monitor.monitor import sees_every_wait
from cudalint.runtime.monitor.ordering import Lane, covers
from cudalint.runtime.monitor.stacks import Stack
from cudalint.runtime.patching import in_each_fork
from cudalint.runtime.session import Entry
from cudalint.runtime.watch import readings
from cudalint.runtime.watch.markers import Marker, on_a_stream_of_torchs, on_the_stream_of_cupys
from cudalint.runtime.watch.set_ups import Backlog

if TYPE_CHECKING:
    from cudalint.runtime.watch.watch import Watch

NEW_VISITS = 16
LEAST_MS = 0.5
LEAST_SHARE = 0.2
"""A figure is wrong if it is off by both of these. The share leaves out the loading of kernels."""
_PATIENCE_SECONDS = 10
_SAME_MOMENT_MS = 0.2
_MOST_STREAMS = 4
_now = time.perf_counter


class _Reading(readings.Mark):
    def __init__(self, laps: Laps, way: Stack, markers: dict[Lane, Marker]) -> None:
        watch, self._laps, self.way, self.markers = laps.watch, laps, way, markers
        self.thread = threading.get_ident()
        self.set_up_ms = watch.set_ups.total_ms if watch else 0
        self.awaited = watch.monitor.ordering.done() if watch else VectorClock()
        self.operations = watch.attention.operations if watch else 0
        self.last_work = watch.work.last_tick(threads.reader()) if watch else 0
        self.waits = watch.monitor.thread.host_waits if watch else 0
        self.open_waits = watch.monitor.thread.open_waits if watch else 0
        self.closings: list[_Lap] = []
        self.follows_a_lap = (_now() - laps.last_closed) * 1000 < LEAST_MS
        self.ms = _now() * 1000

    def ends(self, opening: readings.Mark) -> None:
        assert isinstance(opening, _Reading)
        self._laps.add(opening, self)


class _Lap:
    def __init__(self, opening: _Reading, closing: _Reading) -> None:
        self.opening_way, self.closing = opening.way, closing
        self.real = 0.0


class Laps:
    def __init__(self, write: Callable[[Entry], None]) -> None:
        self._write = write
        self.watch: Watch | None = None
        self.last_closed = 0.0
        self._visits: Counter[Stack] = Counter()
        self._pending: deque[tuple[_Reading, _Lap]] = deque(maxlen=4096)
        self._lock = threading.RLock()
        in_each_fork(self._forget_the_parent)

    def follow(self, watch: Watch) -> None:
        self.watch, watch.set_ups.find_backlog = watch, self._backlog

    def mark(self) -> _Reading | None:
        if not self._may_ask_the_gpu():
            return None
        if self._pending:
            self._collect()
        way = stacks.way()
        if not way or self._visits[way] >= NEW_VISITS:
            return None
        self._visits[way] += 1
        if self.watch and self._visits[way] == 1:
            self.watch.set_ups.open_a_first_lap()
        with self._quietly():
            markers = self._markers()
            return _Reading(self, way, markers) if markers else None
        return None

    def add(self, opening: _Reading, closing: _Reading) -> None:
        way = stacks.way()
        is_repeated = any(each.closing is closing for each in opening.closings)
        if opening.thread != closing.thread or opening.ms >= closing.ms or is_repeated or not way:
            return
        self.last_closed = max(self.last_closed, closing.ms / 1000)
        closing.follows_a_lap = True
        is_a_total = any(each.closing.way == closing.way for each in opening.closings)
        if is_a_total or excuses.is_no_measurement(*way[0]):
            self._write({"kind": "no lap", "way": closing.way})
        elif len(opening.closings) < NEW_VISITS:
            opening.closings.append(_Lap(opening, closing))
            self._pending.append((opening, opening.closings[-1]))

    def finish(self) -> None:
        deadline = _now() + _PATIENCE_SECONDS
        while self._pending and self._may_ask_the_gpu() and _now() < deadline:
            self._collect()
            time.sleep(0.001 * bool(self._pending))

    def _forget_the_parent(self) -> None:
        self._pending.clear()
        self._lock = threading.RLock()

    def _backlog(self) -> Backlog | None:
        """Only once a clock has been read, and only of work that nothing has waited for."""
        watch = self.watch
        if watch and self._visits and self._may_ask_the_gpu():
            with self._quietly():
                for lane in watch.work.busy_lanes(threads.reader())[:1]:
                    if (end := on_a_stream_of_torchs(lane)).was_busy:
                        return Backlog(lane, watch.work.last_tick(threads.reader()), end)
        return None

    def _may_ask_the_gpu(self) -> bool:
        """Even a query is an error while a graph is being captured."""
        watch = self.watch
        if watch and watch.is_started:
            return watch.monitor.captured is None and not watch.monitor.thread.is_ours
        return "cupy" in sys.modules

    @contextlib.contextmanager
    def _quietly(self) -> Any:
        """If the device has failed, the program will hear of it itself."""
        unseen = self.watch.monitor.unseen if self.watch else contextlib.nullcontext
        try:
            with self._lock, unseen():
                yield
        except RuntimeError:
            self._pending.clear()

    def _markers(self) -> dict[Lane, Marker]:
        """On the current stream, which comes first, and on those with work of this thread's."""
        watch = self.watch
        if watch is None or not watch.is_started:
            return on_the_stream_of_cupys()
        import torch

        from cudalint.runtime.monitor.hooks import has_a_context

        device = torch.cuda.current_device()
        if not has_a_context():
            return {}
        lanes = [*dict.fromkeys([watch.lane(device), *watch.work.busy_lanes(threads.reader())])]
        return {lane: on_a_stream_of_torchs(lane) for lane in lanes[:_MOST_STREAMS]}

    def _collect(self) -> None:
        with self._quietly():
            while self._pending:
                opening, lap = self._pending[0]
                markers = [*opening.markers.values(), *lap.closing.markers.values()]
                if not all(each.event.query() for each in markers):
                    return
                self._pending.popleft()
                self._judge(opening, lap)

    def _judge(self, opening: _Reading, lap: _Lap) -> None:
        closing, (lane, first) = lap.closing, next(iter(opening.markers.items()))
        last = closing.markers.get(lane)
        if last is None or not self._holds_its_own_work(opening, closing):
            return
        reported, lap.real = closing.ms - opening.ms, last.since(first)
        was_busy = last.was_busy
        for other, marker in closing.markers.items():
            # What is left on a side stream after a wait is taken to be in the background.
            if marker.was_busy and closing.waits == opening.waits and other != lane:
                if other[0] == lane[0]:
                    was_busy, lap.real = True, max(lap.real, marker.since(first))
        loading = closing.set_up_ms - opening.set_up_ms
        least = max(LEAST_MS, (reported - loading) * LEAST_SHARE)
        by_luck = self._awaited_by_luck(opening, closing, lane)
        is_short = was_busy * (lap.real - reported) + by_luck > least
        has_waited = not was_busy and closing.open_waits > opening.open_waits
        is_long = has_waited and first.was_busy and reported - lap.real > least
        is_long &= lap.real > _SAME_MOMENT_MS and not opening.follows_a_lap
        for earlier in opening.closings if not was_busy else ():
            if earlier.closing.ms < closing.ms and _hold_the_same_work(opening, earlier, lap):
                # The same work is also timed with a wait, so the first figure is its launch's.
                self._write({"kind": "no lap", "way": earlier.closing.way})
        evidence = f"reported {reported:.2f} ms, real {lap.real:.2f} ms"
        if loading > reported / 2 > 1 or by_luck > least:
            evidence += f", both with {loading:.0f} ms of first-time set-up"
        if by_luck > least:
            evidence += f", which alone waited for {by_luck:.2f} ms of the work"
        self._write(
            {
                "kind": "lap",
                "code": "CUD301" if is_short else "CUD303" if is_long else "",
                "way": closing.way,
                "opening": opening.way,
                "evidence": evidence,
                "is_set_up": loading > reported / 2,
                "is_watched": closing.operations > opening.operations,
            }
        )

    def _awaited_by_luck(self, opening: _Reading, closing: _Reading, lane: Lane) -> float:
        """The work that ran during a set-up, and that the program itself never waited for."""
        if self.watch is None or not sees_every_wait():
            return 0
        total = 0.0
        for began, lasted, (where, tick, end) in list(self.watch.set_ups.behind_work):
            is_inside = where == lane and opening.ms < began < closing.ms
            if is_inside and not covers(closing.awaited, lane, tick):
                behind = end.since(opening.markers[lane]) - (began - opening.ms)
                total += max(0, min(lasted, behind))
        return total

    def _holds_its_own_work(self, opening: _Reading, closing: _Reading) -> bool:
        """What the GPU did meanwhile may be another thread's."""
        is_alone = self.watch is None or self.watch.work.is_alone(closing.thread)
        return is_alone or closing.last_work > opening.last_work


def _hold_the_same_work(opening: _Reading, earlier: _Lap, later: _Lap) -> bool:
    """On a shared GPU even an empty queue takes time, so what was seen to be queued counts too."""
    was_seen = opening.last_work < earlier.closing.last_work == later.closing.last_work
    return was_seen or later.real - earlier.real < _SAME_MOMENT_MS

"""Who last touched each block of memory, and whether the next access is ordered after that.

Plain Python, fed by the operations or by a recorded trace.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cudalint.core.vector_clock import VectorClock
from cudalint.runtime.monitor.ordering import Lane, Ordering, covers
from cudalint.runtime.monitor.stacks import Origin

_ACCESSES_OF_A_BLOCK = 16
_FREED_BLOCKS = 64


class Region(NamedTuple):
    """In bytes from the start of its block."""

    start: int
    end: int
    fill: Literal["dense", "strided", "indexed"] = "dense"
    """Of an indexed one, nothing says which bytes are touched."""

    def overlaps(self, other: Region) -> bool:
        """For certain. Two columns of a matrix span the same bytes, and share none."""
        return self._holds_part_of(other) or other._holds_part_of(self)

    def _holds_part_of(self, other: Region) -> bool:
        if other.fill == "indexed":
            return self.fill == "dense" and self.start <= other.start and other.end <= self.end
        last = {"dense": self.end, "strided": self.start + 1, "indexed": self.start}[self.fill]
        return self.start <= other.start < last


class Access(NamedTuple):
    lane: Lane | None
    """`None` for the host's own. A collective's has a negative handle."""
    region: Region
    is_write: bool
    origin: Origin
    operation: str
    tick: int = 0


class Fault(NamedTuple):
    code: str
    later: Access
    earlier: Access


@dataclass(slots=True)
class _Block:
    address: int
    size: int
    home: Lane | None = None
    """The stream whose next allocation may get it, if that was seen."""
    accesses: list[Access] = field(default_factory=list)
    lent_to: tuple[Lane, ...] = ()
    """The streams that the allocator knows to be using it."""


class _Step(NamedTuple):
    tick: int
    done: VectorClock
    known: VectorClock
    """The part of that which its own thread knows of."""


class Memory:
    def __init__(
        self,
        ordering: Ordering,
        report: Callable[[Fault], None],
        has_finished: Callable[[Access], bool] = lambda _: False,
    ) -> None:
        """`has_finished` asks the GPU itself, where there are waits that cannot be seen."""
        self._ordering = ordering
        self._report = report
        self._has_finished = has_finished
        self.on_early_free: list[Callable[[Access], None]] = []
        self._blocks: dict[int, _Block] = {}
        self._freed: deque[tuple[_Block, Access]] = deque(maxlen=_FREED_BLOCKS)
        self._steps: dict[int | None, _Step] = {}
        self._forgiven: dict[tuple[Lane | None, Lane | None], int] = {}

    def __len__(self) -> int:
        return len(self._blocks)

    def begin(self, thread: int | None) -> int:
        """An operation is judged by what was done before it, since it may itself wait."""
        ordering = self._ordering
        self._steps[thread] = _Step(ordering.advance(), ordering.done(), ordering.done(thread))
        return ordering.tick

    def know(self, key: int, address: int, size: int) -> None:
        """A storage that has been resized has other memory, and no past."""
        if key not in self._blocks or self._blocks[key].address != address:
            self._blocks[key] = _Block(address, size)

    def allocated(self, key: int, thread: int | None, access: Access) -> None:
        block, step = self._blocks[key], self._steps[thread]
        block.home = access.lane
        for old, use in list(self._freed):
            start = old.address + use.region.start - block.address
            if old.home == block.home and start < block.size:
                if start + use.region.end - use.region.start > 0:
                    self._freed.remove((old, use))
                    if not self._is_ordered(use, access, step):
                        self._report(Fault("CUD403", use, access))

    def lend(self, key: int, lane: Lane) -> None:
        block = self._blocks[key]
        block.lent_to = (*block.lent_to, lane) if lane not in block.lent_to else block.lent_to

    def touch(self, key: int, thread: int | None, access: Access) -> None:
        block, step = self._blocks[key], self._steps[thread]
        kept = []
        for earlier in block.accesses:
            if earlier.lane != access.lane:
                if earlier.is_write or access.is_write:
                    self._judge(earlier, access, step)
            elif earlier.region == access.region and earlier.is_write <= access.is_write:
                continue  # The later one stands for both.
            kept.append(earlier)
        if access.lane is not None:
            kept.append(Access(*access[:-1], step.tick))
            block.accesses = kept[-_ACCESSES_OF_A_BLOCK:]

    def free(self, key: int) -> None:
        block = self._blocks.pop(key, None)
        if block is None or block.home is None:
            return
        step = _Step(0, self._ordering.done(), self._ordering.done())
        for use in block.accesses:
            assert use.lane is not None
            # A collective keeps its own tensors alive.
            if use.lane not in (block.home, *block.lent_to) and use.lane[1] >= 0:
                reuse = use._replace(lane=block.home)
                if use.origin.is_own and not self._is_ordered(use, reuse, step):
                    self._freed.append((block, use))
                    for callback in self.on_early_free:
                        callback(use)

    def is_in_flight(self, key: int, thread: int | None = None) -> bool:
        known, block = self._ordering.done(thread), self._blocks.get(key)
        accesses = block.accesses if block else ()
        return any(each.lane and not covers(known, each.lane, each.tick) for each in accesses)

    def look_away(self) -> None:
        """From now on a `record_stream` goes unseen."""
        for block in self._blocks.values():
            block.home = None
        self._freed.clear()

    def _judge(self, earlier: Access, later: Access, step: _Step) -> None:
        assert earlier.lane is not None
        is_ours = earlier.origin.is_own or later.origin.is_own
        if not is_ours or not earlier.region.overlaps(later.region):
            return
        if not self._is_ordered(earlier, later, step):
            # One missing wait is one fault, so what follows is judged as if it had been there.
            self._forgiven[earlier.lane, later.lane] = step.tick
            on_the_host = "CUD402" if earlier.is_write else "CUD405"
            on_a_stream = "CUD406" if earlier.lane[1] < 0 else "CUD401"
            self._report(Fault(on_a_stream if later.lane else on_the_host, later, earlier))

    def _is_ordered(self, earlier: Access, later: Access, step: _Step) -> bool:
        lane, tick = earlier.lane, earlier.tick
        assert lane is not None
        if later.lane and self._ordering.ahead_of(later.lane).covers(lane, tick):
            return True
        is_forgiven = self._forgiven.get((lane, later.lane), 0) > tick
        is_done = covers(step.done if later.lane else step.known, lane, tick)
        return is_done or is_forgiven or self._has_finished(earlier)

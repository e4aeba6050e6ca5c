"""What the analysis saw, once for each visit to a line. Rules read nothing else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

if TYPE_CHECKING:
    from cudalint.flow.conditions import Condition
    from cudalint.flow.gpu_values import Device, Event, Placement, Record, Stream
    from cudalint.flow.modules import Module
    from cudalint.flow.spelling import Names
    from cudalint.libraries.meaning import Library
    from cudalint.syntax import operations as op

Evidence = Literal["literal", "rank", "loop", "option", "context", "thread", "caller"]


@dataclass(slots=True, eq=False)
class Site:
    node: op.Node
    module: Module
    caller: Site | None

    @property
    def line(self) -> int:
        return self.module.program.lines.position(self.node.span.start)[0]

    def callers(self) -> Iterator[Site]:
        site = self.caller
        while site:
            yield site
            site = site.caller


@dataclass(slots=True, eq=False)
class Observation:
    site: Site
    expects_error: bool = field(default=False, kw_only=True)


@dataclass(slots=True, eq=False)
class EventUse:
    event: Event
    node: op.Expression | None
    records: list[Record]
    """Those that may be its latest."""
    pending: Record | None
    is_unrecorded: bool
    """On every path, and with no record out of sight."""
    is_handed: bool


@dataclass(slots=True, eq=False)
class IntervalRead(Observation):
    start: EventUse
    end: EventUse
    library: Library
    awaits: tuple[bool, bool]
    """Whether the start and the end must each be awaited: one often completes the other."""
    may_wait: bool
    """False inside a capture or a compiled function."""
    host_has_waited: bool
    is_reversed: bool
    two_devices: tuple[Record, Record] | None
    tick: int
    names: Names
    sign_is_handled: bool = False


@dataclass(slots=True, eq=False)
class EventWait(Observation):
    use: EventUse
    by_host: bool


@dataclass(slots=True, eq=False)
class RecordMoved(Observation):
    """An event is recorded on another device than before."""

    node: op.Expression | None
    earlier: Record
    later: Record


@dataclass(slots=True, eq=False)
class Stray:
    """Work that a call concerns, on a device that is not the current one."""

    device: Device
    site: Site
    evidence: Evidence


@dataclass(slots=True, eq=False)
class DefaultedCall(Observation):
    """A call that falls on the current device."""

    kind: Literal["synchronize", "record", "wait", "Stream", "current_stream", "launch"]
    library: Library
    placement: Placement
    tick: int
    when: Condition
    names: Names
    subject: Record | Stream | None = None
    concerns: Device | None = None
    stray: Stray | None = None
    spans_devices: bool = False
    """Whether the work is spread over several devices."""


@dataclass(slots=True, eq=False)
class StreamUse(Observation):
    """A method of a stream, or of an event that is handed one."""

    stream: Stream
    node: op.Expression | None
    current: Device
    names: Names
    is_argument: bool


@dataclass(slots=True, eq=False)
class UncalledWait(Observation):
    pass


@dataclass(slots=True, eq=False)
class DroppedContext(Observation):
    kind: Literal["device", "stream"]
    library: Library


ObservationT = TypeVar("ObservationT", bound=Observation)


class Analysis:
    """The observations of all of one file's entry points."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.observations: list[Observation] = []
        self.bounds_hit: list[str] = []

    def interval_reads(self) -> list[list[IntervalRead]]:
        return self._visits(IntervalRead)

    def event_waits(self) -> list[list[EventWait]]:
        return self._visits(EventWait)

    def moved_records(self) -> list[list[RecordMoved]]:
        return self._visits(RecordMoved)

    def defaulted_calls(self) -> list[list[DefaultedCall]]:
        return self._visits(DefaultedCall)

    def stream_uses(self) -> list[list[StreamUse]]:
        return self._visits(StreamUse)

    def uncalled_waits(self) -> list[list[UncalledWait]]:
        return self._visits(UncalledWait)

    def dropped_contexts(self) -> list[list[DroppedContext]]:
        return self._visits(DroppedContext)

    def _visits(self, kind: type[ObservationT]) -> list[list[ObservationT]]:
        """One list for each place in the code. A visit that expects the error is left out."""
        by_node: dict[op.Node, list[ObservationT]] = defaultdict(list)
        for observation in self.observations:
            if isinstance(observation, kind) and not observation.expects_error:
                by_node[observation.site.node].append(observation)
        return list(by_node.values())

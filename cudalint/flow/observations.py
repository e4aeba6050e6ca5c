"""What the analysis saw, once for each visit to a line. Rules read nothing else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

from cudalint.flow.surroundings import Scene, Surroundings
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine
    from cudalint.flow.modules import Module
    from cudalint.flow.remedy import Remedy
    from cudalint.flow.spelling import Names
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.gpu_values import (
        Access,
        Device,
        Event,
        Memory,
        Placement,
        Record,
        Stream,
    )
    from cudalint.flow.state.timeline import Work
    from cudalint.libraries.meaning import Library

Kind = Literal["device wait", "record", "event wait", "new stream", "current stream", "launch"]
Evidence = Literal["literal", "rank", "loop", "option", "context", "thread", "caller"]


@dataclass(slots=True, eq=False)
class Site:
    node: op.Node
    module: Module
    caller: Site | None

    @property
    def line(self) -> int:
        return self.module.program.lines.position(self.node.span.start)[0]

    @property
    def at_home(self) -> Site:
        """The call in the file being linted that leads here, if this is in another file."""
        chain = (self, *self.callers())
        return next((site for site in chain if not site.module.is_imported), self)

    @property
    def is_context_manager(self) -> bool:
        return isinstance(self.node.parent, op.WithItem)

    def callers(self) -> Iterator[Site]:
        site = self.caller
        while site:
            yield site
            site = site.caller


@dataclass(slots=True, eq=False)
class Observation:
    site: Site
    expects_error: bool = field(default=False, kw_only=True)

    @property
    def sites_of_fixes(self) -> list[Site]:
        return [self.site]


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
    is_foreign: bool
    """Whether a call out of sight made it."""


@dataclass(slots=True, eq=False)
class IntervalRead(Observation):
    start: EventUse
    end: EventUse
    library: Library
    awaits: tuple[bool, bool]
    """Whether the start and the end must each be awaited: one often completes the other."""
    end_covers_start: bool
    """Whether the start is done once the end is, even if its records are out of sight."""
    may_wait: bool
    """False inside a capture or a compiled function."""
    host_has_waited: bool
    is_reversed: bool
    two_devices: tuple[Record, Record] | None
    tick: int
    names: Names
    sign_is_handled: bool = False

    @property
    def sites_of_fixes(self) -> list[Site]:
        events = self.start.event, self.end.event
        return [self.site, *(each.untimed.call.site for each in events if each.untimed)]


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

    kind: Kind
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
    library: Library | None
    """Set for a library's function, which raises where there is no GPU."""
    names: Names


@dataclass(slots=True, eq=False)
class DroppedContext(Observation):
    kind: Literal["device", "stream"]
    library: Library


@dataclass(slots=True, eq=False)
class ClockInterval(Observation):
    """The site is the closing read."""

    opening: Site
    difference: op.Node
    missed: Work | None = None
    remedy: Remedy | None = None
    remedy_at_opening: Remedy | None = None
    """Set if earlier work is pending when the interval opens."""
    is_measurement: bool = True
    """False for a deadline, a running time, and what else is right without a wait."""

    @property
    def sites_of_fixes(self) -> list[Site]:
        return [self.site, self.opening]


@dataclass(slots=True, eq=False)
class MissedWork(Observation):
    """The site is the record of an end event."""

    work: Work
    read: Site


@dataclass(slots=True, eq=False)
class Race(Observation):
    """The site touches memory that `earlier` may still be busy with."""

    kind: Literal["streams", "download", "upload"]
    memory: Memory
    earlier: Access
    is_write: bool
    remedy: Remedy
    ahead: Work | None = None
    """What the other stream has been given for a later round, and a wait here would wait for."""
    is_certain: bool = True
    """False while the site has only made an array of the memory, which nothing has read."""


@dataclass(slots=True, eq=False)
class EarlyFree(Observation):
    """The site uses memory on a second stream, and it is freed with that use unordered."""

    memory: Memory
    made: Site | None
    freed: Site
    remedy: Remedy


@dataclass(slots=True, eq=False)
class CaptureWait(Observation):
    capture: Site | None


@dataclass(slots=True, eq=False)
class DroppedStatus(Observation):
    library: Library
    names: Names
    is_discarded: bool
    is_best_effort: bool
    """Whether it only cleans up, or has its result tested, and leaves PyTorch no error."""


ObservationT = TypeVar("ObservationT", bound=Observation)


class Analysis:
    """The observations of all of one file's entry points."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.observations: list[Observation] = []
        self.machines: list[Machine] = []
        self.bounds_hit: list[str] = []
        self.own_calls: set[op.Node] = set()
        """Where the project's own code may be called."""
        self.inert_calls: set[op.Node] = set()
        """Those that leave every event and variable alone."""
        self.rehearse: Callable[[dict[op.Node, list[Scene]]], None] = lambda watched: None
        """Runs it all again, warily, and fills in the scenes of the statements that it is given."""
        self._scenes: dict[op.Node, list[Scene]] | None = None
        self.is_strict = False
        """Whether a default rule also reports what it leaves to `--strict`."""

    def dismantle(self) -> None:
        """Nothing may be asked of it, or of its observations, afterwards."""
        del self.rehearse
        while self.machines:
            self.machines.pop().dismantle()

    def around(self, site: Site) -> Surroundings:
        """Of the statement that a fix would go before. Asking completes the sets of calls."""
        if self._scenes is None:
            sites = [site for seen in self.observations for site in seen.sites_of_fixes]
            self._scenes = {op.statement_of(each.at_home.node): [] for each in sites}
            self.rehearse(self._scenes)
        return Surroundings(self._scenes.get(op.statement_of(site.at_home.node), []))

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

    def clock_intervals(self) -> list[list[ClockInterval]]:
        return self._visits(ClockInterval)

    def missed_work(self) -> list[list[MissedWork]]:
        return self._visits(MissedWork)

    def races(self, kind: str) -> list[list[Race]]:
        chosen = (
            [r for r in each if r.kind == kind and r.is_certain] for each in self._visits(Race)
        )
        return [visits for visits in chosen if visits]

    def early_frees(self) -> list[list[EarlyFree]]:
        return self._visits(EarlyFree)

    def capture_waits(self) -> list[list[CaptureWait]]:
        return self._visits(CaptureWait)

    def dropped_statuses(self) -> list[list[DroppedStatus]]:
        return self._visits(DroppedStatus)

    def _visits(self, kind: type[ObservationT]) -> list[list[ObservationT]]:
        """One list for each place in the code. A visit that expects the error is left out."""
        by_place: dict[tuple[op.Node, op.Node], list[ObservationT]] = defaultdict(list)
        for seen in self.observations:
            if isinstance(seen, kind) and not seen.expects_error:
                by_place[seen.site.node, seen.site.at_home.node].append(seen)
        return list(by_place.values())

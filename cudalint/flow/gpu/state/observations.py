"""What the analysis saw, once for each visit to a line."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.core import coverage
    from cudalint.flow.gpu.remedies.remedy import Remedy
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.timeline import Work
    from cudalint.flow.gpu.state.values import (
        Access,
        Device,
        Event,
        Memory,
        Placement,
        Record,
        Stream,
    )
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site
    from cudalint.index.units import Unit
    from cudalint.libraries.meaning import Library

Kind = Literal[
    "device wait", "record", "event wait", "new stream", "current stream", "launch", "capture",
    "benchmark",
]  # fmt: skip
RaceKind = Literal["streams", "download", "upload", "collective"]
Doubt = Literal[
    "", "may wait", "may work", "early call", "captured call", "device", "tail", "not awaited",
    "inputs", "records", "flag", "left open", "suspect",
]  # fmt: skip
Evidence = Literal["literal", "rank", "loop", "option", "context", "thread", "caller"]


@dataclass(slots=True, eq=False)
class Observation:
    site: Site
    expects_error: bool = field(default=False, kw_only=True)
    root: Unit | None = field(default=None, kw_only=True)
    """The function that its run started from."""
    is_local: ClassVar[bool] = False
    """Whether no caller can excuse it."""

    @property
    def causes(self) -> list[Site] | None:
        """The other places that make it a fault. `None` if nothing is amiss."""
        return []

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
    is_only_captured: bool
    """Whether its records are a graph's own, which the host never sees."""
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
    when: Condition = field(kw_only=True)

    @property
    def sites_of_fixes(self) -> list[Site]:
        events = self.start.event, self.end.event
        return [self.site, *(each.untimed.call.site for each in events if each.untimed)]

    @property
    def causes(self) -> list[Site] | None:
        uses = self.start, self.end
        found = [use.pending.site for use in uses if use.pending and any(self.awaits)]
        found += [use.event.untimed.call.site for use in uses if use.event.untimed]
        unrecorded = (use for use in uses if use.is_unrecorded or use.is_only_captured)
        found += [use.event.made for use in unrecorded if use.event.made]
        if self.is_reversed or self.two_devices:
            found += [use.records[0].site for use in uses]
        return found if found or self.is_left_to_the_caller else None

    @property
    def is_left_to_the_caller(self) -> bool:
        return self.start.is_handed and self.end.is_handed and not self.host_has_waited


@dataclass(slots=True, eq=False)
class EventWait(Observation):
    use: EventUse
    by_host: bool

    @property
    def causes(self) -> list[Site] | None:
        return [self.use.event.made] if self.use.is_unrecorded and self.use.event.made else None


@dataclass(slots=True, eq=False)
class RecordMoved(Observation):
    """An event is recorded on another device than before."""

    node: op.Expression | None
    earlier: Record
    later: Record

    @property
    def causes(self) -> list[Site] | None:
        return [self.earlier.site]


@dataclass(slots=True, eq=False)
class Stray:
    """Work that a call concerns, on a device that is not the current one."""

    device: Device
    site: Site
    evidence: Evidence
    source: Site | None = None
    """Where its data came to be there."""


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

    @property
    def causes(self) -> list[Site] | None:
        return [self.stray.site, *filter(None, [self.stray.source])] if self.stray else None

    @property
    def is_a_guess(self) -> bool:
        return self.stray is not None and self.stray.evidence == "caller"

    @property
    def is_settled(self) -> bool:
        """Whether the run knows where the work is, or has made some device current."""
        is_known = self.concerns is not None and self.concerns.literal is not None
        return is_known or self.stray is not None or self.placement.device.literal is None


@dataclass(slots=True, eq=False)
class StreamUse(Observation):
    """A method of a stream, or of an event that is handed one."""

    stream: Stream
    node: op.Expression | None
    current: Device
    names: Names
    is_argument: bool

    @property
    def causes(self) -> list[Site] | None:
        return None if self.stream.device.may_be(self.current) else [self.stream.made or self.site]


@dataclass(slots=True, eq=False)
class UncalledWait(Observation):
    library: Library | None
    """Set for a library's function, which raises where there is no GPU."""
    names: Names

    is_local = True


@dataclass(slots=True, eq=False)
class DroppedContext(Observation):
    kind: Literal["device", "stream"]
    library: Library

    is_local = True


@dataclass(slots=True, eq=False)
class ClockInterval(Observation):
    """The site is the closing read."""

    opening: Site
    difference: op.Node
    missed: Work | None = None
    remedy: Remedy | None = None
    remedy_at_opening: Remedy | None = None
    """Set if earlier work is pending when the interval opens."""
    is_assumed: bool = False
    """Whether the work is only taken to be on a GPU."""
    may_be_open: bool = False
    """Whether it holds work, and nothing that is known to wait."""
    has_a_wait: bool = False
    is_for_the_host: bool = False
    """Whether this visit's caller names the figure so."""
    is_measurement: bool = True
    """False for a deadline, a running time, and what else is right without a wait."""

    @property
    def sites_of_fixes(self) -> list[Site]:
        return [self.site, self.opening]

    @property
    def causes(self) -> list[Site] | None:
        return [self.opening, self.missed.site] if self.missed and self.is_measurement else None


@dataclass(slots=True, eq=False)
class MissedWork(Observation):
    """The site is the record of an end event."""

    work: Work
    read: Site

    @property
    def causes(self) -> list[Site] | None:
        return [self.work.site, self.read]


@dataclass(slots=True, eq=False)
class Race(Observation):
    """The site touches memory that `earlier` may still be busy with."""

    kind: RaceKind
    memory: Memory
    earlier: Access
    is_write: bool
    remedy: Remedy
    ahead: Work | None = None
    """What the other stream has been given for a later round, and a wait here would wait for."""
    is_unconditional: bool = False
    """Whether no path that has both accesses has an order between them."""
    is_certain: bool = True
    """False while the site has only made an array of the memory, which nothing has read."""

    @property
    def causes(self) -> list[Site] | None:
        return [self.earlier.site] if self.is_certain else None

    @property
    def is_handed_back(self) -> bool:
        return isinstance(self.site.node, (op.Return, op.Yield))


@dataclass(slots=True, eq=False)
class DroppedHandle(Observation):
    """The site starts a collective on data that outlives its function, and nothing awaits it."""


@dataclass(slots=True, eq=False)
class EarlyFree(Observation):
    """The site uses memory on a second stream, and it is freed with that use unordered."""

    memory: Memory
    made: Site | None
    freed: Site
    remedy: Remedy

    @property
    def causes(self) -> list[Site] | None:
        return [self.made or self.site, self.freed]


@dataclass(slots=True, eq=False)
class UntoldUpload(Observation):
    """The site uploads on a side stream, for a user out of sight whom the allocator cannot know."""

    made: Site


@dataclass(slots=True, eq=False)
class CaptureWait(Observation):
    capture: Site | None
    is_optional: bool
    """Whether a function of another file waits under a test that the run could not decide."""

    @property
    def causes(self) -> list[Site] | None:
        return [self.capture or self.site]


@dataclass(slots=True, eq=False)
class DroppedStatus(Observation):
    library: Library
    names: Names
    is_discarded: bool
    is_best_effort: bool
    """Whether it only cleans up, or has its result tested, and leaves PyTorch no error."""

    is_local = True


@dataclass(slots=True, eq=False)
class EarlyStart(Observation):
    """The site is the opening read of a clock."""

    work: Work
    interval: ClockInterval
    remedy: Remedy

    @property
    def causes(self) -> list[Site] | None:
        return [self.work.site] if self.interval.is_measurement else None


@dataclass(slots=True, eq=False)
class WrongUnit(Observation):
    read: Site
    """Where the time is measured."""
    label: str = ""
    """The unit that it is given. Empty if it meets a time in another."""
    excess: float = 1
    is_by_the_host: bool = False
    """Whether the host's clock has measured it."""
    is_local = True


@dataclass(slots=True, eq=False)
class Unjoined(Observation):
    """The site writes on a side stream, and the function joins an idle one in its place."""

    is_local = True


@dataclass(slots=True, eq=False)
class LeftRunning(Observation):
    """The site writes on a stream that nothing joins, and that ends with its function."""

    stream: Stream


@dataclass(slots=True, eq=False)
class NeverJoined(LeftRunning):
    """Or on one that an object keeps, and that nothing in the project can wait for."""

    is_local = True


@dataclass(slots=True, eq=False)
class NeverWaited(Observation):
    """The site may compute on its caller's data, on a side stream that has waited for nothing."""

    stream: Stream
    is_local = True


@dataclass(slots=True, eq=False)
class OnlyJoined(Observation):
    """Likewise, where the site does compute, and its function made the stream and joins it."""


@dataclass(slots=True, eq=False)
class ThrownAway(Observation):
    """A stream is made where it is entered, and nothing can order it."""

    is_local = True


@dataclass(slots=True, eq=False)
class OwnWait(Observation):
    """A side stream is told to wait for itself."""

    is_made_up_for: bool = False
    """Whether it was meant as a join, and the stream is then joined."""
    is_local = True


@dataclass(slots=True, eq=False)
class OwnStreamRecorded(Observation):
    """`record_stream` is given the stream that allocated the tensor."""

    memory: Memory
    is_local = True


@dataclass(slots=True, eq=False)
class OnTheFirstGpu(Observation):
    kind: Literal["thread", "early", "never", "load", "resume"]
    cause: Site | None = None
    """Where the device is set too late, the rank joins its job, or the file is saved."""

    @property
    def causes(self) -> list[Site] | None:
        return [self.cause] if self.cause else list(self.site.callers())


@dataclass(slots=True, eq=False)
class DroppedMap(Observation):
    """The site loads with no `map_location`, in a function that takes one and never reads it."""

    is_local = True


@dataclass(slots=True, eq=False)
class UnprovenThread(Observation):
    """The site uses a new thread's current device, and the program's start is out of sight."""

    is_local = True

    @property
    def causes(self) -> list[Site] | None:
        return list(self.site.callers())


@dataclass(slots=True, eq=False)
class MisusedBuffer(Observation):
    kind: Literal["kept", "rebound", "unwritten"]
    cause: Site
    """The replay, or the capture if there has been none."""

    @property
    def causes(self) -> list[Site] | None:
        return [self.cause]


@dataclass(slots=True, eq=False)
class LoneCollective(Observation):
    is_first_rank: bool
    is_optional: bool
    """Whether a helper makes it under a test that the run could not decide."""
    is_local = True

    @property
    def causes(self) -> list[Site] | None:
        return list(self.site.callers())


@dataclass(slots=True, eq=False)
class GroupOfMembers(Observation):
    """The site makes a group, and only its members come there."""

    is_local = True


@dataclass(slots=True, eq=False)
class LoneBreak(Observation):
    """Only rank 0 leaves a loop here."""

    collective: Site
    is_local = True

    @property
    def causes(self) -> list[Site] | None:
        return [self.collective]


@dataclass(slots=True, eq=False)
class WaitForEach(Observation):
    what: Literal["parameter", "element"]
    is_local = True


@dataclass(slots=True, eq=False)
class Proof(Observation):
    """For `--coverage`. With no doubt, this visit is right."""

    kind: coverage.Kind
    doubt: Doubt
    cause: Site | None
    opening: Site | None = None

    @property
    def causes(self) -> None:
        return None

    @property
    def sites_of_fixes(self) -> list[Site]:
        return []

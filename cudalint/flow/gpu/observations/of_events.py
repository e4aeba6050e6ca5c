"""Events that are timed, awaited or recorded again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.base import Observation
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.timeline import Work
    from cudalint.flow.gpu.state.values import (
        Event,
        Record,
    )
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site
    from cudalint.libraries.meaning import Library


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
class MissedWork(Observation):
    """The site is the record of an end event."""

    work: Work
    read: Site

    @property
    def causes(self) -> list[Site] | None:
        return [self.work.site, self.read]

"""Calls and work that may fall on the wrong device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cudalint.flow.gpu.observations.base import Observation
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.values import (
        Device,
        Placement,
        Record,
        Stream,
    )
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site
    from cudalint.libraries.meaning import Library

Kind = Literal[
    "device wait", "record", "event wait", "new stream", "current stream", "launch", "capture",
    "benchmark",
]  # fmt: skip
Evidence = Literal["literal", "rank", "loop", "option", "context", "thread", "caller"]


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

"""Memory that is used or freed too soon, and streams that are left unordered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cudalint.flow.gpu.observations.base import Observation
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.remedy import Remedy
    from cudalint.flow.gpu.state.timeline import Work
    from cudalint.flow.gpu.state.values import (
        Access,
        Memory,
        Stream,
    )
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site

RaceKind = Literal["streams", "download", "upload", "collective"]


@dataclass(slots=True, eq=False)
class Race(Observation):
    """The site touches memory that `earlier` may still be busy with."""

    kind: RaceKind
    memory: Memory
    earlier: Access
    is_write: bool
    remedy: Remedy
    when: Condition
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
class MisusedBuffer(Observation):
    kind: Literal["kept", "rebound", "unwritten"]
    cause: Site
    """The replay, or the capture if there has been none."""

    @property
    def causes(self) -> list[Site] | None:
        return [self.cause]

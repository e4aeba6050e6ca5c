"""The host's clocks, and the units of times."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.base import Observation
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.remedy import Remedy
    from cudalint.flow.gpu.state.timeline import Work
    from cudalint.flow.state.sites import Site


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
    """Whether it holds work, and nothing that waits, nor a model in sight that may."""
    has_a_wait: bool = False
    spans_two_turns: bool = False
    """Its reads are in two calls from out of sight, so that what lies between is unknown."""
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

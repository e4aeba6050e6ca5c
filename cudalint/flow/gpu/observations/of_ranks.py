"""Collectives that only some ranks come to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cudalint.flow.gpu.observations.base import Observation

if TYPE_CHECKING:
    from cudalint.flow.state.sites import Site

Side = Literal["first", "others", "some"]


@dataclass(slots=True, eq=False)
class LoneCollective(Observation):
    side: Side
    """Which ranks come to it."""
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
class LoneStop(Observation):
    """Only rank 0 tells its framework to stop here."""

    is_local = True

"""Single calls that do nothing, or wait where they should not."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cudalint.flow.gpu.observations.base import Observation

if TYPE_CHECKING:
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.state.sites import Site
    from cudalint.libraries.meaning import Library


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
class WaitForEach(Observation):
    what: Literal["parameter", "element"]
    is_local = True

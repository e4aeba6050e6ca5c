"""What the analysis saw, once for each visit to a line."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from cudalint.flow.state.sites import Site
    from cudalint.index.units import Unit


@dataclass(slots=True, eq=False)
class Observation:
    site: Site
    expects_error: bool = field(default=False, kw_only=True)
    root: Unit | None = field(default=None, kw_only=True)
    """The function that its run started from."""
    void_test: Site | None = field(default=None, kw_only=True)
    """A comparison of devices before it that can never hold, and so may have skipped a wait."""
    is_local: ClassVar[bool] = False
    """Whether no caller can excuse it."""

    @property
    def causes(self) -> list[Site] | None:
        """The other places that make it a fault. `None` if nothing is amiss."""
        return []

    @property
    def sites_of_fixes(self) -> list[Site]:
        return [self.site]

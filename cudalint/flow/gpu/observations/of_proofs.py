"""What `--coverage` could and could not prove."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cudalint.flow.gpu.observations.base import Observation

if TYPE_CHECKING:
    from cudalint.core import coverage
    from cudalint.flow.state.sites import Site

Doubt = Literal[
    "", "may wait", "may work", "early call", "captured call", "device", "tail", "not awaited",
    "inputs", "records", "flag", "left open", "suspect",
]  # fmt: skip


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

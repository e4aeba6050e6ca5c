"""What a rule declares. The tests, `cudalint explain` and the docs are all made from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from cudalint.core.edits import Edit, Fix, Safety
from cudalint.core.finding import Severity
from cudalint.core.signs import Concern

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis
    from cudalint.flow.state.sites import Site


class Report(NamedTuple):
    site: Site
    message: str
    notes: Iterable[tuple[Site, str]] = ()
    fix: Fix | None = None
    assumption: str = ""
    """What it takes for granted about what is out of sight. That makes it a warning."""


class Probe(NamedTuple):
    """How `cudalint verify` provokes a rule's fault, and how it then shows."""

    observes: str = ""
    """The observer in `runtime/verify/observers.py` that sees it at one call, if nothing raises."""
    error: str = ""
    """A pattern for the type and message of what it raises."""
    delays: Literal["", "notes", "all", "here"] = ""
    """Where the GPU is held back: before the records that the notes name, all, or the line."""
    gpus: int = 1
    same_as: str = ""
    """The code under which the monitor knows this fault."""
    needs_every_visit: bool = False
    watcher: str = ""
    """Or else the class in `runtime/verify/watchers/` that is told of its whole statement."""
    notes: int = 0
    """How many of the first notes name statements that the watcher is told of too."""
    makes_the_call: bool = False
    """Whether the finding's call goes through the watcher."""
    is_in_every_run: bool = False
    """Whether `cudalint run` watches for it too, at the linter's lines."""


class Rule(NamedTuple):
    code: str
    name: str
    summary: str
    explanation: str
    wrong: str
    right: str
    fix: str = ""
    """What its fix does; empty if it has none."""
    concerns: tuple[Concern, ...] = ()
    check: Callable[[Analysis, Fixer], Iterable[Report]] | None = None
    severity: Severity = "error"
    is_strict: bool = False
    needs_lifetimes: bool = False
    """Whether its runs must follow when each tensor is freed, which is slow."""
    probe: Probe | None = None


def fix_from(safety: Safety, description: str, edits: list[Edit] | None) -> Fix | None:
    return Fix(safety, description, tuple(edits)) if edits else None

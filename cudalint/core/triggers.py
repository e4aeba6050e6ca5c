"""Text searches that decide whether a file, and which part of it, needs analysis."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal, NamedTuple

_LOOK_BEHIND = 200
_STEMS = ("tream", "cuda", "xpu", "Event", ".record", "synchronize", "time", "non_blocking")


class Clue(NamedTuple):
    """A literal, which is fast to search for, and patterns for the text on each side of it."""

    literal: str
    after: str = ""
    before: str = ""
    """Must match up to the literal; `^` is the start of its line."""

    def offsets(self, text: str) -> Iterator[int]:
        first = text.find(self.literal)
        if first >= 0:
            for found in _compiled(self.literal, self.after).finditer(text, first):
                if self._is_preceded(text, found.start()):
                    yield found.start()

    def _is_preceded(self, text: str, offset: int) -> bool:
        if not self.before:
            return True
        lead = text[max(0, offset - _LOOK_BEHIND) : offset]
        line = lead[max(lead.rfind("\n"), lead.rfind("\r")) + 1 :]
        return _ending_in(self.before).search(line) is not None


class Search:
    """One text, which is not scanned for a clue twice, nor at all if it lacks the clue's stem."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._stems: dict[str, bool] = {}
        self._holds: dict[Clue, bool] = {}

    def holds(self, clue: Clue) -> bool:
        holds = self._holds.get(clue)
        if holds is None:
            stem = _stem(clue.literal)
            if stem and stem not in self._stems:
                self._stems[stem] = stem in self._text
            may_hold = not stem or self._stems[stem]
            holds = self._holds[clue] = may_hold and next(clue.offsets(self._text), -1) >= 0
        return holds


@cache
def _stem(literal: str) -> str:
    return next((stem for stem in _STEMS if stem in literal), "")


@cache
def _compiled(literal: str, after: str) -> re.Pattern[str]:
    return re.compile(re.escape(literal) + (f"(?={after})" if after else ""))


@cache
def _ending_in(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})\Z")


class Trigger(NamedTuple):
    """Code is analysed if it holds one of `sites`, and reaches a clue of each group of evidence."""

    sites: tuple[Clue, ...]
    evidence: tuple[tuple[Clue, ...], ...] = ()
    needs_callers: bool = True
    """Whether a site's verdict can depend on who calls its function."""

    needs_first_device: bool = False
    """Whether it can only find something where device 0 is known to be current at the start."""

    is_file_wide: bool = False
    """Whether its evidence counts wherever in the file it is."""

    is_common: bool = False
    """Whether its sites are so many that evidence and callers are looked for only nearby."""

    accepts: Callable[[str], bool] | None = None
    """A further test of the code of a function or statement that holds a site."""

    needs_lifetimes: bool = False
    """Whether the analysis must also work out when tensors are freed."""

    has_rare_evidence: bool = False
    """Whether it is quicker to rule a file out by its evidence than by its sites."""

    settled_by: Literal["", "events", "clocks"] = ""
    """What a function may see to by itself, so that its callers need not be run."""

    def fires_on(self, holds: Callable[[Clue], bool]) -> bool:
        groups = (self.sites, *self.evidence)
        return all(
            any(map(holds, group)) for group in groups[:: -1 if self.has_rare_evidence else 1]
        )

"""The text that must be in a file, and in a part of it, for that to need analysis."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal, NamedTuple

_LOOK_BEHIND = 200
_SHORT_TEXT = 50_000


class Clue(NamedTuple):
    """A literal, which is fast to search for, and patterns for the text on each side of it."""

    literal: str
    after: str = ""
    """May refer back to a group only by its name."""
    before: str = ""
    """Must match up to the literal; `^` is the start of its line."""

    def offsets(self, text: str) -> Iterator[int]:
        # A pattern is quicker than `find`, but for a short text it is not worth compiling.
        first = 0 if len(text) > _SHORT_TEXT else text.find(self.literal)
        if first >= 0:
            for found in _compiled(self.literal, self.after).finditer(text, first):
                if self._is_preceded(text, found.start()):
                    yield found.start()

    def is_at(self, text: str, offset: int) -> bool:
        return (
            text.startswith(self.literal, offset)
            and _compiled(self.literal, self.after).match(text, offset) is not None
            and self._is_preceded(text, offset)
        )

    def _is_preceded(self, text: str, offset: int) -> bool:
        if not self.before:
            return True
        lead = text[max(0, offset - _LOOK_BEHIND) : offset]
        line = lead[max(lead.rfind("\n"), lead.rfind("\r")) + 1 :]
        return _ending_in(self.before).search(line) is not None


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

    @property
    def first_clues(self) -> tuple[Clue, ...]:
        """The group by which most files are ruled out."""
        return self.evidence[-1] if self.has_rare_evidence else self.sites

    def fires_on(self, holds: Callable[[Clue], bool]) -> bool:
        groups = (self.sites, *self.evidence)
        return all(
            any(map(holds, group)) for group in groups[:: -1 if self.has_rare_evidence else 1]
        )

"""Text searches that decide whether a file, and which part of it, needs analysis."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_LOOK_BEHIND = 200


class Clue(NamedTuple):
    """A literal, which is fast to search for, and patterns for the text on each side of it."""

    literal: str
    after: str = ""
    before: str = ""
    """Must match up to the literal; `^` is the start of its line."""

    def offsets(self, text: str) -> Iterator[int]:
        offset = text.find(self.literal)
        while offset >= 0:
            end = offset + len(self.literal)
            if re.compile(self.after).match(text, end) and self._is_preceded(text, offset):
                yield offset
            offset = text.find(self.literal, end)

    def occurs_in(self, text: str) -> bool:
        return self.literal in text and next(self.offsets(text), None) is not None

    def _is_preceded(self, text: str, offset: int) -> bool:
        if not self.before:
            return True
        lead = text[max(0, offset - _LOOK_BEHIND) : offset]
        line = lead[max(lead.rfind("\n"), lead.rfind("\r")) + 1 :]
        return re.search(rf"(?:{self.before})\Z", line) is not None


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

    needs_lifetimes: bool = False
    """Whether the analysis must also work out when tensors are freed."""

    def fires_on(self, holds: Callable[[Clue], bool]) -> bool:
        return all(any(map(holds, group)) for group in (self.sites, *self.evidence))

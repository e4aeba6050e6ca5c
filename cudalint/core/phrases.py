"""Whether code holds any of several phrases."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

_SHARED_STARTS = "._"
_WORD_END = "$"


class Phrases:
    """`re` skips to one character several times faster than to any of a few, so this takes turns.

    They are plain text with spaces between. A `$` at the end of one is the end of a word.
    """

    def __init__(self, phrases: str, *patterns: str) -> None:
        self.text = phrases
        self._given_patterns = patterns

    def are_in(self, code: str, start: int = 0) -> bool:
        for pattern in self._patterns:  # noqa: SIM110 - A generator costs as much as a search.
            if pattern.search(code, start):
                return True
        return False

    def last_end(self, code: str) -> int:
        """Where the last of them ends, or 0."""
        ends = (found.end() for pattern in self._patterns for found in pattern.finditer(code))
        return max(ends, default=0)

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        branches = defaultdict(list)
        for phrase in self.text.split():
            literal, end = phrase.removesuffix(_WORD_END), r"\b" * phrase.endswith(_WORD_END)
            anchor = next((each for each in _SHARED_STARTS if each in literal), literal)
            rest = re.escape(literal.partition(anchor)[2])
            branches[anchor].append(f"{rest}(?<={re.escape(literal)}){end}")
        shared = (f"{re.escape(anchor)}(?:{'|'.join(each)})" for anchor, each in branches.items())
        return list(map(re.compile, (*shared, *self._given_patterns)))

"""Finds clues in a text, reading it as few times as can be."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from cudalint.core.triggers import Clue

_SHARED_LETTERS = "cmwvg"
"""Letters that many clues have, and that are not too common in code."""
_WORTH_A_SIEVE = 200_000
"""For less text than this in a run, compiling a sieve costs more than it saves."""


class Sieve:
    """Looks for many clues in a few passes: one for each letter that some of them share."""

    def __init__(self, clues: Iterable[Clue], *, worth_it_after: int = _WORTH_A_SIEVE) -> None:
        self.clues = frozenset(clues)
        self._text_to_come = worth_it_after

    def offsets(self, text: str) -> dict[Clue, list[int]]:
        """Of those clues that the text holds."""
        self._text_to_come -= len(text)
        if self._text_to_come > 0:
            return {clue: found for clue in self.clues if (found := list(clue.offsets(text)))}
        offsets: dict[Clue, list[int]] = {}
        for pattern, placed in self._passes:
            hit = pattern.search(text)
            while hit:
                letter = hit.start()
                for clue, place in placed:
                    if letter >= place and clue.is_at(text, letter - place):
                        offsets.setdefault(clue, []).append(letter - place)
                hit = pattern.search(text, letter + 1)
        return offsets

    @cached_property
    def _passes(self) -> list[tuple[re.Pattern[str], list[tuple[Clue, int]]]]:
        by_letter: dict[str, list[tuple[Clue, int]]] = {}
        for clue in sorted(self.clues):
            letter = next((c for c in _SHARED_LETTERS if c in clue.literal), clue.literal[0])
            by_letter.setdefault(letter, []).append((clue, clue.literal.index(letter)))
        return [(_any_of(letter, placed), placed) for letter, placed in by_letter.items()]


def _any_of(letter: str, placed: list[tuple[Clue, int]]) -> re.Pattern[str]:
    """`re` runs fastest to a first literal letter, and past branches that start with another."""
    by_next_letter: dict[str, list[str]] = {}
    for clue, place in placed:
        following, rest = clue.literal[place + 1 : place + 2], clue.literal[place + 2 :]
        branch = f"{re.escape(rest)}(?<={re.escape(clue.literal)})(?:{clue.after})"
        by_next_letter.setdefault(re.escape(following), []).append(branch)
    branches = (f"{first}(?:{'|'.join(each)})" for first, each in by_next_letter.items())
    return re.compile(f"{re.escape(letter)}(?:{'|'.join(branches)})")


class Search:
    """One text, which is never searched for a clue twice."""

    def __init__(self, text: str, sieve: Sieve | None = None) -> None:
        self.text = text
        self._sieved = sieve.clues if sieve else frozenset()
        self._offsets = sieve.offsets(text) if sieve else {}
        self._holds: dict[Clue, bool] = {}
        self.sifted = frozenset(self._offsets)
        """The sieve's clues that it holds."""

    def holds(self, clue: Clue) -> bool:
        if clue in self._sieved:
            return clue in self.sifted
        if clue not in self._holds:
            self._holds[clue] = next(clue.offsets(self.text), None) is not None
        return self._holds[clue]

    def offsets(self, clue: Clue) -> list[int]:
        if clue not in self._offsets:
            is_absent = clue in self._sieved or not self._holds.get(clue, True)
            self._offsets[clue] = [] if is_absent else list(clue.offsets(self.text))
        return self._offsets[clue]

"""Finds clues in a text, reading it as few times as can be."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from cudalint.core.triggers import Clue

_ANCHORS_OF_FIRST_CLUES = ("]", "w", "v", "g", "c", "m")
_ANCHORS_OF_LATER_CLUES = ("u", "v", ".to(", "tream")
"""Text that many clues have, and that is not too common in code. The rarest comes first."""
_WORTH_COMPILING = 200_000
"""For less text than this in a run, compiling a pass costs more than it saves."""


class _Pass:
    """Looks at once for the clues that hold one anchor."""

    def __init__(self, anchor: str, clues: list[Clue], worth_compiling: int) -> None:
        self.clues = clues
        self._anchor = anchor
        self._text_until_compiled = worth_compiling
        self._by_next_letter: dict[str, list[tuple[Clue, int]]] = defaultdict(list)
        """Each clue, with its length up to the end of the anchor."""
        for clue in clues:
            length = clue.literal.index(anchor) + len(anchor)
            self._by_next_letter[clue.literal[length : length + 1]].append((clue, length))

    def offsets(self, text: str) -> dict[Clue, list[int]]:
        """Of those clues that the text holds."""
        self._text_until_compiled -= len(text)
        if self._text_until_compiled > 0:
            return {clue: found for clue in self.clues if (found := list(clue.offsets(text)))}
        offsets: dict[Clue, list[int]] = {}
        hit = self._pattern.search(text)
        while hit:
            end = hit.start() + len(self._anchor)
            for letter in {text[end : end + 1], ""}:
                for clue, length in self._by_next_letter.get(letter, ()):
                    if end >= length and clue.is_at(text, end - length):
                        offsets.setdefault(clue, []).append(end - length)
            hit = self._pattern.search(text, hit.start() + 1)
        return offsets

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """`re` is fastest to a literal start, and past branches that start with a letter."""
        anchor = re.escape(self._anchor)
        before = {clue.literal.partition(self._anchor)[0][-1:] for clue in self.clues}
        guard = "" if "" in before else f"(?<=[{re.escape(''.join(sorted(before)))}]{anchor})"
        branches = (_branch(*each) for each in sorted(self._by_next_letter.items(), reverse=True))
        return re.compile(f"{anchor}{guard}(?:{'|'.join(branches)})")


def _branch(letter: str, clues: list[tuple[Clue, int]]) -> str:
    """What they all have up to the letter is looked at once, which rules out most places."""
    shared, *others = (clue.literal[: length + 1] for clue, length in clues)
    while not all(other.endswith(shared) for other in others):
        shared = shared[1:]
    rests = (
        f"{re.escape(clue.literal[length + 1 :])}(?<={re.escape(clue.literal)})(?:{clue.after})"
        for clue, length in clues
    )
    return f"{re.escape(letter)}(?<={re.escape(shared)})(?:{'|'.join(rests)})"


class Sieve:
    """Every text is searched for the `first` clues, and for `later` ones only when asked."""

    def __init__(
        self, first: Iterable[Clue], later: Iterable[Clue], worth_compiling: int = _WORTH_COMPILING
    ) -> None:
        first = set(first)
        by_first = _by_anchor(first, _ANCHORS_OF_FIRST_CLUES)
        by_later = _by_anchor(set(later) - first, _ANCHORS_OF_LATER_CLUES)
        self.first_passes = [_Pass(*each, worth_compiling) for each in by_first.items()]
        later_passes = [_Pass(*each, worth_compiling) for each in by_later.items()]
        self.passes = {
            clue: each
            for each in self.first_passes + later_passes
            if len(each.clues) > 1 or each in self.first_passes
            for clue in each.clues
        }


def _by_anchor(clues: set[Clue], anchors: tuple[str, ...]) -> dict[str, list[Clue]]:
    grouped = defaultdict(list)
    for clue in sorted(clues):
        # An anchor at the clue's end has no next letter by which to pass over it.
        held = (
            each for text in (clue.literal[:-1], clue.literal) for each in anchors if each in text
        )
        grouped[next(held, clue.literal)].append(clue)
    return grouped


class Search:
    """One text, which is never searched for a clue twice."""

    def __init__(self, text: str, sieve: Sieve) -> None:
        self.text = text
        self._sieve = sieve
        self._passed: set[_Pass] = set()
        self._offsets: dict[Clue, list[int]] = {}
        self._holds: dict[Clue, bool] = {}

    def first_clues(self) -> frozenset[Clue]:
        """Those that it holds. It may give later ones too."""
        for each in self._sieve.first_passes:
            self._run(each)
        return frozenset(self._offsets)

    def holds(self, clue: Clue) -> bool:
        if clue in self._sieve.passes:
            return bool(self.offsets(clue))
        if clue not in self._holds:
            self._holds[clue] = next(clue.offsets(self.text), None) is not None
        return self._holds[clue]

    def offsets(self, clue: Clue) -> list[int]:
        if clue in self._sieve.passes:
            self._run(self._sieve.passes[clue])
        elif clue not in self._offsets and self.holds(clue):
            self._offsets[clue] = list(clue.offsets(self.text))
        return self._offsets.get(clue, [])

    def _run(self, one: _Pass) -> None:
        if one not in self._passed:
            self._passed.add(one)
            self._offsets.update(one.offsets(self.text))

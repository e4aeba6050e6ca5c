"""The two ways in which cudalint gives up: on one file, or on the whole run."""

from __future__ import annotations

from collections.abc import Iterable


class NotAnalysedError(Exception):
    """A file cannot be read, parsed or analysed. It becomes a CUD900 finding."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.column = column


class UsageError(Exception):
    """A bad flag, setting or path. It becomes one line and exit status 2."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about `word`, naming the nearest of `choices`."""
    import difflib

    by_folded = {choice.lower(): choice for choice in sorted(choices)}

    def likeness(choice: str) -> float:
        return difflib.SequenceMatcher(None, word.lower()[:200], choice).ratio()

    return f"; did you mean {by_folded[max(by_folded, key=likeness)]!r}?" if by_folded else ""

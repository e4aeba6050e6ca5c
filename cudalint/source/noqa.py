"""`# noqa` comments, with the meaning that flake8 gives them, and `# cudalint: noqa` for a file."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from cudalint.core.edits import Edit, Span
from cudalint.core.lines import LineIndex

_CODES = r"((?:[a-z]+[0-9]+[,\s]*)+)"
_FLAKE8_S = re.compile(rf"(?im)^[^\S\n]*# flake8[:=][^\S\n]*noqa(?::[^\S\n]?{_CODES})?")
_COMMENT = re.compile(rf"(?i)# noqa(?::\s?{_CODES})?")
_OUR_OWN = re.compile(r"(?i)#[^\S\n]*cudalint:[^\S\n]*noqa\b(?:[^\S\n]*:((?:[,\s]*[a-z][\w-]*)+))?")
_WORD = re.compile(r"[\w-]+")
_A_NAME = re.compile(r"[^\S\n]*:[^\S\n]*[\w-]")

NAMES_OTHER_CODES = "`# flake8: noqa: CODE`, which turns every rule off in its file"
NAMES_NO_CODE = "`# noqa: name`, which silences every code on its line"


class Silence(NamedTuple):
    line: int
    """Of the comment."""
    surprise: str = ""
    """Set if the comment silences more than it seems to."""


class Comment(NamedTuple):
    """One that lists codes. Its spans are offsets in the file."""

    line: int
    span: Span
    words: list[tuple[Span, str]]
    is_for_the_file: bool


def is_silenced(code: str, line: int, text: str, name: str = "") -> bool:
    return comments_in(text).silence(code, line, name) is not None


@lru_cache(maxsize=4)
def comments_in(text: str) -> Comments:
    return Comments(text)


class Comments:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = LineIndex(text)
        self._flake8_s = _FLAKE8_S.search(text)
        self._listed = set(_COMMENT.findall(text))

    def silence(self, code: str, line: int, name: str = "") -> Silence | None:
        return self.in_the_file(code, name) or self.at(code, line) or self._by_flake8(code)

    def in_the_file(self, code: str, name: str) -> Silence | None:
        """By a comment of cudalint's own, which flake8 does not know."""
        for line, _, found in self._our_own:
            words = _WORD.findall(found[1] or "")
            if not words or name in words or code.startswith(tuple(words)):
                return Silence(line)
        return None

    def at(self, code: str, line: int) -> Silence | None:
        # The first test saves reading all of the file's tokens.
        found = any(_covers(codes, code) for codes in self._listed) and self._nearest(line)
        if not found or not _covers(found[1], code):
            return None
        has_a_name = not found[1] and _A_NAME.match(self._text, found.end())
        return Silence(self._lines.position(found.start())[0], NAMES_NO_CODE * bool(has_a_name))

    def with_codes(self) -> Iterator[Comment]:
        for line, start, found in self._our_own:
            yield from _comment(line, start, found, is_for_the_file=True)
        for line, start, text in self._tokens[0] if any(self._listed) else ():
            if in_line := _COMMENT.search(text):
                yield from _comment(line, start, in_line, is_for_the_file=False)

    def addition(self, code: str, line: int) -> Edit:
        """What silences the code at the line."""
        if (found := self._nearest(line)) and found[1]:
            return Edit.insert(found.start(1) + len(found[1].rstrip(", \t\n")), f", {code}")
        end = self._extent(line).end
        return Edit.insert(end, f"  # noqa: {code}")

    def _by_flake8(self, code: str) -> Silence | None:
        found = self._flake8_s
        if found is None:
            return None
        line = self._lines.position(found.start())[0]
        return Silence(line, NAMES_OTHER_CODES * (not _covers(found[1], code)))

    def _nearest(self, line: int) -> re.Match[str] | None:
        return _COMMENT.search(self._text, *self._extent(line))

    def _extent(self, line: int) -> Span:
        first, last = self._tokens[1].get(line, (line, line))
        end = self._text.find("\n", self._lines.offset(last, 1))
        return Span(self._lines.offset(first, 1), len(self._text) if end < 0 else end)

    @cached_property
    def _our_own(self) -> list[tuple[int, int, re.Match[str]]]:
        """On a line of its own, and not in a string."""
        comments = self._tokens[0] if _OUR_OWN.search(self._text) else ()
        return [
            (line, start, found)
            for line, start, text in comments
            if (found := _OUR_OWN.match(text))
            if not self._text[self._lines.offset(line, 1) : start].strip()
        ]

    @cached_property
    def _tokens(self) -> tuple[list[tuple[int, int, str]], dict[int, tuple[int, int]]]:
        """The comments, and the lines that a string or a backslash ties together under one."""
        comments, joined, first = [], {}, None
        # Past an error, each line stands for itself.
        with suppress(tokenize.TokenError, SyntaxError, ValueError):
            for token in tokenize.generate_tokens(io.StringIO(self._text).readline):
                line, column = token.start
                first = first or line
                if token.type == tokenize.COMMENT:
                    comments.append((line, self._lines.offset(line, column + 1), token.string))
                elif token.type in (tokenize.NL, tokenize.NEWLINE):
                    if line > first:
                        joined.update(dict.fromkeys(range(first, line + 1), (first, line)))
                    first = None
        return comments, joined


def _comment(
    line: int, start: int, found: re.Match[str], *, is_for_the_file: bool
) -> Iterator[Comment]:
    listed = _WORD.finditer(found.string, *found.span(1)) if found[1] else ()
    if words := [(Span(start + each.start(), start + each.end()), each[0]) for each in listed]:
        yield Comment(line, Span(start + found.start(), words[-1][0].end), words, is_for_the_file)


def _covers(codes: str | None, code: str) -> bool:
    return not codes or code.startswith(tuple(codes.replace(",", " ").split()))

"""Measures nesting before LibCST sees it: deep enough input overflows its native stack."""

from __future__ import annotations

import re
from contextlib import suppress

from cudalint.core.errors import NotAnalysedError
from cudalint.core.lines import LineIndex
from cudalint.syntax.masking import UnclosedError, skeleton_of

MAX_DEPTH = 1000

_KEYWORDS = "if|and|or|not|lambda|await|for"
_TOKEN = re.compile(
    rf"[(),;]|\n(?<!\\\n)[ \t]*(?=\S)|[-+*/%@&|^~<>]{{1,2}}|\.(?!\d)"
    rf"|\b(?:{_KEYWORDS})\b|[\x01\x02]+"
)
_NO_MARKS = bytes(set(range(256)) - set(b"([{-+*/%@&|^~<>.:'\""))
_FIELD_NESTING = re.compile(r"[-+*/%@&|^~(\[{.]")


def may_be_too_deep(code: str, longest_line: int) -> bool:
    """A quick bound: a level takes a character or a string of its line, an indent or an `elif`."""
    return 2 * longest_line + code.count("elif") + code.count("else") > MAX_DEPTH


def check(text: str) -> None:
    """Raise `NotAnalysedError` for code that is nested past the limit."""
    with suppress(UnclosedError):
        if (offset := _too_deep(skeleton_of(text), text)) is not None:
            cause = f"the code is nested more than {MAX_DEPTH:,} deep, which is the limit"
            raise NotAnalysedError(cause, *LineIndex(text).position(offset))


def _too_deep(skeleton: str, text: str) -> int | None:
    """The offset at which the tree would pass `MAX_DEPTH`.

    Each operator, attribute, call, adjacent string and `elif` puts what it follows one level down.
    """
    if _most_levels(skeleton, text) <= MAX_DEPTH:
        return None
    enclosing: list[int] = []  # The chain's length at each open bracket.
    branches: dict[int, int] = {}  # For each indentation in use, its run of `elif`s.
    chain = outer = 0
    for token in _TOKEN.finditer(skeleton):
        mark = token.group()
        if mark == "(":
            enclosing.append(chain + 1)
            outer, chain = outer + chain + 1, 0
        elif mark == ")":
            chain = enclosing.pop() if enclosing else 0
            outer -= chain
        elif mark in ",;":
            chain = 0
        elif mark[0] != "\n":
            chain += 1
            if mark[0] == "\x02" and len(mark) > MAX_DEPTH and _has_deep_field(text, token):
                return token.start()
        elif not enclosing:
            continues = skeleton.startswith(("elif", "else"), token.end())
            run = branches.get(len(mark), 0) + 1 if continues else 0
            branches = {indent: count for indent, count in branches.items() if indent < len(mark)}
            branches[len(mark)] = run
            outer, chain = sum(branches.values()) + len(branches) - 1, 0
        if outer + chain > MAX_DEPTH:
            return token.start() + (len(mark) if mark[0] == "\n" else 0)
    return None


def _most_levels(skeleton: str, text: str) -> int:
    """As if all that can nest were one chain. It is quick, and enough for a short text."""
    marks = len(text.encode("ascii", "replace").translate(None, _NO_MARKS))
    return marks + sum(map(skeleton.count, (*_KEYWORDS.split("|"), "else")))


def _has_deep_field(text: str, string: re.Match[str]) -> bool:
    fields = re.findall(r"\{[^}]*", text[string.start() : string.end()].replace("{{", ""))
    return any(len(_FIELD_NESTING.findall(field)) > MAX_DEPTH for field in fields)

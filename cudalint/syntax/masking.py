"""Blanks out strings and comments, keeping every offset, so that code can be searched as text."""

from __future__ import annotations

import re

STRING = "\x01"
FORMATTED = "\x02"
"""What stands in for each character of a plain string, and of an f-string."""

_BODIES = {
    "'": re.compile(r"[^'\\\n]*(?:\\.[^'\\\n]*)*'", re.DOTALL),
    '"': re.compile(r'[^"\\\n]*(?:\\.[^"\\\n]*)*"', re.DOTALL),
}
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_PREFIX_ENDS = "fFtTrR"
_SIMPLY_FORMATTED = re.compile(r""""(?!")[^"\\{]*(?:\{[^][(){}#'"]*\}[^"\\{]*)*\"""")
"""The commonest kind: no escape, and no bracket or string in a field."""
_LITERAL_STOP = re.compile(r"\\[^{}]|\{\{|[{'\"]", re.DOTALL)
_FIELD_STOP = re.compile(r"[][(){}:#'\"]")
_SPEC_STOP = re.compile(r"[{}]")


class UnclosedError(Exception):
    """A string or a bracket does not end where it should."""


def mask(text: str) -> str:
    """Comments become spaces; strings become `STRING` or `FORMATTED`, line breaks included."""
    parts: list[str] = []
    # `find` is many times faster than a pattern for any of the three, and these end each search.
    find, size = (text + "\n#'\"").find, len(text)
    done, comment, single, double = 0, -1, -1, -1
    while True:
        comment = find("#", done) if comment < done else comment
        single = find("'", done) if single < done else single
        double = find('"', done) if double < done else double
        start = single if single < double else double
        if comment < start:
            if comment > size:
                return "".join(parts) + text[done:]
            start, end, blank = comment, find("\n", comment), " "
        elif text[start - 1] in _PREFIX_ENDS and _is_formatted(text, start):
            end, blank = _formatted_end(text, start), FORMATTED
        else:
            end, blank = _plain_end(text, start), STRING
        parts += (text[done:start], blank * (end - start))
        done = end


def skeleton_of(text: str) -> str:
    """The masked text with one kind of bracket, and with form feeds as line breaks."""
    masked = mask(text)
    for old, new in ("[(", "{(", "])", "})"):
        masked = masked.replace(old, new)
    if "\f" in masked:
        masked = re.sub(r"(?m)^[ \t\f]*\f", lambda lead: "\n" * len(lead.group()), masked)
    return masked


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _is_formatted(text: str, quote: int) -> bool:
    return _FORMAT_PREFIX.search(text, max(0, quote - 2), quote) is not None


def _plain_end(text: str, start: int) -> int:
    quote = text[start]
    if not text.startswith(quote * 3, start):
        body = _BODIES[quote].match(text, start + 1)
        if body is None:
            raise UnclosedError
        return body.end()
    position = start + 3
    while (end := text.find(quote * 3, position)) >= 0:
        body_end = end
        while text[body_end - 1] == "\\":
            body_end -= 1
        if (end - body_end) % 2 == 0:
            return end + 3
        position = end + 1
    raise UnclosedError


def _formatted_end(text: str, start: int) -> int:
    if simple := _SIMPLY_FORMATTED.match(text, start):
        return simple.end()
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    position = start + len(quote)
    while stop := _LITERAL_STOP.search(text, position):
        position = stop.end()
        if stop.group() == "{":
            position = _field_end(text, position)
        elif text.startswith(quote, stop.start()):
            return stop.start() + len(quote)
    raise UnclosedError


def _field_end(text: str, position: int) -> int:
    """Since Python 3.12, an f-string's field can hold any code, even its own kind of quote."""
    depth = 0
    while stop := _FIELD_STOP.search(text, position):
        mark, position = stop.group(), stop.end()
        if mark in "'\"":
            string_end = _formatted_end if _is_formatted(text, stop.start()) else _plain_end
            position = string_end(text, stop.start())
        elif mark == "#":
            position = _line_end(text, position)
        elif mark in "([{":
            depth += 1
        elif depth == 0:
            return _format_spec_end(text, position) if mark == ":" else position
        elif mark != ":":
            depth -= 1
    raise UnclosedError


def _format_spec_end(text: str, position: int) -> int:
    while stop := _SPEC_STOP.search(text, position):
        if stop.group() == "}":
            return stop.end()
        position = _field_end(text, stop.end())
    raise UnclosedError

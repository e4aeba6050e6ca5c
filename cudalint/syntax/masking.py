"""Blanks out strings and comments, keeping every offset, so that code can be searched as text."""

from __future__ import annotations

import re

STRING = "\x01"
FORMATTED = "\x02"
"""What stands in for each character of a plain string, and of an f-string."""

_OPENER = re.compile(r"[#'\"]")
_BODIES = {
    "'": re.compile(r"[^'\\\n]*(?:\\.[^'\\\n]*)*'", re.DOTALL),
    '"': re.compile(r'[^"\\\n]*(?:\\.[^"\\\n]*)*"', re.DOTALL),
    "'''": re.compile(r"[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''", re.DOTALL),
    '"""': re.compile(r'[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""', re.DOTALL),
}
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_LITERAL_STOP = re.compile(r"\\[^{}]|\{\{|[{'\"]", re.DOTALL)
_FIELD_STOP = re.compile(r"[][(){}:#'\"]")
_SPEC_STOP = re.compile(r"[{}]")


class UnclosedError(Exception):
    """A string or a bracket does not end where it should."""


def mask(text: str, *, keep_formatted: bool = False) -> str:
    """Comments become spaces; strings become `STRING` or `FORMATTED`, line breaks included."""
    parts, done = [], 0
    while opener := _OPENER.search(text, done):
        start = opener.start()
        parts.append(text[done:start])
        if text[start] == "#":
            done = _line_end(text, start)
            parts.append(" " * (done - start))
            continue
        formatted = _is_formatted(text, start)
        done = _string_end(text, start, formatted)
        if formatted and keep_formatted:
            parts.append(text[start:done])
        else:
            parts.append((FORMATTED if formatted else STRING) * (done - start))
    parts.append(text[done:])
    return "".join(parts)


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _is_formatted(text: str, quote: int) -> bool:
    return (
        text[quote - 1] in "fFtTrR"
        and _FORMAT_PREFIX.search(text, max(0, quote - 2), quote) is not None
    )


def _string_end(text: str, start: int, formatted: bool) -> int:
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    position = start + len(quote)
    if not formatted:
        body = _BODIES[quote].match(text, position)
        if body is None:
            raise UnclosedError
        return body.end()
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
            position = _string_end(text, stop.start(), _is_formatted(text, stop.start()))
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

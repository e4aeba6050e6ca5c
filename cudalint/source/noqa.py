"""`# noqa` comments, with the meaning that flake8 gives them."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Callable
from functools import cache, lru_cache, partial

_WHOLE_FILE = re.compile(r"^[^\S\n]*# flake8[:=][^\S\n]*noqa", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"# noqa(?::\s?((?:[a-z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)


def is_silenced(code: str, line: int, text: str) -> bool:
    return _silencer(text)(code, line)


@lru_cache(maxsize=4)
def _silencer(text: str) -> Callable[[str, int], bool]:
    is_whole = _WHOLE_FILE.search(text) is not None
    comments, lines = set(_COMMENT.findall(text)), [line + "\n" for line in text.split("\n")]
    joined = cache(partial(_joined_lines, text))

    def silences(code: str, line: int) -> bool:
        # The first test saves reading all of the file's tokens.
        if is_whole or not any(_covers(codes, code) for codes in comments):
            return is_whole
        first, last = joined().get(line, (line, line))
        comment = _COMMENT.search("".join(lines[first - 1 : last]))
        return comment is not None and _covers(comment.group(1), code)

    return silences


def _covers(codes: str | None, code: str) -> bool:
    return not codes or code.startswith(tuple(codes.replace(",", " ").split()))


def _joined_lines(text: str) -> dict[int, tuple[int, int]]:
    """The lines that a string or a backslash ties together: one comment covers them all."""
    joined: dict[int, tuple[int, int]] = {}
    first = None
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            first = first or token.start[0]
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                last = token.end[0]
                if last > first:
                    joined.update(dict.fromkeys(range(first, last + 1), (first, last)))
                first = None
    except (tokenize.TokenError, SyntaxError, ValueError):
        pass  # Past the error, each line stands for itself.
    return joined

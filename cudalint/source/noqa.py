"""`# noqa` comments, with the meaning that flake8 gives them."""

from __future__ import annotations

import io
import re
import tokenize

from cudalint.core.finding import Finding

_WHOLE_FILE = re.compile(r"^[^\S\n]*# flake8[:=][^\S\n]*noqa", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"# noqa(?::\s?((?:[a-z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)


def unsilenced(findings: list[Finding], text: str) -> list[Finding]:
    if not findings or "noqa" not in text.lower():
        return findings
    if _WHOLE_FILE.search(text):
        return []
    comments = set(_COMMENT.findall(text))
    if not any(_covers(codes, finding) for codes in comments for finding in findings):
        return findings  # Which saves reading all of the file's tokens.
    lines = [line + "\n" for line in text.split("\n")]
    joined = _joined_lines(text)

    def is_silenced(finding: Finding) -> bool:
        first, last = joined.get(finding.line, (finding.line, finding.line))
        comment = _COMMENT.search("".join(lines[first - 1 : last]))
        return comment is not None and _covers(comment.group(1), finding)

    return [finding for finding in findings if not is_silenced(finding)]


def _covers(codes: str | None, finding: Finding) -> bool:
    return not codes or finding.code.startswith(tuple(codes.replace(",", " ").split()))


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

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
    lines = [line + "\n" for line in text.split("\n")]
    joined = _joined_lines(text)

    def is_silenced(finding: Finding) -> bool:
        first, last = joined.get(finding.line, (finding.line, finding.line))
        comment = _COMMENT.search("".join(lines[first - 1 : last]))
        if comment is None:
            return False
        codes = comment.group(1)
        return codes is None or finding.code.startswith(tuple(codes.replace(",", " ").split()))

    return [finding for finding in findings if not is_silenced(finding)]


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

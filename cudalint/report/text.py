"""Makes the user's text safe to show: it never moves the cursor or starts a line."""

from __future__ import annotations

Segment = tuple[str, str]
"""Text, and its style on a terminal."""


def printable(text: str) -> str:
    text = text.replace("##[", "#\\x23[")  # A CI runner takes that for a command anywhere.
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def as_line_start(path: str) -> str:
    """A CI runner takes a line that starts with two colons for a command."""
    return printable(f"./{path}" if path.lstrip().startswith("::") else path)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("x") else "s")

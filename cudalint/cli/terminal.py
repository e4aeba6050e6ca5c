"""Writes to a stream: in colour on a terminal, and never failing on a character."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from cudalint.core.errors import UsageError
from cudalint.report.text import Segment, as_line_start

CLOSED = "standard output is closed"


def write(segments: Iterable[Segment], stream: TextIO | None) -> None:
    if stream is None:
        raise UsageError(CLOSED)
    segments = [(_encodable(text, stream), style) for text, style in segments]
    if _wants_colour(stream) and any(style for _, style in segments):
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, force_terminal=True, soft_wrap=True)
        console.print(Text.assemble(*segments), end="")
    else:
        stream.write("".join(text for text, _ in segments))
    stream.flush()


def write_bytes(data: bytes) -> None:
    if sys.stdout is None:
        raise UsageError(CLOSED)
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def say(line: str) -> None:
    """A line for the person, not for the program that reads standard output."""
    write([(as_line_start(line) + "\n", "")], sys.stderr)


def _wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        stream.isatty() and os.environ.get("TERM") != "dumb"
    )


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)

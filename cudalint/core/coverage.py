"""What `--coverage` says of one place where a synchronization bug could be."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["timing", "stream block", "asynchronous copy", "collective", "capture"]
Verdict = Literal["right", "faulty", "unknown"]


class Covered(NamedTuple):
    line: int
    kind: Kind
    verdict: Verdict
    reason: str = ""
    advice: str = ""
    """What would settle an unknown one."""
    cell: int | None = None

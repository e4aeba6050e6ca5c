"""CUD205: a device or stream context is made and dropped."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import called

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.dropped_contexts():
        dropped = visits[0]
        yield Report(
            dropped.site,
            f"{called(dropped.site)} changes nothing unless it is entered; "
            f"use it in a `with`, or call `set_{dropped.kind}`",
        )


RULE = Rule(
    "CUD205",
    "context-not-entered",
    "`torch.cuda.device(...)` or `torch.cuda.stream(...)` is a bare statement",
    explanation="""
        These calls only make a context manager. As a statement they do nothing, and the work after
        them stays on the device and the stream that were current. Use `with` for a block, or
        `set_device` and `set_stream` for a lasting change. There is no fix, because only you know
        which was meant.
    """,
    wrong="""
        torch.cuda.device(1)
        train()
    """,
    right="""
        with torch.cuda.device(1):
            train()
    """,
    concerns=(Concern("dropped_context"),),
    check=check,
    probe=Probe("context"),
)

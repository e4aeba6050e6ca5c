"""CUD106: events that a function was handed are timed with no wait."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.event_waits import wait_first
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.interval_reads():
        if (
            all(each.is_left_to_the_caller for each in visits)
            and visits[0].site.module.may_hold_gpu_events
        ):
            read = visits[0]
            yield Report(
                read.site,
                f"nothing here waits for {quoted(read.end.node)}, "
                "so this raises unless the caller has waited",
                fix=wait_first(analysis, fixer, visits),
            )


RULE = Rule(
    "CUD106",
    "unawaited-argument",
    "a function with no caller in its project times events that it was handed, without waiting",
    explanation="""
        This is a convention, not a proven fault: the callers are out of sight, and may all wait.
        But one that does not will fail only under load. Waiting for an event that has finished
        takes about a microsecond, so the function can afford to make sure.
    """,
    wrong="""
        def milliseconds(start_event, end_event):
            return start_event.elapsed_time(end_event)
    """,
    right="""
        def milliseconds(start_event, end_event):
            end_event.synchronize()
            return start_event.elapsed_time(end_event)
    """,
    fix="safe: waits for the end event just before the read",
    concerns=(concerns.READS_AN_INTERVAL,),
    check=check,
    probe=Probe("ordering", r"must be completed|(?i:not.?ready)", delays="all", same_as="CUD101"),
    severity="warning",
)

"""CUD104: the events of an interval are the wrong way round."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.interval_reads():
        if all(read.is_reversed and not read.sign_is_handled for read in visits):
            start, end = visits[0].start, visits[0].end
            first, second = quoted(start.node, "the first event"), quoted(end.node, "the second")
            edits = fixer.swap(start.node, end.node) if start.node and end.node else None
            yield Report(
                visits[0].site,
                f"{first} was recorded after {second}, so the time is negative",
                [(end.records[0].site, "recorded first"), (start.records[0].site, "recorded last")],
                fix_from("unsafe", "swap the events", edits),
            )


RULE = Rule(
    "CUD104",
    "reversed-interval",
    "the receiver of `elapsed_time` was recorded after its argument",
    explanation="""
        `a.elapsed_time(b)` is the time from `a` to `b`. The other way round it is negative, and
        nothing raises. A result that is negated, passed to `abs` or compared with zero is fine.
    """,
    wrong="""
        start.record()
        train()
        end.record()
        end.synchronize()
        print(end.elapsed_time(start))
    """,
    right="""
        start.record()
        train()
        end.record()
        end.synchronize()
        print(start.elapsed_time(end))
    """,
    fix="unsafe: swaps the events",
    concerns=(concerns.READS_AN_INTERVAL,),
    check=check,
    probe=Probe("sign"),
)

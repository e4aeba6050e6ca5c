"""CUD101: an interval is read while one of its events may be pending."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.event_waits import wait_first
from cudalint.rules.common.wording import callers, quoted, with_its_void_test

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for visits in analysis.interval_reads():
        faulty = [read for read in visits if any(read.awaits)]
        # An event that is never recorded is the graver fault, and is reported instead.
        if not faulty or all(read.start.is_unrecorded or read.end.is_unrecorded for read in visits):
            continue
        read = faulty[0]
        use = read.end if read.awaits[1] else read.start
        assert use.pending is not None
        name = quoted(use.node)
        fails = "fails" if read.library.returns_status else "raises"
        report = Report(
            read.site,
            f"{name} may still be pending, so this {fails} whenever the GPU is busy",
            [(use.pending.site, "recorded here, and not awaited since"), *callers(read.site)],
            wait_first(analysis, fixer, visits),
        )
        yield with_its_void_test(read, report)


RULE = Rule(
    "CUD101",
    "unfinished-event",
    "`elapsed_time` can run while either event is pending",
    explanation="""
        `record()` only queues an event. `elapsed_time` does not wait for it: if the GPU has not
        got that far, it raises `RuntimeError`. So the line works while the GPU is idle and fails
        under load, and a clean run proves nothing.

        Waiting for the end event is enough when both are on one stream. So is a later event of
        that stream, the stream, the device, a `query()` that was true, or a blocking read such as
        `.item()`. `wait()` and `wait_event()` are not: they hold back a stream, not the host.
    """,
    wrong="""
        start = torch.cuda.Event(enable_timing=True)
        end = torch.cuda.Event(enable_timing=True)
        start.record()
        train()
        end.record()
        print(start.elapsed_time(end))
    """,
    right="""
        start = torch.cuda.Event(enable_timing=True)
        end = torch.cuda.Event(enable_timing=True)
        start.record()
        train()
        end.record()
        end.synchronize()
        print(start.elapsed_time(end))
    """,
    fix="safe: waits for the pending events just before the read",
    concerns=(concerns.READS_AN_INTERVAL,),
    check=check,
    probe=Probe("ordering", r"must be completed|(?i:not.?ready)", delays="notes"),
)

"""CUD302: work between two timing events runs on a stream that the end does not follow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import called

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.missed_work():
        yield Report(
            seen.site,
            f"{called(seen.site)} does not follow the stream that runs "
            f"{called(seen.work.site, 'the work')}, so the interval leaves that work out",
            [(seen.work.site, "queued on another stream here"), (seen.read, "read here")],
        )


RULE = Rule(
    "CUD302",
    "events-miss-stream",
    "work between two timing events runs on a stream that the end does not follow",
    explanation="""
        An event marks a place in one stream. Work on another stream is not between the two events
        unless the end's stream waits for it, so the interval can be close to nothing: 0.5 ms has
        been reported for 53 ms. A `synchronize()` after the end's record comes too late.

        Join the streams before the end is recorded, or record both events on the work's stream.
        There is no fix, because the two measure different things. A copy that overlaps with work
        that is covered is taken for a prefetch, and work with events of its own is left alone.
        So are events round a side stream's own work, which other work is meant to overlap.
    """,
    wrong="""
        side = torch.cuda.Stream()
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        with torch.cuda.stream(side):
            model(batch)
        end.record()
        torch.cuda.synchronize()
        print(start.elapsed_time(end))
    """,
    right="""
        side = torch.cuda.Stream()
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        with torch.cuda.stream(side):
            model(batch)
        torch.cuda.current_stream().wait_stream(side)
        end.record()
        torch.cuda.synchronize()
        print(start.elapsed_time(end))
    """,
    concerns=(concerns.READS_AN_INTERVAL, concerns.IS_TIMED_ON_A_STREAM),
    check=check,
    probe=Probe(watcher="pending.Coverage", notes=1),
)

"""CUD103: an event is timed or awaited before any record."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common import concerns
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import callers, quoted

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_events import EventUse
    from cudalint.flow.outcome import Analysis
    from cudalint.flow.state.sites import Site


_WAITS = "wait_for_event order_after_event"


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for reads in analysis.interval_reads():
        for uses in ([read.end for read in reads], [read.start for read in reads]):
            if all(use.is_unrecorded for use in uses):
                yield _report(reads[0].site, uses[0], "this always raises")
                break
            if all(use.is_only_captured for use in uses):
                yield _report(reads[0].site, uses[0], "this raises: it needs `external=True`")
                break
    timed = {
        use.event
        for reads in analysis.interval_reads()
        for read in reads
        for use in (read.start, read.end)
        if use.is_unrecorded
    }
    for waits in analysis.event_waits():
        if all(wait.use.is_unrecorded and wait.use.event not in timed for wait in waits):
            outcome = "returns at once" if waits[0].by_host else "holds nothing back"
            yield _report(waits[0].site, waits[0].use, f"this wait {outcome}")


def _report(site: Site, use: EventUse, outcome: str) -> Report:
    assert use.event.made is not None
    notes = [(use.event.made, "the event is made here"), *callers(site)]
    return Report(site, f"{quoted(use.node)} has not been recorded, so {outcome}", notes)


RULE = Rule(
    "CUD103",
    "unrecorded-event",
    "an event is timed or awaited, and no path recorded it first",
    explanation="""
        Timing an event that was never recorded raises. Waiting for one is worse, because it is
        silent: the wait does nothing, and a record that comes later does not change that. The usual
        causes are a copied line that records the start twice, and a wait queued before its record.

        A loop whose first round waits for nothing, and whose later rounds wait for the round
        before, is fine.
    """,
    wrong="""
        ready = torch.cuda.Event()
        consumer.wait_event(ready)
        produce()
        ready.record()
    """,
    right="""
        ready = torch.cuda.Event()
        produce()
        ready.record()
        consumer.wait_event(ready)
    """,
    concerns=(
        concerns.READS_AN_INTERVAL,
        Concern("make_event", evidence=(_WAITS,)),
        Concern(_WAITS, evidence=("make_event",)),
    ),
    check=check,
    probe=Probe("ordering", r"must be recorded", needs_every_visit=True),
)

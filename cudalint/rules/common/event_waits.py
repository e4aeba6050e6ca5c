"""The fix that CUD101 and CUD106 share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.rules.common.declaration import fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_events import IntervalRead
    from cudalint.flow.outcome import Analysis


def wait_first(analysis: Analysis, fixer: Fixer, visits: list[IntervalRead]) -> Fix | None:
    """It always waits for the end, and for the start too unless the end shows it to be done."""
    read, around = visits[0], analysis.around(visits[0].site)
    needs_start = not all(visit.end_covers_start for visit in visits)
    uses = [[visit.start, visit.end][not needs_start :] for visit in visits]
    events = [use.node for use in uses[0] if use.node]
    wait = read.library.event_wait
    function = wait and around.library(read.names, wait)
    if len(events) < len(uses[0]) or function is None or not all(v.may_wait for v in visits):
        return None
    if not read.site.module.is_imported:
        inert = analysis.inert_calls | {each[0].site.node for each in analysis.interval_reads()}
        edits = fixer.wait_before(read.site.node, events, inert, function)
        return fix_from("safe", f"wait for {' and '.join(map(quoted, events))} first", edits)
    # The read is in another file, so each event needs a name here that holds in every visit.
    home, names = read.site.at_home.node, []
    for place in range(len(events)):
        holders = [v.names.of(each[place].event) for v, each in zip(visits, uses, strict=True)]
        common = (name for name in holders[0] if all(name in each for each in holders))
        names.append(next((name for name in common if around.holds_an_event(name)), None))
    if function or None in names or not fixer.comes_first(home):
        return None
    pending = (use.pending for each in uses for use in each if use.pending)
    after = [site.node for record in pending for site in (record.site, *record.site.callers())]
    edits = fixer.insert_before(home, [f"{name}.synchronize()" for name in names], after=after)
    return fix_from("safe", f"wait for {' and '.join(f'`{name}`' for name in names)} first", edits)

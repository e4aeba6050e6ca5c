"""The fix that CUD101 and CUD106 share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.rules.common.declaration import fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.observations import IntervalRead


def wait_first(fixer: Fixer, visits: list[IntervalRead], awaits: list[bool]) -> Fix | None:
    """`awaits` says whether to wait for the start, and for the end."""
    read = visits[0]
    uses = [
        use for use, is_awaited in zip((read.start, read.end), awaits, strict=True) if is_awaited
    ]
    events = [use.node for use in uses if use.node]
    if len(events) < len(uses) or not all(visit.may_wait for visit in visits):
        return None
    records = (use.pending for visit in visits for use in (visit.start, visit.end) if use.pending)
    edits = fixer.wait_before(
        read.site.node,
        events,
        after=[site.node for record in records for site in (record.site, *record.site.callers())],
        can_iterate_again=lambda name: all(v.names.can_iterate_again(name) for v in visits),
    )
    return fix_from("safe", f"wait for {' and '.join(map(quoted, events))} first", edits)

"""The fix that CUD101 and CUD106 share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.rules.common.declaration import fix_from
from cudalint.rules.common.wording import quoted

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.observations import IntervalRead
    from cudalint.syntax import operations as op


def wait_first(fixer: Fixer, visits: list[IntervalRead], awaits: list[bool]) -> Fix | None:
    """`awaits` says whether to wait for the start, and for the end."""
    read = visits[0]
    uses = [
        use for use, is_awaited in zip((read.start, read.end), awaits, strict=True) if is_awaited
    ]
    events = [use.node for use in uses if use.node]
    if len(events) < len(uses) or not all(visit.may_wait for visit in visits):
        return None
    pending = (use.pending for visit in visits for use in (visit.start, visit.end) if use.pending)
    after = [site.node for record in pending for site in (record.site, *record.site.callers())]
    function = _waiting_function(fixer, read)
    if function is None:
        return None
    if read.site.module.is_imported:
        return _wait_at_the_call(fixer, visits, awaits, after) if not function else None
    edits = fixer.wait_before(
        read.site.node,
        events,
        after=after,
        can_iterate_again=lambda name: all(v.names.can_iterate_again(name) for v in visits),
        function=function,
    )
    return fix_from("safe", f"wait for {' and '.join(map(quoted, events))} first", edits)


def _waiting_function(fixer: Fixer, read: IntervalRead) -> str | None:
    """Empty if events have a method. A status is kept aside: the read returns any error too."""
    library = read.library
    function = library.event_wait and read.names.library(library.event_wait)
    is_kept = function and library.returns_status
    return f"{fixer.fresh_name('_status')} = {function}" if is_kept else function


def _wait_at_the_call(
    fixer: Fixer, visits: list[IntervalRead], awaits: list[bool], after: list[op.Node]
) -> Fix | None:
    """The read is in another file, so each event needs a name here that holds in every visit."""
    home, names = visits[0].site.at_home, []
    for place in (place for place in (0, 1) if awaits[place]):
        holders = [visit.names.of((visit.start, visit.end)[place].event) for visit in visits]
        names.append(next((n for n in holders[0] if all(n in each for each in holders)), None))
    if None in names or not fixer.is_unconditional(home.node):
        return None
    edits = fixer.insert_before(home.node, [f"{name}.synchronize()" for name in names], after=after)
    return fix_from("safe", f"wait for {' and '.join(f'`{name}`' for name in names)} first", edits)

"""Withdraws the claim that an event was never recorded, where a record may have been missed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.base import Observation
from cudalint.flow.gpu.observations.of_events import EventUse, EventWait, IntervalRead
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def conclude(m: Machine, since: int = 0) -> None:
    claims: list[tuple[Observation, EventUse]] = []
    for seen in m.observations[since:]:
        if isinstance(seen, (IntervalRead, EventWait)):
            uses = [seen.start, seen.end] if isinstance(seen, IntervalRead) else [seen.use]
            claims += [(seen, use) for use in uses if use.is_unrecorded]
    has_gaps = m.trail.has_gaps or m.callbacks.may_run_unseen
    has_missed = bool(claims) and (has_gaps or _has_unreached_record(m))
    for seen, use in claims:
        if has_missed or _may_be_recorded(m, seen, use):
            use.is_unrecorded = False


def _has_unreached_record(m: Machine) -> bool:
    """Only some rounds of a loop are run, and a closure may be called out of sight."""
    return any(
        isinstance(node, op.Call)
        and op.dotted_name(node.callee).endswith(naming.RECORDS)
        and node not in m.record_calls
        for body in m.trail.entered
        for node in body.walk()
    )


def _may_be_recorded(m: Machine, seen: Observation, use: EventUse) -> bool:
    event, made = use.event, use.event.made
    assert made is not None
    own = [record for record in m.timeline.records if record.event is event]
    kin = [r for r in m.timeline.records if r.event.made and r.event.made.node is made.node]
    kin = kin if _makes_many(made.node) else own
    # A round of a loop that was not run may have recorded it in time.
    if event.is_shared or any(record.is_sampled for record in kin):
        return True
    if isinstance(seen, IntervalRead):
        partner = [*seen.start.records, *seen.end.records]
        is_order_guessed = m.turn > 0 and event.turn == 0
        return is_order_guessed and (bool(own) or not partner)
    # Waiting first and recording later is how a buffer passes from one call or round to the next.
    is_reused = made.caller is not seen.site.caller and any(
        record.site.caller is seen.site.caller for record in own
    )
    return event.is_kept or is_reused or (kin is not own and bool(kin))


def _makes_many(node: op.Node | None) -> bool:
    """Whether it makes events for a list: in a comprehension, or as an argument of `append`."""
    holder = node and op.nearest(node, op.Comprehension, op.Statement)
    return isinstance(holder, (op.Comprehension, op.Evaluate))

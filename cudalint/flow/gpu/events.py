"""Events: making, recording, awaiting and timing them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices, graphs, misdirection, streams
from cudalint.flow.gpu.observations.of_events import EventUse, EventWait, IntervalRead, RecordMoved
from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.timeline import Work, follows
from cudalint.flow.gpu.state.times import Duration
from cudalint.flow.gpu.state.values import NEVER, UNSEEN, Event, Record, Stream, Tensor, Untimed
from cudalint.flow.language import exceptions, objects, predicates, scopes
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, Condition
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import (
    Choice,
    Const,
    Instance,
    Unknown,
    Value,
    is_false,
    is_none,
    known,
)
from cudalint.libraries import naming, packages, pytorch_tensors, registry
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_MILLISECONDS = 1000


def may_be_anything(value: Unknown) -> bool:
    """Whether it could be an event, a stream or a list, for all that is known."""
    if isinstance(value, Instance):
        bases = (base for each in objects.lineage(value.of) for base in each.bases)
        return any(isinstance(base, Unknown) and base.label != "object" for base in bases)
    if isinstance(value, Tensor):
        return value.is_opaque
    return not packages.is_standard(value.dotted) and not value.dotted.startswith(
        pytorch_tensors.INSIDE
    )


def as_event(value: Value) -> Event | None:
    if isinstance(value, Unknown) and value.role is None:
        if may_be_anything(value):
            value.role = Event(registry.DEFAULT)
    event = known(value)
    return event if isinstance(event, Event) else None


def wait_for(m: Machine, event: Event) -> None:
    for latest in m.split(event.latest):
        if isinstance(latest, Record) and not event.is_shared:
            m.timeline.wait(latest.moment, m.path)
        elif latest is not NEVER or event.is_shared:
            m.timeline.assume_a_wait(m.path)
        elif m.sampling_depth:
            m.timeline.doubt(m.path)  # A round that was not run may have recorded it.


def poll(m: Machine, wait: Callable[[], object]) -> Value:
    """On the paths where a poll succeeds, it is as good as a wait."""
    succeeds = m.atoms.fresh()
    m.branch(succeeds, wait)
    return boolean(succeeds)


@action
def make_event(m: Machine, call: Invocation) -> Value:
    event = _new_event(m, call)
    if device := devices.named_by(call.get("device")):
        back_end = registry.for_device(registry.DEFAULT, device.type)
        event.library = back_end if back_end.elapsed_waits else event.library
    flag = call.get("timing") or call.get("untimed")
    if call.get("flags"):
        spelled = call.node_of("flags")
        parts = [call["flags"], *(spelled.walk() if isinstance(spelled, op.Binary) else ())]
        labels = (getattr(each, "label", "") or getattr(each, "name", "") for each in parts)
        is_off = any(map(naming.DISABLES_TIMING.search, labels))
    elif flag is None:
        is_off = not call.library.times_by_default and not call.is_open
    else:
        # A flag out of sight may well be the one that also guards the read.
        is_off = isinstance(flag, Const) and bool(flag.value) == (call.get("timing") is None)
        is_off = is_off and not _is_decided_by_tests(m, call.node_of("timing"))
    if "external" in call.meaning.roles and not call.is_open:
        event.is_external = bool(predicates.truth(m, call["external"]))
    event.untimed = Untimed(call, Names(m), by_stream=False) if is_off else None
    return event


def _is_decided_by_tests(m: Machine, flag: op.Expression | None) -> bool:
    """So may such a variable, whose ties to a later test do not outlast a bound."""
    return isinstance(scopes.peek(m, flag), Choice)


@placed_action
def record(m: Machine, call: Invocation) -> Value | None:
    if event := as_event(call["event"]):
        _record(m, event, call)
    return call["event"] if call.meaning.detail == "chains" else None


@placed_action
def record_on_stream(m: Machine, call: Invocation) -> Value:
    given = call["event"]
    if is_none(given):
        given = made = _new_event(m, call)
        if not call.library.times_by_default and not call.is_open:
            made.untimed = Untimed(call, Names(m), by_stream=True)
    if event := as_event(given):
        _record(m, event, call)
    return given


@action
def share_event(m: Machine, call: Invocation) -> Value:
    if event := as_event(call["event"]):
        event.is_shared = True
    return Unknown()


@action
def wait_for_event(m: Machine, call: Invocation) -> Value | None:
    if event := as_event(call["event"]):
        _observe_wait(m, call, by_host=True)
        graphs.notice_wait(m, call.site, is_outside=True)
        wait_for(m, event)
    return call["event"] if call.meaning.detail == "chains" else None


@action
def poll_event(m: Machine, call: Invocation) -> Value:
    event = as_event(call["event"])
    if event and event.made:
        graphs.notice_wait(m, call.site, is_outside=True)
    return poll(m, lambda: wait_for(m, event) if event else None)


@placed_action
def order_after_event(m: Machine, call: Invocation) -> None:
    stream, event = streams.given_or_current(m, call), as_event(call["event"])
    if event is None:
        return
    _observe_wait(m, call, by_host=False)
    misdirection.notice(m, call, "event wait")
    for latest in m.split(event.latest):
        if isinstance(latest, Record) and not event.is_shared:
            m.timeline.order(stream, latest.moment, m.path)
        elif latest is not NEVER or event.is_shared:
            m.timeline.order(stream, None, m.path)
        elif m.sampling_depth:
            m.timeline.doubt(m.path)


@placed_action
def read_interval(m: Machine, call: Invocation) -> Value:
    start, end = _use(m, call, "start"), _use(m, call, "end")
    if end is None and isinstance(call["end"], Instance):
        m.trail.own_calls.add(call.site.node)
    if start is None or end is None:
        return Unknown()
    waits = call.library.elapsed_waits and not is_false(call.get("waits"))
    if waits:
        start.pending = end.pending = None
    records = [*start.records, *end.records]
    read = IntervalRead(
        call.site,
        start,
        end,
        call.library,
        awaits=_what_to_await(m, start, end),
        end_covers_start=_end_covers_start(m, start, end),
        may_wait=not (m.frame.is_compiled or m.here.capture),
        host_has_waited=m.timeline.has_waited or waits,
        is_reversed=_is_reversed(m, start.event, end.event),
        two_devices=_on_two_devices(m, start.event, end.event),
        tick=m.timeline.tick,
        when=m.path,
        names=Names(m),
        expects_error=exceptions.is_expected(m, max((each.tick for each in records), default=0)),
    )
    m.observe(read)
    if not read.expects_error:
        # Past this line the events are done, or it has raised: one fault gives one finding.
        for use in (start, end):
            for latest in m.split(use.event.latest):
                if isinstance(latest, Record):
                    m.timeline.wait(latest.moment, m.path)
    m.clocks.has_spans = True
    duration = Duration(read.site, [read], _MILLISECONDS)
    duration.holds_a_loop = m.timeline.latest_loop > (start.records[0].tick if start.records else 0)
    return duration


def record_now(m: Machine, event: Event, stream: Stream, site: Site) -> Record:
    tick, here = m.timeline.enqueue(stream), m.here
    moment = m.timeline.possible_end_of(stream)
    is_sampled, orders = m.sampling_depth > 0, [dict(each) for each in m.timeline.orders(stream)]
    made = Record(
        event,
        stream,
        tick,
        m.path,
        site,
        moment,
        m.turn,
        is_sampled,
        orders,
        len(m.timeline.host_calls),
    )
    event.latest = m.written(made, event.latest)
    m.timeline.records.append(made)
    m.timeline.work.append(Work(stream, stream.device, tick, m.path, site, here, "record"))
    return made


def _new_event(m: Machine, call: Invocation) -> Event:
    return Event(call.library, call.site, latest=UNSEEN if m.is_declaring else NEVER, turn=m.turn)


def _record(m: Machine, event: Event, call: Invocation) -> None:
    m.record_calls.add(call.site.node)
    stream, graph = streams.given_or_current(m, call), m.here.capture
    if m.is_declaring:
        return
    if graph:
        event.latest = m.written(UNSEEN, event.latest)
        event.is_only_captured = not event.is_external and not _records(m, event)
        graph.captured.append(
            (m.path, lambda _: record_now(m, event, streams.current(m), call.site))
        )
        return
    earlier, event.is_only_captured = _records(m, event), False
    made = record_now(m, event, stream, call.site)
    misdirection.notice(m, call, "record", made)
    for when, each in earlier:
        if (
            misdirection.surely_differ(m, each.stream.device, stream.device, when)
            and each.turn == m.turn
        ):
            expected = exceptions.is_expected(m, each.tick)
            m.observe(
                RecordMoved(call.site, call.node_of("event"), each, made, expects_error=expected)
            )
            break


def _observe_wait(m: Machine, call: Invocation, *, by_host: bool) -> None:
    if use := _use(m, call, "event"):
        m.observe(
            EventWait(
                call.site,
                use,
                by_host,
                expects_error=exceptions.is_expected(m, m.timeline.tick + 1),
            )
        )


def _use(m: Machine, call: Invocation, role: str) -> EventUse | None:
    value = call[role]
    event = as_event(value)
    if event is None:
        return None
    options = m.options(event.latest)
    records = [each for _, each in options if isinstance(each, Record)]
    pending = (each for when, each in _unfinished(m, event) if m.is_evident(when))
    return EventUse(
        event,
        call.node_of(role),
        records,
        pending=next(pending, None),
        is_unrecorded=all(each is NEVER for _, each in options),
        is_only_captured=event.is_only_captured and role != "event",
        is_handed=isinstance(value, Unknown) and value.is_handed and not records,
        is_foreign=type(value) is Unknown
        and bool(value.label)
        and not (value.owner or value.origin),
    )


def _records(m: Machine, event: Event) -> list[tuple[Condition, Record]]:
    return [(when, each) for when, each in m.options(event.latest) if isinstance(each, Record)]


def _unfinished(m: Machine, event: Event) -> list[tuple[Condition, Record]]:
    finished = m.timeline.finished
    return [(when & ~finished(each.stream, each.tick), each) for when, each in _records(m, event)]


def _completes(m: Machine, later: Event, earlier: list[tuple[Condition, Record]]) -> bool:
    for when, record in earlier:
        covered = FALSE
        for other_when, other in _records(m, later):
            covered |= other_when & follows(other.moment, record.stream, record.tick, surely=True)
        if m.is_evident(when & ~covered):
            return False
    return True


def _what_to_await(m: Machine, start: EventUse, end: EventUse) -> tuple[bool, bool]:
    if start.pending and end.pending:
        if _completes(m, end.event, _unfinished(m, start.event)):
            return False, True
        return True, not _completes(m, start.event, _unfinished(m, end.event))
    return start.pending is not None, end.pending is not None


def _end_covers_start(m: Machine, start: EventUse, end: EventUse) -> bool:
    """A start whose record is out of sight may be any event that is pending on another stream."""
    if UNSEEN not in m.possible(start.event.latest):
        return _completes(m, end.event, _unfinished(m, start.event))
    pending = [
        r for r in m.timeline.records if m.path.meets(~m.timeline.finished(r.stream, r.tick))
    ]
    return len({record.stream for record in (*pending, *end.records)}) <= 1


def mixed_reads(m: Machine) -> set[op.Node]:
    """The reads of a library's event on some paths, and of some other object on others."""
    reads = [seen for seen in m.observations if isinstance(seen, IntervalRead)]
    foreign = {read.site.node for read in reads if read.end.is_foreign}
    return foreign & {read.site.node for read in reads if read.end.event.made}


def _pairs(m: Machine, start: Event, end: Event) -> list[tuple[Condition, Record, Record]]:
    return [
        (first_when & last_when, first, last)
        for first_when, first in _records(m, start)
        for last_when, last in _records(m, end)
        if m.path & first_when & last_when
    ]


def _is_reversed(m: Machine, start: Event, end: Event) -> bool:
    """Whatever the order of earlier calls, a record of the running one comes after them."""
    pairs = _pairs(m, start, end)
    return bool(pairs) and all(
        first.stream is last.stream and first.turn in (last.turn, m.turn) and first.tick > last.tick
        for _, first, last in pairs
    )


def _on_two_devices(m: Machine, start: Event, end: Event) -> tuple[Record, Record] | None:
    for when, first, last in _pairs(m, start, end):
        if misdirection.surely_differ(m, first.stream.device, last.stream.device, when):
            return (first, last) if first.turn == last.turn else None
    return None

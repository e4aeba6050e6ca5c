"""The host's clocks: reading one, taking a difference, and whether that is a measurement."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import devices
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.observations.of_clocks import ClockInterval
from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.gpu.state.machine import placed_action
from cudalint.flow.gpu.state.timeline import between
from cudalint.flow.gpu.state.times import Elapsed, Time
from cudalint.flow.gpu.state.values import Placement
from cudalint.flow.gpu.timing import scaling
from cudalint.flow.language import containers, loops, quoted
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import Condition
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import (
    NONE,
    Const,
    Native,
    Range,
    Unknown,
    Value,
    any_of,
    integer,
    text,
)
from cudalint.index.units import walk
from cudalint.libraries import naming
from cudalint.syntax import operations as op
from cudalint.syntax.variables import is_dead

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_MINUTES_AND_HOURS = (1 / 60, 1 / 3600, 1 / 60 / 60)
"""Beside a time in these, what is still queued is of no account."""


@dataclass(slots=True, eq=False)
class Reading:
    site: Site
    tick: int
    when: Condition
    turn: int
    host_calls: int
    placement: Placement
    names: Names
    turn_began: int
    is_hurried: bool
    round_began: int


@dataclass(slots=True, eq=False)
class Interval:
    opening: Reading
    closing: Reading
    when: Condition
    seen: ClockInterval


class Instant(Time):
    """What a clock read, in any unit."""

    def __init__(self, reading: Reading, scale: float | None, *, is_negated: bool = False) -> None:
        super().__init__(scale)
        self.reading = reading
        self.is_negated = is_negated


def arithmetic(m: Machine, left: Value, symbol: str, right: Value, node: op.Node) -> Value | None:
    """`None` unless it has to do with a clock."""
    if not isinstance(left, Time) and not isinstance(right, Time):
        return None
    scale = scaling.scale_of(left, symbol, right)
    if isinstance(left, Instant) and isinstance(right, Instant) and symbol == "-":
        return _difference(m, right.reading, left.reading, node, scale)
    is_total = isinstance(node, op.Update) or isinstance(left, Const)
    if isinstance(right, Instant) and symbol == "-" and is_total:
        return Instant(right.reading, scale, is_negated=True)  # As in `total -= clock()`.
    if isinstance(left, Instant) and isinstance(right, Instant) and symbol == "+":
        opening, closing = (left, right) if left.is_negated else (right, left)
        if opening.is_negated:
            return _difference(m, opening.reading, closing.reading, node, scale)
    is_a_minuend = isinstance(node.parent, op.Binary) and node.parent.operator == "-"
    if isinstance(right, Instant) and symbol == "+" and is_a_minuend:
        return right  # As in `total + clock() - start`.
    spans = [each for each in (left, right) if isinstance(each, Elapsed)]
    if spans and isinstance(result := scaling.calculated(m, left, symbol, right, node), Elapsed):
        # A square is part of a variance.
        is_time_left = spans == [right] and symbol == "-" and _is_a_plain_time(spans[0])
        if is_time_left or (result.scale in _MINUTES_AND_HOURS and _is_a_plain_time(result)):
            _excuse(spans[0])
        return result
    instant = next((each for each in (left, right) if isinstance(each, Instant)), None)
    if instant and symbol in ("*", "/", "//"):
        return Instant(instant.reading, scale)
    return instant and Unknown()


def notice_comparison(m: Machine, left: Value, right: Value) -> None:
    """Against a limit, a difference is a deadline. Against the best so far, it is not."""
    for one, other in ((left, right), (right, left)):
        spans = list(filter(_is_a_plain_time, _spans(m, one)))
        if spans and not any(map(_is_no_limit, m.possible(other))):
            for seen in (each for span in spans for each in span.intervals):
                seen.is_measurement &= not _is_in_charge_of(m, seen)


def _is_a_plain_time(span: Elapsed) -> bool:
    return span.scale is not None and not (span.is_an_average or span.is_of_a_list)


def _is_in_charge_of(m: Machine, seen: ClockInterval) -> bool:
    """The running function has led to the closing read, or one that did has called it."""
    way = {each.caller for each in (seen.site, *seen.site.callers())}
    call = m.frame.call_site
    return call is None or call in way or call.caller is seen.site.caller


def notice_assigned(m: Machine, value: Value, statement: op.Assign) -> None:
    """A stopwatch's figure gets its name from its user. What is computed from it does not count."""
    given = statement.value
    if isinstance(given, op.Attribute) or (isinstance(given, op.Call) and not given.arguments):
        for seen in (each for span in _spans(m, value) for each in span.intervals):
            seen.is_for_the_host |= _says_it_times_the_host(statement)


def notice_returned(m: Machine) -> None:
    """A function whose name ends in a unit is named after the figure that it gives."""
    name = m.frame.function.name if m.frame.function else ""
    if naming.UNIT_IN_A_NAME.search(name) and naming.NOT_A_GPU_TIME.search(name):
        spans = (each for each in any_of(m.frame.result) if isinstance(each, Elapsed))
        for seen in (each for span in spans for each in span.intervals):
            seen.is_for_the_host = True


def notice_named(m: Machine, values: list[Value], words: list[str]) -> None:
    """The words just before a figure are what it is called, as is the subject of what took it."""
    figures = [(spans, place) for place, each in enumerate(values) if (spans := _spans(m, each))]
    for spans, place in figures:
        has_a_subject = len(figures) == 1 and naming.TOOK.search(words[place])
        if naming.NOT_A_GPU_TIME.search(" ".join(words[0 if has_a_subject else place : place + 1])):
            for span in (each for each in spans if len(each.intervals) == 1):
                span.intervals[0].is_for_the_host = True


def _spans(m: Machine, value: Value) -> list[Elapsed]:
    return [each for each in m.possible(value) if isinstance(each, Elapsed)]


def _is_never_used(difference: op.Node) -> bool:
    """It is put in a variable, perhaps scaled, that nothing reads from then on."""
    statement, figure = op.statement_of(difference), difference
    while isinstance(figure.parent, op.Binary):
        figure = figure.parent
    if not isinstance(statement, op.Assign) or statement.value is not figure:
        return False
    piece = piece_of(statement)
    others = (each for each in walk(piece.file.pieces) if each is not piece)
    # No other file can import what a script's main block sets.
    own = (
        set(piece.binds).difference(*(e.references for e in others)) if piece.shows("main") else ()
    )
    return is_dead(statement, own)


def times_the_host(seen: ClockInterval) -> bool:
    return seen.is_for_the_host or _says_it_times_the_host(op.statement_of(seen.difference))


def _says_it_times_the_host(statement: op.Statement) -> bool:
    """By what the figure is called: its target, or the words that are printed with it."""
    named: list[op.Node] = [*statement.targets] if isinstance(statement, op.Assign) else []
    named += [statement.target] if isinstance(statement, op.Update) else []
    if isinstance(statement, op.Evaluate) and isinstance(statement.value, op.Call):
        named.append(statement.value.callee)
        named += [part for part in statement.value.walk() if isinstance(part, op.Constant)]
    words = [word for part in named for word in _words_in(part)]
    labels = (part for part in statement.walk() if isinstance(part, op.FormatString))
    if isinstance(statement, op.Evaluate):
        words += [piece for label in labels for piece in label.parts if isinstance(piece, str)]
    return any(map(naming.NOT_A_GPU_TIME.search, words))


def _words_in(node: op.Node) -> Iterator[str]:
    """Its names, keywords and strings. Unlike its text, these need no positions."""
    for part in node.walk():
        if isinstance(part, (op.Name, op.Attribute)):
            yield part.name
        elif isinstance(part, op.Argument) and part.keyword:
            yield part.keyword
        elif isinstance(part, op.Constant) and isinstance(part.value, str):
            yield part.value
        elif isinstance(part, op.FormatString):
            yield from (each for each in part.parts if isinstance(each, str))


@placed_action
def read_clock(m: Machine, call: Invocation) -> Value:
    if m.is_declaring:
        return Unknown()
    m.clocks.readings.append(_read(m, call.site))
    return Instant(m.clocks.readings[-1], 1e9 if call.meaning.detail == "ns" else 1)


@action
def differences(m: Machine, call: Invocation) -> Value:
    """NumPy's, between each item of a list and the next."""
    tensors.read_on_host(m, call["items"], call.site.node, if_any=())
    stamps = [e for e in containers.contents(m, call["items"]) if isinstance(e, Instant)]
    laps = [arithmetic(m, last, "-", first, call.site.node) for first, last in pairwise(stamps)]
    return (laps and laps[-1]) or Unknown()


@action
def time_function(m: Machine, call: Invocation) -> Value:
    """`timeit`, which reads the clock round a loop of calls."""
    function = call["function"] if text(call["function"]) is None else _from_a_string(m, call)
    inner = Invocation(call.site)
    return _round_a_loop(m, function, inner, call.get("timer"), is_dropped=call.is_discarded)


def _from_a_string(m: Machine, call: Invocation) -> Value:
    """What is amiss inside one is left out, since no fix could reach it."""
    run = quoted.runner(m, call.get("names"))

    def run_quietly(role: str) -> Value:
        seen = len(m.observations)
        if not run(text(call[role]) or "", call.node_of(role) or call.site.node):
            m.timeline.assume_a_wait(m.path)
        del m.observations[seen:]
        return NONE

    run_quietly("setup")
    return Native(lambda _: run_quietly("function"))


def benchmark_fixture(m: Machine) -> Value:
    """pytest-benchmark's, which is given the function and its arguments."""

    def run(call: Invocation) -> Value:
        function, *rest = call.positional or [Unknown()]
        _round_a_loop(m, function, Invocation(call.site, rest, call.keywords))
        return Unknown()

    def run_pedantically(call: Invocation) -> Value:
        given = call.keywords.get("args") or [*call.positional[1:], None][0]
        rest = containers.contents(m, given) if given else []
        is_open = not call.keywords.keys().isdisjoint(("kwargs", "setup"))
        for function in call.positional[:1]:
            _round_a_loop(m, function, Invocation(call.site, rest, is_open=is_open))
        return Unknown()

    return Native(run, {"pedantic": Native(run_pedantically)})


def _round_a_loop(
    m: Machine,
    function: Value,
    call: Invocation,
    clock: Value | None = None,
    *,
    is_dropped: bool = False,
) -> Value:
    opening = _read(m, call.site)
    m.clocks.readings.append(opening)

    def one_round(_: Value) -> None:
        m.call(function, call.copy())

    loops.iterate(m, Range(Const(0), Unknown(), Const(1)), one_round)
    if clock:
        m.call(clock, Invocation(call.site))
    if clock or m.is_declaring or is_dropped:
        return Unknown()
    return _difference(m, opening, _read(m, call.site), call.site.node, 1)


@action
def make_timer(m: Machine, call: Invocation) -> Value:
    def run(inner: Invocation) -> Value:
        return (
            time_function(m, replace(call, site=inner.site, is_discarded=inner.is_discarded))
            or Unknown()
        )

    timer = Unknown()
    timer.attributes = dict.fromkeys(("timeit", "repeat", "autorange"), Native(run))
    return timer


def _read(m: Machine, site: Site) -> Reading:
    m.renew_effort(site)
    tick, calls = m.timeline.advance(), len(m.timeline.host_calls)
    names = Names(m)
    if site.caller and _only_returns(m, site.node):
        site, names = site.caller, Names(m, m.frame.caller or m.frame)
    progress = m.handed.began, m.is_hurried, m.round_began
    return Reading(site, tick, m.path, m.turn, calls, m.here, names, *progress)


def _only_returns(m: Machine, call: op.Node) -> bool:
    """Whether the running function is just another name for the clock."""
    node = m.frame.function.node if m.frame.function else None
    if not isinstance(node, op.FunctionDef):
        return isinstance(node, op.Lambda) and node.result is call
    body = [
        each
        for each in node.body
        if not (isinstance(each, op.Evaluate) and isinstance(each.value, op.Constant))
    ]
    if len(body) != 1 or not isinstance(body[0], op.Return):
        return False
    return not any(isinstance(part, op.Binary) and part.operator == "-" for part in body[0].walk())


def _difference(
    m: Machine, opening: Reading, closing: Reading, node: op.Node, scale: float | None
) -> Value:
    when = m.path & opening.when & closing.when
    if (
        opening.tick >= closing.tick
        or not when
        or LIMITS.intervals.is_passed(len(m.clocks.intervals))
    ):
        return Unknown()
    seen = ClockInterval(closing.site, opening.site, node, is_measurement=not _is_never_used(node))
    m.observe(seen)
    m.clocks.intervals.append(Interval(opening, closing, when, seen))
    is_of_a_gpu = _times_a_gpu(m, opening.tick, closing.tick)
    m.clocks.has_spans |= is_of_a_gpu
    span = Elapsed(m.site(node) if is_of_a_gpu else None, [seen], scale)
    span.holds_a_loop = m.timeline.latest_loop > opening.tick
    return span


def _times_a_gpu(m: Machine, start: int, end: int) -> bool:
    log = m.timeline
    is_awaited = any(start < tick < end for tick, _ in log.device_waits)
    return is_awaited or any(devices.is_gpu(e.device) for e in between(log.heavy_work, start, end))


def _excuse(span: Elapsed) -> None:
    for seen in span.intervals:
        seen.is_measurement = False


def _is_no_limit(value: Value) -> bool:
    is_infinite = isinstance(value, Const) and value.value in ("inf", math.inf)
    is_endless = is_infinite or getattr(value, "label", "") == "inf"
    return isinstance(value, Elapsed) or integer(value) == 0 or is_endless

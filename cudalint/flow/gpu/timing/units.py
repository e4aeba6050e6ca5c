"""The units of times: events give milliseconds, and the host's clocks give seconds."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu.observations.of_clocks import WrongUnit
from cudalint.flow.gpu.state.times import Duration, Elapsed, Rate, Time, TimeSpan
from cudalint.flow.gpu.timing import scaling
from cudalint.flow.language import containers, scopes, sequences
from cudalint.flow.state.values import Unknown, Value, any_of, is_none, text
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation


def of_a_benchmark(m: Machine, call: Invocation) -> Value:
    """What it gives, if its table names the unit: a time, or one for each quantile."""
    scale = naming.UNITS.get(str(call.meaning.detail))
    if scale is None or call.is_open:
        return Unknown()
    m.clocks.has_spans = True
    if is_none(call["quantiles"]):
        return Unknown() if text(call["summary"]) == "all" else Duration(call.site, [], scale)
    times = [Duration(call.site, [], scale) for _ in containers.contents(m, call["quantiles"])]
    return sequences.make(m, [*times]) if times[1:] else Unknown()


def are_at_hand(m: Machine) -> bool:
    return m.clocks.has_spans


def notice_meeting(m: Machine, values: list[Value], node: op.Node) -> None:
    if seen := _mixed(m, values, node):
        m.observe(seen)


def notice_added(m: Machine, holder: Value, value: Value, node: op.Node) -> None:
    """To a list, on whichever path."""
    times = [each for each in m.possible(value) if isinstance(each, Time)]
    if times:
        held = m.clocks.lists[holder] = LIMITS.terms.last([*m.clocks.lists.get(holder, ()), *times])
        if seen := _mixed(m, held, node):
            m.observe(seen)
            held.clear()


def notice_label(m: Machine, value: Value, unit: re.Match[str] | None, node: op.Node) -> None:
    if unit and (seen := _mislabelled(m, m.possible(value), unit, node)):
        m.observe(seen)


def notice_statement(m: Machine, statement: op.Statement) -> None:
    """A variable is judged by what it holds in the end, since a later line may scale it."""
    targets = [statement.target] if isinstance(statement, op.Update) else []
    targets += statement.targets[:1] if isinstance(statement, op.Assign) else []
    name = op.dotted_name(targets[0]) if targets else ""
    held = m.frame.result if isinstance(statement, op.Return) else None
    held = scopes.peek(m, targets[0]) if name else held
    node = getattr(statement, "value", None)
    if held is None or node is None:
        return
    called = name.rpartition(".")[2] or getattr(m.frame.function, "name", "")
    unit, key = naming.UNIT_IN_A_NAME.search(called), (m.frame.scope, name)
    seen = _mixed(m, any_of(held), node)
    # What a benchmark's result is called is often an old name, and only what is shown counts.
    if unit and not seen and not any(map(_is_from_a_benchmark, m.possible(held))):
        seen = _mislabelled(m, m.possible(held), unit, node)
    earlier = m.clocks.figures.pop(key, None)
    if seen and not isinstance(statement, op.Update):
        m.clocks.figures[key] = seen
    elif seen:
        m.clocks.figures[key] = earlier or seen


def conclude(m: Machine) -> None:
    """A wrong figure is passed from variable to variable, and is one fault, at the first."""
    first = {each.read.node: each for each in reversed(m.clocks.figures.values())}
    told = {(read, bool(each.label)) for read, each in first.items()}
    m.observations = [
        each
        for each in m.observations
        if not (isinstance(each, WrongUnit) and (each.read.node, bool(each.label)) in told)
    ]
    for seen in first.values():
        m.observe(seen)


def _is_from_a_benchmark(value: Value) -> bool:
    return isinstance(value, Duration) and not value.reads


def _mixed(m: Machine, values: list[Value], node: op.Node) -> WrongUnit | None:
    times = [each for each in values if isinstance(each, Time)]
    on_the_host = [each.scale for each in times if not isinstance(each, Duration)]
    for each in times:
        if isinstance(each, Duration) and each.scale and each.source:
            if any(other and _is_a_slip(each.scale / other) for other in on_the_host):
                return WrongUnit(m.site(node), each.source)
    return None


def _mislabelled(
    m: Machine, options: list[Value], label: re.Match[str], node: op.Node
) -> WrongUnit | None:
    """On every path."""
    verdicts = [_slip_of(m, each, label, node) for each in options if not is_none(each)]
    excesses = {each and each.excess for each in verdicts}
    return verdicts[0] if len(excesses) == 1 else None


def _slip_of(m: Machine, figure: Value, label: re.Match[str], node: op.Node) -> WrongUnit | None:
    """One that is too small may be a round's of a thousand, and one too large a thousand's."""
    time: TimeSpan
    unit = label[1]
    if isinstance(figure, Rate) and unit not in naming.UNITS:
        time, excess, too_long = figure.time, figure.factor, 1 / figure.factor
    elif isinstance(figure, TimeSpan) and figure.scale and unit in naming.UNITS:
        time, excess = figure, figure.scale / naming.UNITS[unit]
        too_long = excess
    else:
        return None
    loops = time.holds_a_loop + (time.is_a_sum and m.timeline.latest_loop > 0)
    may_be_a_share = time is figure and time.is_a_fraction and naming.FOR_EACH.search(label.string)
    is_too_short = _is_a_slip(1 / too_long) and loops <= time.is_an_average and not may_be_a_share
    if time.source and (is_too_short or (_is_a_slip(too_long) and not time.is_a_multiple)):
        is_by_the_host = isinstance(time, Elapsed)
        return WrongUnit(m.site(node), time.source, unit, excess, is_by_the_host)
    return None


def _is_a_slip(ratio: float) -> bool:
    return any(math.isclose(ratio, each) for each in scaling.SLIPS)

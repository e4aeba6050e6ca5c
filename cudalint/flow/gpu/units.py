"""The units of times: events give milliseconds, and the host's clocks give seconds."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu.state.observations import WrongUnit
from cudalint.flow.gpu.state.values import Duration, Elapsed, Rate, Time, TimeSpan
from cudalint.flow.language import containers, scopes, sequences
from cudalint.flow.state.values import Const, Unknown, Value, any_of, integer, is_none, key_of, text
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation

_SLIPS = (1e3, 1e6)
"""Any other ratio may be a count of repeats."""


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


def scale_of(left: Value, symbol: str, right: Value) -> float | None:
    if isinstance(right, Time) and symbol in ("+", "-", "*") and not isinstance(left, Time):
        left, right = right, left
    if not isinstance(left, Time) or left.scale is None:
        return None
    if isinstance(right, Time):
        return left.scale if symbol in ("+", "-") and right.scale == left.scale else None
    number = right.value if isinstance(right, Const) else None
    if not isinstance(number, (int, float)) or not 0 <= number < 1e18:
        return None
    if symbol in ("+", "-"):
        return left.scale
    if not number:
        return None
    return {"*": left.scale * number, "/": left.scale / number}.get(symbol)


def calculated(m: Machine, left: Value, symbol: str, right: Value, node: op.Node) -> TimeSpan:
    """One of the two is a span."""
    result = _combined([left, right], may_add=symbol == "+")
    assert result is not None
    if symbol == "/" and isinstance(left, TimeSpan) and _is_a_count(m, right):
        result.is_an_average = True
    else:
        result.scale = scale_of(left, symbol, right)
    result.is_a_fraction |= symbol == "/"
    sides = (getattr(node, name, None) for name in ("left", "right", "value"))
    result.is_a_multiple |= symbol == "*" and not any(isinstance(e, op.Constant) for e in sides)
    return result


def _is_a_count(m: Machine, divisor: Value) -> bool:
    """A thousand rounds may be meant as a change of unit too."""
    is_of_rounds = key_of(divisor) in m.timeline.counts_of_rounds
    return getattr(divisor, "is_count", False) or (is_of_rounds and integer(divisor) not in _SLIPS)


def rate_of(count: Value, time: Value, division: op.Node) -> Rate | None:
    """A number that holds a power of a thousand may be a count, or may mend the unit."""
    if not (isinstance(time, Duration) and time.scale):
        return None
    spelled = getattr(division, "left", division).walk()
    numbers = [each.value for each in spelled if isinstance(each, op.Constant)]
    numbers += [count.value] if isinstance(count, Const) else []
    factors = [each for each in numbers if isinstance(each, (int, float)) and each not in (0, 1)]
    may_scale = any(each < 1 or not each % 1000 for each in factors)
    is_a_count = type(count) in (Const, Unknown) and not may_scale
    return Rate(time, 1 / time.scale) if is_a_count else None


def of_an_array(m: Machine, array: Value, function: str) -> TimeSpan | None:
    """What NumPy, or the array's own method, makes of the times that have been put in it."""
    stored = getattr(array, "items", None) if type(array) is Unknown else None
    items = [*map(m.narrow, stored.values())] if stored else containers.contents(m, array)
    return summed_up(items, may_add=function == "sum")


def summed_up(items: list[Value], *, may_add: bool = False) -> TimeSpan | None:
    result = _combined(items, may_add=may_add)
    if result:
        result.is_of_a_list = True
    return result


def _combined(values: list[Value], *, may_add: bool = False) -> TimeSpan | None:
    """A sum, an extreme or an average of times has their unit."""
    by_events = [each for each in values if isinstance(each, Duration)]
    on_the_host = [each for each in values if isinstance(each, Elapsed)]
    if not (spans := by_events or on_the_host):
        return None
    scale = spans[0].scale if all(each.scale == spans[0].scale for each in spans) else None
    source = next(filter(None, (each.source for each in spans)), None)
    reads = LIMITS.terms.last([*dict.fromkeys(read for each in by_events for read in each.reads)])
    laps = [*dict.fromkeys(lap for each in on_the_host for lap in each.intervals)]
    result = Duration(source, reads, scale) if by_events else Elapsed(source, laps, scale)
    result.holds_a_loop = any(each.holds_a_loop for each in spans)
    result.is_a_sum = may_add or any(each.is_a_sum for each in spans)
    result.is_an_average = all(each.is_an_average for each in spans)
    result.is_a_fraction = any(each.is_a_fraction for each in spans)
    result.is_of_a_list = any(each.is_of_a_list for each in spans)
    result.is_a_multiple = any(each.is_a_multiple for each in spans)
    return result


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
    may_be_a_share = time.is_a_fraction and naming.FOR_EACH.search(label.string)
    is_too_short = _is_a_slip(1 / too_long) and loops <= time.is_an_average and not may_be_a_share
    if time.source and (is_too_short or (_is_a_slip(too_long) and not time.is_a_multiple)):
        is_by_the_host = isinstance(time, Elapsed)
        return WrongUnit(m.site(node), time.source, unit, excess, is_by_the_host)
    return None


def _is_a_slip(ratio: float) -> bool:
    return any(math.isclose(ratio, each) for each in _SLIPS)

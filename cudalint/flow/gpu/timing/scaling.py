"""Arithmetic on times: what a sum, an average or a multiple of them comes to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu.state.times import Duration, Elapsed, Rate, Time, TimeSpan
from cudalint.flow.language import containers
from cudalint.flow.state.values import Const, Unknown, Value, key_of
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


SLIPS = (1e3, 1e6)
"""The ratios of two units. Any other may be a count of repeats."""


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
    is_of_rounds = is_of_rounds and getattr(divisor, "value", None) not in SLIPS
    return getattr(divisor, "is_count", False) or is_of_rounds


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

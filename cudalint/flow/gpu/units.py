"""The units of times: events give milliseconds, and the host's clocks give seconds."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from cudalint.flow.gpu.state.observations import WrongUnit
from cudalint.flow.gpu.state.values import Duration, Time
from cudalint.flow.state.values import Const, Value, any_of
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[a-z]")
_SLIPS = (1e3, 1e6)
"""Any other ratio may be a count of repeats."""


def scale_of(left: Value, symbol: str, right: Value) -> float | None:
    if isinstance(right, Time) and symbol in ("+", "*") and not isinstance(left, Time):
        left, right = right, left
    if not isinstance(left, Time) or left.scale is None:
        return None
    if isinstance(right, Time):
        return left.scale if symbol in ("+", "-") and right.scale == left.scale else None
    if symbol == "/" and isinstance(left, Duration) and getattr(right, "is_count", False):
        return left.scale
    number = right.value if isinstance(right, Const) else None
    if not isinstance(number, (int, float)) or not 0 <= number < 1e18:
        return None
    if not number:
        return left.scale if symbol in ("+", "-") else None
    return {"*": left.scale * number, "/": left.scale / number}.get(symbol)


def combined(values: list[Value]) -> Duration | None:
    """A sum, an extreme or an average of times from events has their unit."""
    times = [each for each in values if isinstance(each, Duration)]
    if not times:
        return None
    scale = times[0].scale if all(each.scale == times[0].scale for each in times) else None
    return Duration([read for each in times for read in each.reads], scale)


def notice_meeting(m: Machine, values: list[Value], node: op.Node) -> None:
    if seen := _mixed(m, values, node):
        m.observe(seen)


def notice_printed(m: Machine, value: Value, node: op.Node) -> None:
    """A field of a format, which the text after it may give a unit."""
    unit = naming.UNIT_AFTER_A_FIGURE.match(_text_after(node))
    is_a_field = isinstance(node.parent, op.Field)
    given = node.arguments if isinstance(node, op.Call) and not is_a_field else []
    figure = given[0].value if given else node
    if unit and (seen := _mislabelled(m, m.possible(value), unit[1], figure)):
        m.observe(seen)


def _text_after(node: op.Node) -> str:
    field, text = node.parent, node.parent and node.parent.parent
    if isinstance(field, op.Field) and isinstance(text, op.FormatString):
        following = [*text.parts, ""][text.parts.index(field) + 1]
        return following if isinstance(following, str) else ""
    filled = node.left if isinstance(node, op.Binary) else None
    filled = getattr(node.callee, "owner", None) if isinstance(node, op.Call) else filled
    template = filled.value if isinstance(filled, op.Constant) else None
    parts = _PLACEHOLDER.split(template) if isinstance(template, str) else []
    return parts[1] if len(parts) == 2 else ""


def notice_statement(m: Machine, statement: op.Statement) -> None:
    """A variable is judged by what it holds in the end, since a later line may scale it."""
    targets = [statement.target] if isinstance(statement, op.Update) else []
    targets += statement.targets[:1] if isinstance(statement, op.Assign) else []
    name = next((each.name for each in targets if isinstance(each, op.Name)), "")
    held = m.frame.result if isinstance(statement, op.Return) else None
    held = m.frame.scope.variables.get(name) if name else held
    node = getattr(statement, "value", None)
    if held is None or node is None:
        return
    unit, key = naming.UNIT_IN_A_NAME.search(name), (m.frame.scope, name)
    seen = _mixed(m, any_of(held), node)
    seen = seen or (_mislabelled(m, m.possible(held), unit[1], node) if unit else None)
    earlier = m.clocks.figures.pop(key, None)
    if seen and not isinstance(statement, op.Update):
        m.clocks.figures[key] = seen
    elif seen:
        m.clocks.figures[key] = earlier or seen


def conclude(m: Machine) -> None:
    """A mixture is passed from variable to variable, and is one fault."""
    figures = reversed(m.clocks.figures.values())
    for seen in {(each.label and each) or each.read.node: each for each in figures}.values():
        m.observe(seen)


def _mixed(m: Machine, values: list[Value], node: op.Node) -> WrongUnit | None:
    times = [each for each in values if isinstance(each, Time)]
    on_the_host = [each.scale for each in times if not isinstance(each, Duration)]
    for each in times:
        if isinstance(each, Duration) and each.scale and each.reads:
            if any(other and _is_a_slip(each.scale / other) for other in on_the_host):
                return WrongUnit(m.site(node), each.reads[0].site)
    return None


def _mislabelled(m: Machine, options: list[Value], unit: str, node: op.Node) -> WrongUnit | None:
    """A figure that is too small may be that of one round in a thousand."""
    time = options[0] if len(options) == 1 else None
    if not isinstance(time, Duration) or not time.scale or not time.reads:
        return None
    excess = time.scale / naming.UNITS[unit.lower()]
    if _is_a_slip(excess) or (_is_a_slip(1 / excess) and not m.timeline.long_loops):
        return WrongUnit(m.site(node), time.reads[0].site, unit, excess)
    return None


def _is_a_slip(ratio: float) -> bool:
    return any(math.isclose(ratio, each) for each in _SLIPS)

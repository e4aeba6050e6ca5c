"""The words beside a figure that may give it a unit: in a format, a `print`, or as its key."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import count, pairwise
from string import Formatter
from typing import TYPE_CHECKING

from cudalint.flow.gpu.timing import clocks, units
from cudalint.flow.state.values import Const, Unknown, Value, text
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation

_IN_TURN = re.compile(r"\{(?::[^{}]*)?\}|%[-+\d.]*[a-z]")
"""The placeholders that take their values in order."""


def notice_shown(m: Machine, values: list[Value], node: op.Node) -> None:
    """Pieces of text and figures, or else a template and what fills it."""
    words = _IN_TURN.split((text(values[0]) or "") if values else "")
    if len(words) == len(values) > 1 and not isinstance(node, op.FormatString):
        values, beside = values[1:], list(pairwise(words))
    else:
        words = ["", *(text(each) or "" for each in values), ""]
        beside = list(zip(words, words[2:], strict=False))
    _notice(m, values, beside, _operands(node)[-len(values) :])


def notice_formatted(m: Machine, template: Value, call: Invocation) -> None:
    """By `str.format`, whose fields take their values in turn, by number or by name."""
    given = {str(place): each for place, each in enumerate(call.positional)} | call.keywords
    arguments = enumerate(getattr(call.site.node, "arguments", ()))
    spelled = {each.keyword or str(place): each.value for place, each in arguments if not each.star}
    words, names, in_turn = [""], [], map(str, count())
    with suppress(ValueError):  # It will raise, too.
        for literal, name, _, _ in Formatter().parse(text(template) or ""):
            words[-1] += literal
            if name is not None:
                names.append(name or next(in_turn))
                words.append("")
    values = [given.get(each) or Unknown() for each in names]
    nodes = [spelled.get(each, call.site.node) for each in names]
    _notice(m, values, list(pairwise(words)), nodes)


def _notice(
    m: Machine, values: list[Value], beside: list[tuple[str, str]], nodes: list[op.Node]
) -> None:
    clocks.notice_named(m, values, [before for before, _ in beside])
    if units.are_at_hand(m):
        _notice_units(m, values, beside, nodes)


def _notice_units(
    m: Machine, values: list[Value], beside: list[tuple[str, str]], nodes: list[op.Node]
) -> None:
    figures = [words for value, words in zip(values, beside, strict=True) if text(value) is None]
    if any(naming.A_THOUSAND.search(each) for words in figures for each in words):
        return
    has_headings = any(naming.UNIT_AS_A_HEADING.search(before) for before, _ in figures[:2])
    if has_headings and figures[1:] and not naming.UNIT_AFTER_A_FIGURE.match(figures[-1][1]):
        return  # Each unit stands before its figure.
    if len(nodes) == len(values) and not any(isinstance(each, op.Starred) for each in nodes):
        has_had_one = False  # A rate's name straight after a figure is that one's.
        for value, (before, after), figure in zip(values, beside, nodes, strict=True):
            unit = naming.UNIT_AFTER_A_FIGURE.match(after)
            unit = unit or naming.UNIT_BEFORE_A_FIGURE.search(before)
            if not (unit or (has_had_one and naming.UNIT_AFTER_A_FIGURE.match(before))):
                unit = naming.RATE_BEFORE_A_FIGURE.search(before)
            units.notice_label(m, value, unit, figure)
            has_had_one = has_had_one or text(value) is None


def notice_entry(m: Machine, key: Value, value: Value, node: op.Node) -> None:
    name = text(key) or ""
    unit = naming.UNIT_IN_A_NAME.search(name) or naming.UNIT_BEFORE_A_FIGURE.search(name)
    units.notice_label(m, value, unit, node)


def notice_arguments(m: Machine, call: Invocation) -> None:
    """By their keywords or, as in `add_scalar("step_ms", time)`, by the name that comes first."""
    for figure in filter(None, call.nodes[1:2]):
        notice_entry(m, call.positional[0], call.positional[1], figure)
    for argument in getattr(call.site.node, "arguments", ()):
        if value := call.keywords.get(argument.keyword):
            notice_entry(m, Const(argument.keyword), value, argument.value)


def _operands(node: op.Node) -> list[op.Node]:
    if isinstance(node, op.FormatString):
        return [each.value if isinstance(each, op.Field) else node for each in node.parts]
    if isinstance(node, op.Binary):
        return [*node.right.items] if isinstance(node.right, op.Display) else [node.right]
    arguments = node.arguments if isinstance(node, op.Call) else []
    return [] if any(e.star for e in arguments) else [e.value for e in arguments if not e.keyword]

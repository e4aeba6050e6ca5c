"""Loops that rank 0 leaves alone, so that the others go on to a collective which it never makes."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

from cudalint.flow.gpu.jobs import rank_guards, ranks
from cudalint.flow.gpu.observations.of_ranks import LoneBreak, LoneStop
from cudalint.flow.gpu.state.machine import Break
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import Choice, Function, Item, Mapping, Sequence, Unknown, Value
from cudalint.libraries import frameworks, packages
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site


def notice_call(m: Machine, callee: Value, call: Invocation) -> None:
    if (when := m.path & m.group.has_replicas) and _runs_backward(callee):
        m.group.steps_together.append((when & ranks.is_a_job(m), call.site))
    if type(callee) is Unknown and not packages.is_standard(callee.dotted):
        for box in call.positional[:1] if callee.dotted or call.is_discarded else ():
            _forget_verdicts(box)


def _runs_backward(callee: Value) -> bool:
    if isinstance(callee, Function) and callee.piece:
        return table.BACKWARD in callee.piece.attributes.split()
    return getattr(callee, "label", "") == table.BACKWARD


def _forget_verdicts(box: Value) -> None:
    """Code out of sight may fill it with what another rank has decided."""

    def shared(value: Value) -> Value:
        options = value.options if isinstance(value, Choice) else ()
        is_a_verdict = any(getattr(each, "value", None) is False for _, each in options)
        return Unknown() if is_a_verdict else value

    if isinstance(box, Sequence):
        box.items = [Item(each.when, shared(each.value)) for each in box.items]
    elif isinstance(box, Mapping):
        box.entries = {slot: (key, shared(value)) for slot, (key, value) in box.entries.items()}


def notice_jump(m: Machine, statement: op.Jump | op.Return) -> None:
    loop = statement.parent if getattr(statement, "kind", "break") == "break" else None
    while loop and not isinstance(loop, (op.For, op.While, op.FunctionDef)):
        loop = loop.parent
    if not isinstance(loop, (op.For, op.While)) or not m.group.has_every_rank:
        return
    when = m.path & ranks.is_a_job(m)
    for is_first in ranks.tests_for_the_first_rank(m) if when else ():
        if when.implies(is_first) or when.implies(~is_first):
            m.group.breaks.append(Break(m.site(statement), loop, when, is_first))
            return


def notice_flag(m: Machine, statement: op.Assign) -> None:
    """Any other use of the flag in its file may be what tells the other ranks."""
    target = statement.targets[0]
    if not (isinstance(target, op.Attribute) and target.name in frameworks.STOPS_THE_JOB):
        return
    when = m.path & ranks.is_a_job(m)
    is_alone = any(map(when.implies, ranks.tests_for_the_first_rank(m)))
    if when and is_alone and m.group.has_every_rank and type(m.evaluate(target.owner)) is Unknown:
        code = (node for each in piece_of(statement).file.code() for node in m.sight.nodes(each))
        uses = [each for each in code if getattr(each, "name", "") == target.name]
        if all(_is_set_by_the_first_rank(m, each) for each in uses):
            m.observe(LoneStop(m.site(target)))


def _is_set_by_the_first_rank(m: Machine, flag: op.Node) -> bool:
    setter = flag.parent
    is_set = isinstance(setter, op.Assign) and getattr(setter.value, "value", None) is True
    return is_set and rank_guards.is_for_some_ranks(m, flag)


def conclude(m: Machine) -> None:
    """Not if the others have a way out of their own, or rank 0 may tell them on its way."""
    left_by_others = {e.loop for e in m.group.breaks if not e.when.implies(e.is_first)}
    for site, loop, when, is_first in m.group.breaks:
        inside = [each for each in m.group.steps_together if _is_in(each[1], loop, site.caller)]
        decision = _outermost_test(site.node, loop)
        on_its_way = (paths for paths, place in inside if _is_in(place, decision, site.caller))
        may_tell = any(paths.implies(is_first) for paths in on_its_way)
        if may_tell or loop in left_by_others or _may_be_the_last_round(site.node, loop):
            continue
        others = when.given(is_first) & ~is_first
        missed = [place for paths, place in inside if paths.meets(others)]
        later = (each for each in missed if each.as_seen_in(site.caller).line > site.line)
        if place := next(later, None) or next(iter(missed), None):
            m.observe(LoneBreak(site, place, root=m.root))


def _outermost_test(jump: op.Node, loop: op.Node) -> op.Node:
    """Or the whole loop, if the jump is under just one, whose verdict was reached elsewhere."""
    inside = takewhile(lambda each: each is not loop, op.around(jump))
    tests = [each for each in inside if isinstance(each, op.If)]
    return tests[-1] if tests[1:] else loop


def _may_be_the_last_round(jump: op.Node, loop: op.Node) -> bool:
    """A test round it compares the loop's variable with what the loop runs to."""
    if not isinstance(loop, op.For):
        return False
    index, ends = _variables(loop.target), _variables(loop.iterable)
    for around in takewhile(lambda each: each is not loop, op.around(jump)):
        parts = around.test.walk() if isinstance(around, op.If) else ()
        compared = (_variables(each) for each in parts if isinstance(each, op.Compare))
        if any(names & index and names & ends for names in compared):
            return True
    return False


def _variables(node: op.Node) -> set[str]:
    named = (each for each in node.walk() if isinstance(each, (op.Name, op.Attribute)))
    return {op.dotted_name(each) for each in named if not isinstance(each.parent, op.Attribute)}


def _is_in(site: Site, block: op.Node, call: Site | None) -> bool:
    node = site.as_seen_in(call).node
    return node is block or block in op.around(node)

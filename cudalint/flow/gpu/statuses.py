"""Calls that return an error code in place of raising, and whether anything looks at it."""

from __future__ import annotations

from itertools import dropwhile
from typing import TYPE_CHECKING

from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.gpu.state.observations import DroppedStatus
from cudalint.flow.language import sequences
from cudalint.flow.language.invocation import Invocation, action, perform
from cudalint.flow.state.values import Const, Unknown, Value
from cudalint.index.units import walk
from cudalint.libraries import naming
from cudalint.libraries.meaning import Meaning
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.modules import Module
    from cudalint.flow.state.sites import Site


@action
def return_status(m: Machine, call: Invocation) -> Value:
    """The detail is what else the call means, if anything. Its result then follows the status."""
    if call.is_written and (call.is_discarded or _is_dropped(call.site)):
        is_best_effort = call.library.returns_status and (
            _cleans_up(m, call) or _has_its_result_tested(call.site.node)
        )
        m.observe(
            DroppedStatus(call.site, call.library, Names(m), call.is_discarded, is_best_effort)
        )
    if naming.ACQUIRES.search(call.name):
        m.acquirers.add(call.site.node.origin.piece)
    inner = call.meaning.detail
    if not isinstance(inner, Meaning):
        m.timeline.doubt(m.path)
        return Unknown()
    if inner.detail == "if tested" and not _may_be_tested(call.site.node):
        return sequences.make(m, [Unknown()])
    result = perform(m, call.library, inner, call)
    return sequences.make(m, [Unknown()] if isinstance(result, Const) else [Unknown(), result])


def _cleans_up(m: Machine, call: Invocation) -> bool:
    """There, raising would hide an earlier error, or leave the rest unreleased."""
    releases, node = naming.RELEASES.search(call.name), call.site.node
    if any(isinstance(each, op.Raise) for each in _following(op.statement_of(node))):
        return True
    while parent := node.parent:
        is_final = isinstance(parent, op.Try) and node in parent.final
        if isinstance(parent, op.Handler) or (releases and is_final):
            return True
        if isinstance(parent, op.FunctionDef):
            return bool(releases) and node.origin.piece not in m.acquirers
        node = parent
    return False


def _is_dropped(site: Site) -> bool:
    """Where only the result is wanted. A lone target says that the status is not overlooked."""
    parent = site.node.parent
    if isinstance(parent, op.Subscript):
        index = parent.index
        return isinstance(index, op.Constant) and isinstance(index.value, int) and index.value > 0
    if not isinstance(parent, op.Assign) or len(parent.targets) != 1:
        return False
    target = parent.targets[0]
    name = (
        op.dotted_name(target.items[0]) if isinstance(target, op.Display) and target.items else ""
    )
    return name.isidentifier() and not _is_ever_read(site.module, parent, name)


def _following(statement: op.Node) -> op.Block:
    blocks = [getattr(statement.parent, part, []) for part in ("body", "otherwise", "final")]
    block: op.Block = next((each for each in blocks if statement in each), [])
    return list(dropwhile(lambda each: each is not statement, block))[1:]


def _has_its_result_tested(call: op.Node) -> bool:
    """At once, as when a null handle is taken for failure."""
    statement = call.parent.parent if isinstance(call.parent, op.Subscript) else call.parent
    if not isinstance(statement, op.Assign):
        return False
    tests = [
        each.test for each in _following(statement)[:1] if isinstance(each, (op.If, op.Assert))
    ]
    return any(op.names_in(test) & op.names_in(statement.targets[0]) for test in tests)


def _may_be_tested(call: op.Node) -> bool:
    """A poll is as good as a wait only if something depends on its answer."""
    statement = op.statement_of(call)
    is_plain = call.parent is statement and isinstance(statement, (op.Assign, op.Evaluate))
    if not is_plain or isinstance(statement.parent, (op.While, op.For, op.If, op.Try, op.With)):
        return True
    return not all(isinstance(each, op.Evaluate) for each in _following(statement))


def _is_overwritten(statement: op.Node, name: str) -> bool:
    """By one of the plain statements that follow it, before any of them reads it."""
    for later in _following(statement):
        if not isinstance(later, (op.Assign, op.Evaluate)) or not later.value:
            return False
        if name in op.names_in(later):
            targets = later.targets if isinstance(later, op.Assign) else []
            is_bound = all(isinstance(each, (op.Name, op.Display)) for each in targets)
            return is_bound and name not in op.names_in(later.value)
    return False


def _is_ever_read(module: Module, statement: op.Node, name: str) -> bool:
    if _is_overwritten(statement, name):
        return False
    scope: op.Node | None = statement
    while scope and not isinstance(scope, op.FunctionDef):
        scope = scope.parent
    if scope is None:
        return any(name in each.references for each in walk(module.index.pieces))
    nodes = list(scope.walk())
    assignments = (node for node in nodes if isinstance(node, op.Assign))
    targets = [target for assignment in assignments for target in assignment.targets]
    stores = {*targets, *(i for t in targets if isinstance(t, op.Display) for i in t.items)}
    return any(
        (isinstance(node, op.Name) and node.name == name and node not in stores)
        or (isinstance(node, op.Declare) and name in node.names)
        for node in nodes
    )

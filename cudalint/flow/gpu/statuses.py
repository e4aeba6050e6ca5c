"""Calls that return an error code in place of raising, and whether anything looks at it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.of_calls import DroppedStatus
from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.language import sequences
from cudalint.flow.language.invocation import Invocation, action, perform
from cudalint.flow.state.values import Const, Unknown, Value
from cudalint.index.units import walk
from cudalint.libraries import naming
from cudalint.libraries.meaning import Meaning
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site


_SHOWS_IN_THE_NEXT_USE = ("make_event", "record", "poll_event")
"""If these fail, so does the next call on the event, whose status may take their place."""


@action
def return_status(m: Machine, call: Invocation) -> Value:
    """The detail is what else the call means, if anything. Its result then follows the status."""
    inner = call.meaning.detail
    is_told_again = isinstance(inner, Meaning) and inner.action in _SHOWS_IN_THE_NEXT_USE
    if call.is_written and (call.is_discarded or _is_dropped(call.site, is_told_again)):
        is_best_effort = call.library.returns_status and (
            _cleans_up(m, call) or _has_its_result_tested(call.site)
        )
        m.observe(
            DroppedStatus(call.site, call.library, Names(m), call.is_discarded, is_best_effort)
        )
    if naming.ACQUIRES.search(call.name):
        m.acquirers.add(call.site.node.origin.piece)
    if not isinstance(inner, Meaning):
        m.timeline.doubt(m.path)
        return Unknown()
    if inner.detail == "if tested" and not _may_be_tested(call.site):
        return sequences.make(m, [Unknown()])
    result = perform(m, call.library, inner, call)
    return sequences.make(m, [Unknown()] if isinstance(result, Const) else [Unknown(), result])


def _cleans_up(m: Machine, call: Invocation) -> bool:
    """There, raising would hide an earlier error, or leave the rest unreleased."""
    releases, node = naming.RELEASES.search(call.name), call.site.node
    if any(isinstance(each, op.Raise) for each in _following(call.site, op.statement_of(node))):
        return True
    while parent := node.parent:
        is_final = isinstance(parent, op.Try) and node in parent.final
        if isinstance(parent, op.Handler) or (releases and is_final):
            return True
        if isinstance(parent, op.FunctionDef):
            return bool(releases) and node.origin.piece not in m.acquirers
        node = parent
    return False


def _is_dropped(site: Site, may_be_overwritten: bool) -> bool:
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
    if not name.isidentifier():
        return False
    is_lost = not may_be_overwritten and _is_overwritten(site, parent, name)
    return is_lost or not _is_ever_read(site, parent, name)


def _following(site: Site, statement: op.Node) -> Iterator[op.Statement]:
    blocks = [getattr(statement.parent, part, []) for part in ("body", "otherwise", "final")]
    block: Iterable[op.Statement] = next((each for each in blocks if statement in each), [])
    if statement.parent is None:  # The top of a module is lowered piece by piece.
        first, module = statement.origin.piece.first, site.module
        pieces = (e for e in module.index.pieces if e.first >= first and e.kind == "statement")
        block = (each for piece in pieces for each in module.program.lower(piece))
    return islice(dropwhile(lambda each: each is not statement, block), 1, None)


def _has_its_result_tested(site: Site) -> bool:
    """At once, as when a null handle is taken for failure."""
    call = site.node
    statement = call.parent.parent if isinstance(call.parent, op.Subscript) else call.parent
    if not isinstance(statement, op.Assign):
        return False
    following = islice(_following(site, statement), 1)
    tests = [each.test for each in following if isinstance(each, (op.If, op.Assert))]
    return any(op.names_in(test) & op.names_in(statement.targets[0]) for test in tests)


def _may_be_tested(site: Site) -> bool:
    """A poll is as good as a wait only if something depends on its answer."""
    statement = op.statement_of(site.node)
    if site.node.parent is not statement or not isinstance(statement, (op.Assign, op.Evaluate)):
        return True
    answers = {name for each in getattr(statement, "targets", ()) for name in op.names_in(each)}
    inner: op.Node | None = statement
    while inner and not isinstance(inner, op.FunctionDef):
        around = [inner] if isinstance(inner, (op.While, op.For)) else []
        later = (e for e in (*around, *_following(site, inner)) if not isinstance(e, op.Evaluate))
        if any(answers & op.names_in(each) for each in later):
            return True
        inner = inner.parent
    return False


def _is_overwritten(site: Site, statement: op.Node, name: str) -> bool:
    """By one of the plain statements that follow it, before any of them reads it."""
    for later in _following(site, statement):
        if not isinstance(later, (op.Assign, op.Evaluate)) or not later.value:
            return False
        if name in op.names_in(later):
            targets = later.targets if isinstance(later, op.Assign) else []
            is_bound = all(isinstance(each, (op.Name, op.Display)) for each in targets)
            return is_bound and name not in op.names_in(later.value)
    return False


def _is_ever_read(site: Site, statement: op.Node, name: str) -> bool:
    scope = op.scope_of(statement)
    if not isinstance(scope, op.FunctionDef):
        return any(name in each.references for each in walk(site.module.index.pieces))
    nodes = list(scope.walk())
    assignments = (node for node in nodes if isinstance(node, op.Assign))
    targets = [target for assignment in assignments for target in assignment.targets]
    stores = {*targets, *(i for t in targets if isinstance(t, op.Display) for i in t.items)}
    return any(
        (isinstance(node, op.Name) and node.name == name and node not in stores)
        or (isinstance(node, op.Declare) and name in node.names)
        for node in nodes
    )

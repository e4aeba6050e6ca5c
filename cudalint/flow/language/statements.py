"""Executes statements."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from cudalint.core.limits import LIMITS
from cudalint.flow.language import (
    calls,
    containers,
    contexts,
    definitions,
    exceptions,
    expressions,
    loops,
    objects,
    operators,
    predicates,
    scopes,
    special,
)
from cudalint.flow.state import reach
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.paths import ALWAYS_KEPT_WAYS
from cudalint.flow.state.values import NONE, UNBOUND, Const, Sequence, Unknown, Value, known
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


def assign(m: Interpreter, target: op.Expression, value: Value) -> None:
    if isinstance(target, op.Name):
        if target.name in m.frame.scope.outer_names:
            reach.keep(value)
        scopes.bind(m, target.name, value)
    elif isinstance(target, op.Attribute):
        owner = m.evaluate(target.owner)
        special.assign(m, owner, target.name, value, target)
        if type(owner) is Unknown:
            m.gpu.notice_stored(value)
    elif isinstance(target, op.Subscript):
        owner, index = m.evaluate(target.owner), m.evaluate(target.index)
        if isinstance(target.parent, op.Assign) and target.parent.value:
            m.gpu.notice_keyed(index, value, target.parent.value)
        containers.store(m, owner, index, value, target)
        if index.is_counted if type(index) is Const else m.sampling_depth:
            m.gpu.notice_collected(value, target.parent or target, known(owner))
    elif isinstance(target, op.Starred):
        assign(m, target.value, value)
    elif isinstance(target, op.Display):
        parts = containers.unpack(m, value, target.items)
        for inner, part in zip(target.items, parts, strict=True):
            assign(m, inner, part)


def execute(m: Interpreter, statement: op.Statement) -> Value | None:
    """Gives the value of a statement that is only a name."""
    if type(statement) is op.Evaluate and isinstance(statement.value, (op.Name, op.Attribute)):
        return m.evaluate(statement.value)
    _EXECUTORS[type(statement)](m, statement)
    return None


def _evaluate(m: Interpreter, node: op.Evaluate) -> None:
    value = node.value
    if isinstance(value, op.Call):
        if not m.is_declaring or m.frame.depth or isinstance(value.callee, op.Attribute):
            calls.evaluate(m, value, is_discarded=True)
    else:
        m.evaluate(value)


def _assign(m: Interpreter, node: op.Assign) -> None:
    if node.value is None:
        return
    value = m.evaluate(node.value)
    if m.sampling_depth and isinstance(node.value, op.Binary):
        if op.dotted_name(node.targets[0]) == op.dotted_name(node.value.left) != "":
            value = _widened(m, value)
    for target in node.targets:
        assign(m, target, value)
    m.gpu.notice_assigned(value, node)
    if isinstance(node.value, op.Call):
        _import_by_a_call(m, node.targets[0], node.value)


def _import_by_a_call(m: Interpreter, target: op.Expression, call: op.Call) -> None:
    """The module comes first, if it gives more than that."""
    callee = getattr(call.callee, "name", "")
    if naming.says_it_imports(callee):
        given = getattr(call.arguments[0].value, "value", None) if call.arguments else None
        if path := naming.library_imported_by(callee, given):
            first = [*getattr(target, "items", ()), target][0]
            assign(m, first, scopes.imported(m, path))


def _update(m: Interpreter, node: op.Update) -> None:
    old, operand = m.evaluate(node.target), m.evaluate(node.value)
    if isinstance(known(old), Sequence) and node.operator == "+":
        containers.extend(m, known(old), operand)
    elif not m.gpu.operate("update", [old, operand], node):
        new = operators.binary(m, old, node.operator, operand, node)
        assign(m, node.target, _widened(m, new) if m.sampling_depth else new)


def _widened(m: Interpreter, value: Value) -> Value:
    """A counter has no one value in a loop of which only some rounds are run."""
    if not all(isinstance(option, Const) for option in m.possible(value)):
        return value
    counter = Unknown()
    counter.is_count = True
    return counter


def _delete(m: Interpreter, target: op.Expression) -> None:
    if isinstance(target, op.Display):
        for inner in target.items:
            _delete(m, inner)
    elif isinstance(target, op.Subscript):
        containers.remove(m, m.evaluate(target.owner), m.evaluate(target.index))
    elif isinstance(target, op.Attribute):
        objects.set_attribute(m, m.evaluate(target.owner), target.name, UNBOUND)
    else:
        special.call(m, m.evaluate(target), "__del__", target)
        assign(m, target, UNBOUND)


def _return(m: Interpreter, node: op.Return) -> None:
    value = NONE if node.value is None else m.evaluate(node.value)
    frame = m.frame
    frame.result = m.written(value, frame.result, frame.scope.born) if frame.returned else value
    frame.returned, frame.last_returned = frame.returned | m.path, m.path
    m.path = FALSE


def _assert(m: Interpreter, node: op.Assert) -> None:
    holds = expressions.test(m, node.test)
    if node.message is not None and _has_call(node.message):
        m.branch(~holds, partial(m.evaluate, node.message))
    if m.path.meets(holds) or isinstance(node.test, op.Constant) or m.is_catching:
        m.survive(holds)
    else:
        m.gpu.lose_track()  # Its author knows better.


def _has_call(node: op.Node) -> bool:
    return any(isinstance(part, op.Call) for part in node.walk())


def _jump(m: Interpreter, node: op.Jump) -> None:
    loop = m.frame.loop
    if node.kind == "break":
        loop.broken, m.path = loop.broken | m.path, FALSE
    elif node.kind == "continue":
        loop.continued, m.path = loop.continued | m.path, FALSE


def _if(m: Interpreter, node: op.If) -> None:
    holds = expressions.test(m, node.test)
    before, exits = m.path, _exits(m)
    goes_on = not isinstance(node.body[-1], (op.Raise, op.Return, op.Jump))
    is_own = not m.frame.scope.module.is_imported
    if is_own and goes_on and not node.otherwise and holds is not TRUE and holds is not FALSE:
        m.trail.guards.setdefault(holds, set()).add(node)
    m.branch(holds, lambda: m.execute(node.body), lambda: m.execute(node.otherwise))
    if isinstance(node.body[0], op.Raise) and not node.otherwise:
        m.path = before
        is_all = before is TRUE or m.is_all_that_a_bound_kept(before)
        if is_all and not before.meets(~holds) and not m.is_catching:
            m.gpu.lose_track()  # It cannot be that every run ends here.
        else:
            m.survive(~holds)
    elif m.path.ways > max(before.ways, ALWAYS_KEPT_WAYS) and _exits(m) == exits:
        # The missing paths have raised, which is kept aside, as for a plain check.
        if not m.is_catching:
            passed, m.path = m.path.given(before), before
            m.survive(passed)


def _exits(m: Interpreter) -> object:
    """It changes when paths leave by any other way than raising."""
    return m.frame.returned, m.frame.loop.broken, m.frame.loop.continued, LIMITS.cuts


def _match(m: Interpreter, node: op.Match) -> None:
    subject = m.evaluate(node.subject)

    def from_case(place: int) -> None:
        if place == len(node.cases):
            return
        case = node.cases[place]
        matches = FALSE if case.values else TRUE
        for value in case.values:
            matches |= predicates.compare(m, subject, "==", m.evaluate(value))
        for name in case.captures:
            scopes.bind(m, name, Unknown())
        if case.guard is not None:
            matches &= predicates.truth(m, m.branch(matches, partial(m.evaluate, case.guard)))
        m.branch(matches, lambda: m.execute(case.body), lambda: from_case(place + 1))

    from_case(0)


def _outlined(m: Interpreter, node: op.Outlined) -> None:
    assert m.frame.piece is not None
    piece = m.frame.piece.children[node.ordinal]
    scopes.bind(m, piece.name, definitions.outlined(m, piece))


_EXECUTORS: dict[type[op.Statement], Callable[[Interpreter, Any], object]] = {
    op.Evaluate: _evaluate,
    op.Assign: _assign,
    op.Update: _update,
    op.Delete: lambda m, node: _delete(m, node.target),
    op.Return: _return,
    op.Raise: lambda m, node: exceptions.run_raise(m, node),
    op.Assert: _assert,
    op.Jump: _jump,
    op.Import: lambda m, node: scopes.bring_in(m, node.bindings.items()),
    op.Declare: lambda m, node: m.frame.scope.outer_names.update(
        dict.fromkeys(node.names, node.kind)
    ),
    op.If: _if,
    op.Match: _match,
    op.For: lambda m, node: loops.run_for(m, node),
    op.While: lambda m, node: loops.run_while(m, node),
    op.Try: lambda m, node: exceptions.run_try(m, node),
    op.With: lambda m, node: contexts.run_with(m, node),
    op.FunctionDef: lambda m, node: scopes.bind(m, node.name, definitions.closure(m, node)),
    op.ClassDef: lambda m, node: scopes.bind(m, node.name, definitions.define_class(m, node)),
    op.Outlined: _outlined,
}

"""Makes the values of `def` and `class`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.core.signs import signs
from cudalint.flow.language import calls, objects, scopes
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.values import Class, Function, Unknown, Value
from cudalint.index.units import walk
from cudalint.libraries import python
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.index.units import Unit

_ACTS = """blocks compute gpu make_event make_stream read_clock read_interval record set_device
    return_status dropped_context uncalled_wait stream_context order_after_event"""


def acts_where_it_stands(m: Interpreter, piece: Unit) -> bool:
    """Whether a definition does more than bind a name, which can wait until the name is needed."""
    parts = [each if each.kind == "statement" else each.head for each in walk([piece])]
    return any(m.sight.uses.summary(each, 1) & signs(_ACTS) for each in parts if each)


def outlined(m: Interpreter, piece: Unit) -> Value:
    program = m.frame.scope.module.program
    if piece.kind == "class":
        node = program.lower(piece)[0]
        assert isinstance(node, op.ClassDef)
        return define_class(m, node, piece)
    function, decorators = plain_function(m.frame.scope, piece), program.decorators(piece)
    made = [m.evaluate(each) for each in decorators]
    if not m.is_declaring and acts_where_it_stands(m, piece):
        _evaluate_defaults(m, function, definition_of(function))
    return _decorated(m, function, decorators, made)


def definition_of(function: Function) -> op.FunctionDef | op.Lambda:
    if function.node is None:
        assert function.piece is not None
        node = function.scope.module.program.lower(function.piece)[0]
        assert isinstance(node, op.FunctionDef)
        function.node = node
    return function.node


def is_abstract(function: Function) -> bool:
    """It does nothing, or only says that it is not implemented."""

    def is_a_filler(statement: op.Statement) -> bool:
        if isinstance(statement, op.Raise) and statement.error:
            return python.NOT_IMPLEMENTED in op.names_in(statement.error)
        if isinstance(statement, op.Evaluate):
            return isinstance(statement.value, (op.Constant, op.Opaque))
        return isinstance(statement, op.Jump)  # Only a `pass` can stand outside a loop.

    node = definition_of(function)
    return isinstance(node, op.FunctionDef) and all(map(is_a_filler, node.body))


def plain_function(scope: scopes.Scope, piece: Unit) -> Function:
    return Function(piece.name, _outside_classes(scope), piece, owner=scope.of_class)


def closure(m: Interpreter, node: op.FunctionDef | op.Lambda) -> Value:
    scope = m.frame.scope
    name, decorators = (
        (node.name, node.decorators) if isinstance(node, op.FunctionDef) else ("", [])
    )
    function = Function(name, _outside_classes(scope), node=node, owner=scope.of_class)
    if not scope.module.is_imported:
        m.trail.closures[node] = function
    made = [m.evaluate(each) for each in decorators]
    _evaluate_defaults(m, function, node)
    return _decorated(m, function, decorators, made)


def define_class(m: Interpreter, node: op.ClassDef, piece: Unit | None = None) -> Value:
    """A decorator may register it or wait, but is taken to keep it."""
    made = make_class(m, node, piece)
    _decorated(m, made, node.decorators, [m.evaluate(each) for each in node.decorators])
    return made


def make_class(m: Interpreter, node: op.ClassDef, piece: Unit | None = None) -> Class:
    outer = m.frame.scope
    scope = scopes.Scope("class", outer.module, _outside_classes(outer), m.path, piece=piece)
    made = scope.of_class = Class(node.name, scope, [m.evaluate(base) for base in node.bases])
    decorators = [each.callee if isinstance(each, op.Call) else each for each in node.decorators]
    made.is_record = any(
        isinstance(marker, Unknown) and marker.dotted in python.RECORD_BASES
        for marker in [*made.bases, *map(m.evaluate, decorators)]
    )
    with m.inside(scopes.Frame(scope, m.frame.call_site, depth=m.frame.depth)):
        if piece is None or not piece.children:
            made.fields = _annotated_names(node.body)
            m.execute(node.body)
        for child in piece.children if piece and not m.is_declaring else ():
            if child not in scope.ran and acts_where_it_stands(m, child):
                scopes.run_piece(m, scope, child)
    hook = objects.class_attribute(m, made, "__init_subclass__", made) if made.bases else None
    if isinstance(hook, Function) and hook.piece and hook.piece.shows("pauses"):
        calls.follow(m, hook, Invocation(m.site(node), [made], is_open=True))  # It wraps methods.
    return made


def _annotated_names(block: op.Block) -> list[str]:
    return [
        op.dotted_name(statement.targets[0])
        for statement in block
        if isinstance(statement, op.Assign) and statement.annotated
    ]


def _evaluate_defaults(
    m: Interpreter, function: Function, node: op.FunctionDef | op.Lambda
) -> None:
    function.defaults = {p.name: m.evaluate(p.default) for p in node.parameters if p.default}


def _decorated(
    m: Interpreter, value: Value, nodes: list[op.Expression], made: list[Value]
) -> Value:
    for node, decorator in zip(reversed(nodes), reversed(made), strict=True):
        if isinstance(node, op.Attribute) and node.name in ("setter", "deleter"):
            getter = m.evaluate(node.owner)
            if isinstance(getter, Function) and node.name == "setter":
                return replace(getter, setter=value)
            return getter
        result = m.call(decorator, Invocation(m.site(node), [value], is_decorating=True))
        # A decorator out of sight is taken to keep what the function does.
        if not all(
            isinstance(each, Unknown) and not each.attributes for each in m.possible(result)
        ):
            value = result
    return value


def _outside_classes(scope: scopes.Scope) -> scopes.Scope:
    return next(each for each in scope.chain() if each.kind != "class")

"""Makes the values of `def` and `class`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import scopes
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.values import Class, Function, Unknown, Value
from cudalint.libraries import naming, python
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.modules import Module
    from cudalint.syntax.outline import Piece


def uses_gpu(module: Module, piece: Piece) -> bool:
    return module.references.reaches(piece, naming.GPU_CODE)


def outlined(m: Interpreter, piece: Piece) -> Value:
    program = m.frame.scope.module.program
    if piece.kind == "def":
        return _decorated(m, plain_function(m.frame.scope, piece), program.decorators(piece))
    node = program.lower(piece)[0]
    assert isinstance(node, op.ClassDef)
    return make_class(m, node, piece)


def plain_function(scope: scopes.Scope, piece: Piece) -> Function:
    return Function(piece.name, _outside_classes(scope), piece, owner=scope.of_class)


def closure(m: Interpreter, node: op.FunctionDef | op.Lambda) -> Value:
    scope = m.frame.scope
    name = node.name if isinstance(node, op.FunctionDef) else "lambda"
    function = Function(name, _outside_classes(scope), node=node, owner=scope.of_class)
    if not scope.module.is_imported:
        m.trail.closures[node] = function
    return _decorated(m, function, node.decorators if isinstance(node, op.FunctionDef) else [])


def make_class(m: Interpreter, node: op.ClassDef, piece: Piece | None = None) -> Class:
    outer = m.frame.scope
    scope = scopes.Scope("class", outer.module, _outside_classes(outer), piece=piece)
    made = scope.of_class = Class(node.name, scope, [m.evaluate(base) for base in node.bases])
    decorators = [each.callee if isinstance(each, op.Call) else each for each in node.decorators]
    made.is_record = any(
        isinstance(marker, Unknown) and marker.dotted in python.RECORD_BASES
        for marker in [*made.bases, *map(m.evaluate, decorators)]
    )
    if piece is None:
        made.fields = annotated_names(node.body)
        scope.born = m.path
        with m.inside(scopes.Frame(scope, m.frame.call_site, depth=m.frame.depth)):
            m.execute(node.body)
    return made


def annotated_names(block: op.Block) -> list[str]:
    return [
        op.dotted_name(statement.targets[0])
        for statement in block
        if isinstance(statement, op.Assign) and statement.annotated
    ]


def _decorated(m: Interpreter, function: Value, decorators: list[op.Expression]) -> Value:
    for node in reversed(decorators):
        if isinstance(node, op.Attribute) and node.name in ("setter", "deleter"):
            return m.evaluate(node.owner)
        result = m.call(m.evaluate(node), Invocation(m.site(node), [function]))
        # A decorator out of sight is taken to keep what the function does.
        if not all(
            isinstance(option, Unknown) and not option.attributes for option in m.possible(result)
        ):
            function = result
    return function


def _outside_classes(scope: scopes.Scope) -> scopes.Scope:
    return next(each for each in scope.chain() if each.kind != "class")

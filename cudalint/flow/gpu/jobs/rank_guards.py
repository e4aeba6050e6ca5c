"""Code that only some ranks run, as its syntax shows where no run leads to it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.state.modules import piece_of
from cudalint.index.units import Unit
from cudalint.libraries import frameworks
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_READS_THE_RANK = {*frameworks.TELLS_THE_RANK, table.GIVES_THE_RANK}


def is_for_some_ranks(m: Machine, node: op.Node, depth: int = 0) -> bool:
    """By a test of its own, or by one round each call of its function."""
    if is_under_a_test_of_the_rank(m, node):
        return True
    piece = piece_of(node)
    calls = calls_of(m, piece) if depth < LIMITS.caller_depth.value else []
    return bool(calls) and all(is_for_some_ranks(m, each, depth + 1) for each in calls)


def is_under_a_test_of_the_rank(m: Machine, node: op.Node) -> bool:
    """Or of a decorator of its function."""
    decorators = list(filter(None, [piece_of(node).head]))
    is_tested = any(names_the_rank(m, each) for each, _ in tests_before(node))
    return is_tested or _gives_the_rank(m, decorators, "only_on_the_first_rank rank named_rank")


def tests_before(node: op.Node) -> Iterator[tuple[op.Expression, bool]]:
    """Those that are round it, or that leave before it, each with the answer that leads to it."""
    for inner, outer in pairwise((node, *op.around(node))):
        block = getattr(outer, "body", ())
        for each in block[: block.index(inner)] if inner in block else ():
            if isinstance(each, op.If) and isinstance(each.body[-1], (op.Return, op.Jump)):
                yield each.test, False
        if isinstance(outer, op.If):
            yield outer.test, inner not in outer.otherwise
        elif isinstance(outer, op.Conditional):
            yield outer.test, inner is not outer.otherwise


def calls_of(m: Machine, function: Unit) -> list[op.Call]:
    """In its project, by its own name."""
    callers = LIMITS.callers.first(m.sight.project.callers.of(function))
    code = (
        piece
        for each in callers
        for piece in (each.file.pieces if each.kind == "module" else [each])
        if piece is each or piece.kind == "statement"
    )
    calls = (part for each in code for part in m.sight.nodes(each) if isinstance(part, op.Call))
    return [each for each in calls if getattr(each.callee, "name", "") == function.name]


def names_the_rank(m: Machine, expression: op.Node, seen: frozenset[str] = frozenset()) -> bool:
    """Itself, or through a getter or a variable."""
    if any(is_the_rank(m, part) for part in expression.walk()):
        return True
    variables = op.names_in(expression) - seen
    for part in m.sight.beside(expression) if variables else ():
        if isinstance(part, op.Assign) and part.value:
            is_its_source = any(op.dotted_name(each) in variables for each in part.targets)
            if is_its_source and names_the_rank(m, part.value, seen | variables):
                return True
        elif isinstance(part, op.Argument) and part.keyword in frameworks.HOLDS_THE_RANK:
            if op.dotted_name(part.value) in variables:
                return True
    return False


def is_the_rank(m: Machine, node: op.Node) -> bool:
    if not isinstance(node, (op.Name, op.Attribute)):
        return isinstance(node, op.Constant) and node.value in table.RANK_VARIABLES
    is_a_member = isinstance(node, op.Attribute) or isinstance(node.parent, op.Call)
    if is_a_member and node.name in _READS_THE_RANK:
        return True
    piece, uses = piece_of(node), m.sight.uses
    own = uses.names.members(piece.owner).get(node.name, ()) if piece.owner else ()
    named = (each for each in uses.named(piece) if each in own or node.name in each.binds)
    values = filter(None, (each.result if each.kind == "def" else each for each in named))
    return _gives_the_rank(m, list(values), "rank named_rank")


def _gives_the_rank(m: Machine, units: list[Unit], names: str) -> bool:
    near = (m.sight.uses.summary(each, LIMITS.helper_depth.value) for each in units)
    return any(each & signs(names) for each in near)

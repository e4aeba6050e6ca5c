"""When, and how often, a part of a statement is evaluated."""

from __future__ import annotations

from collections.abc import Container, Iterator

from cudalint.syntax import operations as op

_ACTS = (op.Call, op.Walrus, op.Yield, op.Comprehension, op.Lambda, op.Starred)
_RUNS_LATER = (op.Lambda, op.While, op.Handler, op.Case, op.FunctionDef, op.ClassDef)


class Evaluation:
    """`hidden_calls` are the attributes, subscripts and operators that run the project's code."""

    def __init__(self, hidden_calls: Container[op.Node]) -> None:
        self._hidden_calls = hidden_calls

    def is_pure(self, node: op.Node) -> bool:
        """Whether evaluating it once more, or a little sooner, changes nothing."""
        return not any(map(self._acts, node.walk()))

    def comes_first(self, node: op.Node, harmless: Container[op.Node] = ()) -> bool:
        """Whether it runs once whenever its statement starts, with no effect before it."""
        return all(
            _runs_once(parent, child)
            and not any(
                self._acts(part) and part not in harmless
                for earlier in _evaluated_before(parent, child)
                for part in earlier.walk()
            )
            for parent, child in ancestors(node)
        )

    def _acts(self, node: op.Node) -> bool:
        is_awaited = isinstance(node, op.Unary) and node.operator == "await"
        is_spread = isinstance(node, op.Argument) and bool(node.star)
        return isinstance(node, _ACTS) or is_awaited or is_spread or node in self._hidden_calls


def ancestors(node: op.Node) -> Iterator[tuple[op.Node, op.Node]]:
    """Each parent with its child, up to the statement."""
    while not isinstance(node, op.Statement) and node.parent:
        yield node.parent, node
        node = node.parent


def runs_later(node: op.Node) -> bool:
    """Whether it may run long after its statement has started, or again."""
    return any(isinstance(parent, _RUNS_LATER) for parent, _ in ancestors(node))


def _runs_once(parent: op.Node, child: op.Node) -> bool:
    if isinstance(parent, (op.Conditional, op.Assert)):
        return child is parent.test
    if isinstance(parent, op.ShortCircuit):
        return child is parent.left
    if isinstance(parent, op.Compare):
        return child in parent.operands[:2]
    if isinstance(parent, op.With):
        return child is parent.items[0]
    if isinstance(parent, op.WithItem):
        return child is parent.manager
    if isinstance(parent, op.For):
        return child is parent.iterable
    if isinstance(parent, op.Assign):
        return child is parent.value
    return not isinstance(parent, (*_RUNS_LATER, op.Comprehension))


def _evaluated_before(parent: op.Node, child: op.Node) -> list[op.Node]:
    """Nodes list their parts in the order of evaluation, but a `*` overtakes a keyword."""
    parts = parent.children()
    place = parts.index(child)
    is_keyword = isinstance(child, op.Argument) and child.keyword
    spread = [each for each in parts[place:] if getattr(each, "star", "") == "*"]
    return parts[:place] + spread if is_keyword else parts[:place]

"""Puts the statement that holds some code, or as little more as Python allows, inside a watcher."""

from __future__ import annotations

import ast
from collections import defaultdict

from cudalint.runtime.verify.sites import Place

_STATEMENTS = "__import__('cudalint.runtime.verify.statements', fromlist=['*'])"
_SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Assert, ast.Raise)
_SUSPENDS = (ast.Yield, ast.YieldFrom, ast.Await)


def watch(tree: ast.Module, places: list[tuple[Place, str, int]]) -> None:
    """Each place comes with its finding's key and its role."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    roles: dict[ast.AST, list[tuple[str, int]]] = defaultdict(list)
    for place, key, role in places:
        if node := _find(tree, place):
            roles[_extent(node, parents)].append((key, role))
    _Wrapper(roles, parents).visit(tree)


def expression(code: str, place: ast.AST) -> ast.expr:
    parsed = ast.parse(code, mode="eval").body
    for node in ast.walk(parsed):
        ast.copy_location(node, place)
    return parsed


def _find(tree: ast.Module, place: Place) -> ast.AST | None:
    """A fix may have changed the code, and have put lines of the same number before it."""
    nodes = [node for node in ast.walk(tree) if getattr(node, "lineno", 0) == place.line]
    wanted = _normal(place.source)
    same = (node for node in nodes if isinstance(node, ast.expr) and ast.unparse(node) == wanted)
    statements = [
        node
        for node in ast.walk(tree)
        if isinstance(node, _SIMPLE) and node.lineno <= place.line <= (node.end_lineno or 0)
    ]
    return next(same, None) or max(statements[::-1], key=lambda each: each.lineno, default=None)


def _normal(source: str) -> str:
    try:
        return ast.unparse(ast.parse(f"({source})", mode="eval"))
    except SyntaxError:
        return ""


def _extent(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.AST:
    while not isinstance(node, ast.stmt):
        parent = parents[node]
        is_header = isinstance(parent, ast.stmt) and not isinstance(parent, _SIMPLE)
        if isinstance(node, ast.expr) and (
            is_header or isinstance(parent, (ast.Lambda, *_SUSPENDS))
        ):
            if not any(isinstance(part, (ast.NamedExpr, *_SUSPENDS)) for part in ast.walk(node)):
                return node
        node = parent
    return node


class _Wrapper(ast.NodeTransformer):
    def __init__(
        self, roles: dict[ast.AST, list[tuple[str, int]]], parents: dict[ast.AST, ast.AST]
    ) -> None:
        self._roles = roles
        self._parents = parents

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if node not in self._roles:
            return node
        roles = tuple(sorted(self._roles[node], key=lambda each: (each[1] >= 0, -each[1])))
        if isinstance(node, ast.stmt):
            manager = ast.withitem(expression(f"{_STATEMENTS}.Around({roles!r})", node))
            return ast.copy_location(ast.With([manager], [node]), node)
        assert isinstance(node, ast.expr)
        # The test of a tensor is itself a read, so it must happen inside.
        is_test = getattr(self._parents[node], "test", None) is node
        for _ in range(2 * is_test):
            node = ast.copy_location(ast.UnaryOp(ast.Not(), node), node)
        call = expression(f"{_STATEMENTS}.within({roles!r}, lambda: 0)", node)
        assert isinstance(call, ast.Call) and isinstance(call.args[1], ast.Lambda)
        call.args[1].body = node
        return call

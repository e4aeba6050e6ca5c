"""Reads the source round a fault, to see whether its author meant it."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache

from cudalint.libraries import naming
from cudalint.runtime.monitor.stacks import Stack, is_installed


def expects_error(stack: Stack, recorded: Stack) -> bool:
    """Under `raises`, or in a `try` that catches the error and does not hold the record too."""
    # A test runner or a launcher catches every error, and expects none.
    for path, line in (place for place in stack if place is stack[0] or not is_installed(place[0])):
        for first, last, is_assertion in _guards(path):
            holds_record = any(where == path and first <= n <= last for where, n in recorded)
            if first <= line <= last and (is_assertion or (recorded and not holds_record)):
                return True
    return False


def handles_sign(path: str, line: int) -> bool:
    for node in _nodes(path):
        if isinstance(node, ast.expr) and node.lineno <= line <= (node.end_lineno or 0):
            operands = [getattr(node, side, None) for side in ("left", "right")]
            is_negated = any(_is_negation(each) for each in [node, *operands])
            is_absolute = isinstance(node, ast.Call) and _name(node.func) in ("abs", "fabs")
            is_tested = isinstance(node, ast.Compare) and ast.unparse(node.comparators[0]) == "0"
            if (is_negated or is_absolute or is_tested) and "elapsed_time" in ast.unparse(node):
                return True
    return False


def _is_negation(node: ast.AST | None) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)


@lru_cache(maxsize=64)
def _guards(path: str) -> list[tuple[int, int, bool]]:
    guards = []
    for node in _nodes(path):
        if isinstance(node, ast.Try) and any(map(_absorbs, node.handlers)):
            guards.append((node.lineno, node.body[-1].end_lineno or 0, False))
        calls = [item.context_expr for item in node.items] if isinstance(node, ast.With) else [node]
        for name in (_name(call.func) for call in calls if isinstance(call, ast.Call)):
            if naming.EXPECTS_ERROR.search(name) or name == "suppress":
                assert isinstance(node, (ast.With, ast.Call))
                guards.append((node.lineno, node.end_lineno or 0, name != "suppress"))
    return guards


def _absorbs(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    catches = any(each is None or naming.CATCHES_GPU_ERROR.search(_name(each)) for each in caught)
    return catches and not isinstance(handler.body[-1], ast.Raise)


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _nodes(path: str) -> Iterator[ast.AST]:
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.walk(ast.parse(file.read()))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return iter(())

"""Reads the source round a fault, to see whether its author meant it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import cast

from cudalint.libraries import naming
from cudalint.runtime.monitor.source import Source, last_name, source_of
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
    for node in source_of(path).nodes:
        if isinstance(node, ast.expr) and node.lineno <= line <= (node.end_lineno or 0):
            operands = [getattr(node, side, None) for side in ("left", "right")]
            is_negated = any(_is_negation(each) for each in [node, *operands])
            is_absolute = isinstance(node, ast.Call) and last_name(node.func) in ("abs", "fabs")
            is_tested = isinstance(node, ast.Compare) and ast.unparse(node.comparators[0]) == "0"
            if (is_negated or is_absolute or is_tested) and "elapsed_time" in ast.unparse(node):
                return True
    return False


@lru_cache(maxsize=1024)
def is_no_measurement(path: str, line: int) -> bool:
    """Whether the line's difference of two times is a deadline, or is called the host's time."""
    source = source_of(path)
    for node in source.by_line[line]:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            statement = next(each for each in source.around(node) if isinstance(each, ast.stmt))
            if any(map(naming.NOT_A_GPU_TIME.search, _words_for(statement))):
                return True
            if any(_meets_a_limit(source, each) for each in (node, *_uses(source, statement))):
                return True
    return False


def _words_for(statement: ast.stmt) -> Iterator[str]:
    """What a figure is assigned to, or printed with."""
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    is_printed = isinstance(statement, ast.Expr)
    for part in (e for top in filter(None, targets) for e in ast.walk(top)):
        yield last_name(part)
    for top in [statement] if is_printed else filter(None, targets):
        yield from (str(e.value) for e in ast.walk(top) if isinstance(e, ast.Constant))


def _uses(source: Source, statement: ast.stmt) -> list[ast.expr]:
    if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
        return []
    scopes = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Module)
    scope = next(each for each in source.around(statement) if isinstance(each, scopes))
    name = statement.targets[0].id
    return [each for each in ast.walk(scope) if isinstance(each, ast.Name) and each.id == name]


def _meets_a_limit(source: Source, time: ast.expr) -> bool:
    """It is compared with something but 0, or taken from something."""
    parent = source.parents[time]
    if isinstance(parent, ast.Attribute):  # As in `(end - start).total_seconds()`.
        return _meets_a_limit(source, cast("ast.expr", source.parents[parent]))
    if isinstance(parent, ast.Compare):
        sides = (parent.left, *parent.comparators)
        return not any(getattr(each, "value", 1) in (0, None) for each in sides)
    return isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Sub) and parent.right is time


def _is_negation(node: ast.AST | None) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)


@lru_cache(maxsize=64)
def _guards(path: str) -> list[tuple[int, int, bool]]:
    guards = []
    for node in source_of(path).nodes:
        if isinstance(node, ast.Try) and any(map(_absorbs, node.handlers)):
            guards.append((node.lineno, node.body[-1].end_lineno or 0, False))
        calls = [item.context_expr for item in node.items] if isinstance(node, ast.With) else [node]
        for name in (last_name(call.func) for call in calls if isinstance(call, ast.Call)):
            if naming.EXPECTS_ERROR.search(name) or name == "suppress":
                assert isinstance(node, (ast.With, ast.Call))
                guards.append((node.lineno, node.end_lineno or 0, name != "suppress"))
    return guards


def _absorbs(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    catches = any(
        each is None or naming.CATCHES_GPU_ERROR.search(last_name(each)) for each in caught
    )
    return catches and not isinstance(handler.body[-1], ast.Raise)

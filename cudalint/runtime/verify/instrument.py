"""Puts probes round the calls that findings name, in a tree that has the user's line numbers."""

from __future__ import annotations

import ast

from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.verify.sites import Site, last_name
from cudalint.source.line_map import original_lines

_PROBES = "__import__('cudalint.runtime.verify.probes', fromlist=['*'])"
_RECORDS = ("record", "record_event")


def instrumented(
    path: str, text: str, fixed: str, sites: list[Site], *, delays_all: bool
) -> ast.Module:
    tree = ast.parse(fixed, path)
    if fixed != text:
        _renumber(tree, original_lines(text, fixed))
    probes = [(site, all_rules()[site.code].probe) for site in sites]
    delayed = {line for site, p in probes if p and p.delays == "notes" for line in site.note_lines}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Expr) and isinstance(node.value, (ast.Name, ast.Attribute)):
            if keys := _keys(sites, node.value, node.value):
                nothing = _probe("watch", keys, _parsed("lambda: None", node))
                node.value = ast.copy_location(ast.Call(nothing, [], []), node.value)
        elif isinstance(node, ast.Call):
            callee = node.func
            if last_name(callee) in _RECORDS and (delays_all or node.lineno in delayed):
                node.func = _probe("delay", f"{path}:{node.lineno}:{node.col_offset}", node.func)
            if keys := _keys(sites, node, callee):
                node.func = _probe("watch", keys, node.func)
    return tree


def _keys(sites: list[Site], node: ast.expr, callee: ast.expr) -> tuple[str, ...]:
    return tuple(s.key for s in sites if s.line == node.lineno and s.callee == last_name(callee))


def _probe(name: str, key: object, callee: ast.expr) -> ast.expr:
    """Only the callee is wrapped, so that the arguments are evaluated as they were."""
    call = _parsed(f"{_PROBES}.{name}({key!r})", callee)
    assert isinstance(call, ast.Call)
    call.args.append(callee)
    return call


def _parsed(code: str, place: ast.AST) -> ast.expr:
    expression = ast.parse(code, mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, place)
    return expression


def _renumber(tree: ast.AST, numbers: list[int]) -> None:
    for node in ast.walk(tree):
        place = vars(node)
        if place.get("end_lineno"):
            place["lineno"], place["end_lineno"] = (
                numbers[place["lineno"]],
                numbers[place["end_lineno"]],
            )
            if place["lineno"] == place["end_lineno"]:
                place["end_col_offset"] = max(place["col_offset"], place["end_col_offset"])

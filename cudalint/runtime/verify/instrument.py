"""Puts probes round the calls that findings name, in a tree that has the user's line numbers."""

from __future__ import annotations

import ast
import os

from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.monitor.source import last_name
from cudalint.runtime.verify import spans
from cudalint.runtime.verify.sites import SITE, Place, Site
from cudalint.source.line_map import original_lines

_RECORDS = ("record", "record_event")


def instrumented(
    path: str, text: str, fixed: str, sites: list[Site], *, delays_all: bool
) -> ast.Module:
    """`sites` are those that lie in this file, or have a note in it."""
    tree, real = ast.parse(fixed, path), os.path.realpath(path)
    if fixed != text:
        _renumber(tree, original_lines(text, fixed))
    probes = [(site, probe) for site in sites if (probe := all_rules()[site.code].probe)]
    watched = [(site, probe) for site, probe in probes if probe.watcher]
    places = [(Place(s.path, s.line, s.source), s.key, SITE) for s, _ in watched]
    places += [(n, s.key, role) for s, p in watched for role, n in enumerate(s.notes[: p.notes])]
    spans.watch(tree, [each for each in places if each[0].path == real])

    noted = (note for site, probe in probes if probe.delays == "notes" for note in site.notes)
    delayed = {note.line for note in noted if note.path == real}
    observed = [site for site, probe in probes if site.path == real and not probe.watcher]
    calling = [site for site, probe in watched if site.path == real and probe.makes_the_call]
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Expr) and isinstance(node.value, (ast.Name, ast.Attribute)):
            if keys := _keys(observed, node.value, node.value):
                nothing = _probe("probes.watch", keys, spans.expression("lambda: None", node))
                node.value = ast.copy_location(ast.Call(nothing, [], []), node.value)
        elif isinstance(node, ast.Call):
            callee = node.func
            if last_name(callee) in _RECORDS and (delays_all or node.lineno in delayed):
                key = f"{path}:{node.lineno}:{node.col_offset}"
                node.func = _probe("probes.delay", key, node.func)
            if keys := _keys(observed, node, callee):
                node.func = _probe("probes.watch", keys, node.func)
            for key in _keys(calling, node, callee):
                node.func = _probe("statements.calling", key, node.func)
    return tree


def _keys(sites: list[Site], node: ast.expr, callee: ast.expr) -> tuple[str, ...]:
    return tuple(s.key for s in sites if s.line == node.lineno and s.callee == last_name(callee))


def _probe(name: str, key: object, callee: ast.expr) -> ast.expr:
    """Only the callee is wrapped, so that the arguments are evaluated as they were."""
    module, function = name.split(".")
    loaded = f"__import__('{__package__}.{module}', fromlist=['*'])"
    call = spans.expression(f"{loaded}.{function}({key!r})", callee)
    assert isinstance(call, ast.Call)
    call.args.append(callee)
    return call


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

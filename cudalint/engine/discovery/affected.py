"""`--affected`: a change to one file can complete a fault that another file reports."""

from __future__ import annotations

import os

from cudalint.core.finding import FileResult
from cudalint.engine.discovery.projects import Layout
from cudalint.engine.settings.options import FileOptions
from cudalint.engine.settings.tree import SettingsTree


def candidates(named: list[tuple[str, FileOptions]], tree: SettingsTree) -> list[str]:
    """The other files of the named ones' projects."""
    if not named:
        return []
    layout = Layout(named[0][1].config, isolated=named[0][1].isolated)
    scopes = {layout.scope(os.path.abspath(path)) for path, _ in named} - {""}
    found = {os.path.realpath(path): path for s in sorted(scopes) for path in layout.files(s) or ()}
    for path, _ in named:
        found.pop(os.path.realpath(path), None)
    return [os.path.relpath(path) for path in found.values() if not tree.excludes(path)]


def narrowed(results: list[FileResult], named: list[str]) -> list[FileResult]:
    """Of the other files, only the findings with a note in a named one. No fix is offered there."""
    real, kept = set(map(os.path.realpath, named)), []
    for result in results:
        if os.path.realpath(result.path) not in real:
            found = [
                f for f in result.findings if real & {os.path.realpath(n.path) for n in f.notes}
            ]
            if not found:
                continue
            findings = tuple(finding._replace(fix=None) for finding in found)
            result = result._replace(findings=findings, bounds_hit=(), cut_short=0, surprises=())
        kept.append(result)
    return kept

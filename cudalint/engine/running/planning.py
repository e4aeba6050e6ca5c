"""Puts a document in its project, and asks which of its functions need a run. Most have none."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any, NamedTuple

from cudalint.core.signs import Concern
from cudalint.engine.cache.results import Checked
from cudalint.engine.cache.workspace import Workspace, text_digest
from cudalint.engine.running import garbage
from cudalint.engine.settings.options import FileOptions
from cudalint.index.glance import glance_at
from cudalint.index.units import FileIndex
from cudalint.project.files import Grounds, Question
from cudalint.project.seeds import Project, Seed
from cudalint.rules.common.catalogue import all_rules
from cudalint.rules.common.declaration import Rule
from cudalint.source.document import Document
from cudalint.syntax import program


class Plan(NamedTuple):
    """The default rules share one, so that selecting fewer changes no verdict."""

    rules: list[Rule]
    concerns: list[Concern]

    def seeds(self, project: Project, index: FileIndex, options: FileOptions) -> list[Seed]:
        seeds = project.seeds(index, self.concerns)
        if options.skips:
            return seeds
        chosen = {seed.unit for seed in seeds}
        return seeds + [Seed(unit, []) for unit in index.runnable() if unit not in chosen]


def check(
    workspace: Workspace, document: Document, options: FileOptions
) -> tuple[Checked, list[Question]]:
    """Also gives the questions about other files that the result rests on."""
    path = os.path.abspath(document.path) if options.follows_imports else ""
    project, plans = _project(workspace, path, document.text, options), _plans(options.codes)
    parts = project.tracer.parts = []
    plans = [
        each for each in plans if project.may_have_seeds(path, each.concerns) or not options.skips
    ]
    # The second try raises, with the cause.
    index = (
        (project.names.index(path) or _indexed(workspace, path, document.text)) if plans else None
    )
    planned = [(plan, plan.seeds(project, index, options)) for plan in plans if index]
    checked = Checked()
    if index and any(seeds for _, seeds in planned):
        from cudalint.engine.running.checking import Checker

        checked = Checker(project, options).check(document, index, planned)
    questions, limits = Grounds(parts).flattened()
    bounds_hit = dict.fromkeys([*(limit.name for limit in limits), *checked.bounds_hit])
    own = ("digest", path), ("glance_digest", path)
    others = [each for each in questions if each not in own]
    return checked._replace(bounds_hit=list(bounds_hit)), others


@lru_cache(maxsize=64)
def _plans(codes: frozenset[str]) -> list[Plan]:
    rules = [rule for rule in all_rules().values() if rule.check]
    groups = [[rule for rule in rules if not rule.is_strict], *([r] for r in rules if r.is_strict)]
    return [
        Plan(selected, list(dict.fromkeys(each for rule in group for each in rule.concerns)))
        for group in groups
        if (selected := [rule for rule in group if rule.code in codes])
    ]


def _project(workspace: Workspace, path: str, text: str, options: FileOptions) -> Project:
    names = options.sync_functions, options.device_setters, options.device_contexts
    if garbage.is_crowded():  # What is known of the project is read from the cache again.
        _shared.cache_clear()
        workspace.drop_indexes()
        program.RECENT.clear()
        garbage.collect_all()
    if path and workspace.digest(path) == text_digest(text):
        return _shared(workspace, workspace.layout.top(path), options.source_roots, names)
    return _new_project(_Overlay(workspace, path, text), options.source_roots, names)


def _indexed(workspace: Workspace, path: str, text: str) -> FileIndex:
    return workspace.indexed(path, text_digest(text), text)


@lru_cache(maxsize=1)
def _shared(
    workspace: Workspace,
    top: str,
    source_roots: tuple[str, ...],
    names: tuple[tuple[str, ...], ...],
) -> Project:
    """Files come in order, so one project at a time is enough."""
    workspace.drop_indexes()
    return _new_project(workspace, source_roots, names)


def _new_project(
    files: Any, source_roots: tuple[str, ...], names: tuple[tuple[str, ...], ...]
) -> Project:
    kinds = zip(names, ("blocks", "set_device", "device_context"), strict=True)
    configured = {name.rpartition(".")[2]: sign for listed, sign in kinds for name in listed}
    helpers = " ".join(each.helpers for rule in all_rules().values() for each in rule.concerns)
    return Project(files, source_roots, configured, helpers)


class _Overlay:
    """The disk, but for one file whose text is not saved there."""

    def __init__(self, workspace: Workspace, path: str, text: str) -> None:
        self._workspace = workspace
        self._path = path
        self._text = text

    def __getattr__(self, name: str) -> Any:
        return getattr(self._workspace, name)

    def glance(self, path: str) -> dict[str, Any]:
        return glance_at(self._text) if path == self._path else self._workspace.glance(path)

    def has_word(self, path: str, word: str) -> bool:
        return word in self._text if path == self._path else self._workspace.has_word(path, word)

    def index(self, path: str) -> FileIndex | None:
        is_ours = path == self._path
        return (
            _indexed(self._workspace, path, self._text) if is_ours else self._workspace.index(path)
        )

    def text(self, path: str) -> str | None:
        return self._text if path == self._path else self._workspace.text(path)

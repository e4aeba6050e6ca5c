"""Puts a document in its project, and asks which of its functions need a run. Most have none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.core.signs import Concern
from cudalint.engine.cache.results import Checked
from cudalint.engine.cache.workspace import Workspace, text_digest
from cudalint.engine.running import garbage
from cudalint.engine.settings.options import FileOptions
from cudalint.index.glance import glance_at
from cudalint.index.units import FileIndex
from cudalint.libraries import packages
from cudalint.project.files import Grounds, Question
from cudalint.project.seeds import Project, Seed
from cudalint.rules.common.catalogue import UNUSED_NOQA, all_rules
from cudalint.rules.common.declaration import Rule
from cudalint.source import kinds
from cudalint.source.document import Document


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
    project = _project(workspace, path, document.text, options)
    parts = project.tracer.parts = []
    checked = _check_code(workspace, project, path, document, options)
    if examples := list(_in_docstrings(workspace, document, options)):
        checked = checked._replace(findings=[*checked.findings, *((e, ()) for e in examples)])
    if UNUSED_NOQA in options.codes and path and "noqa" in document.text.lower():
        checked = _with_uses_elsewhere(project, path, document, checked, options)
    questions, limits = Grounds(parts).flattened()
    bounds_hit = dict.fromkeys([*(limit.name for limit in limits), *checked.bounds_hit])
    own = ("digest", path), ("glance_digest", path)
    others = [each for each in questions if each not in own]
    return checked._replace(bounds_hit=list(bounds_hit)), others


def tidy_up(workspace: Workspace, path: str) -> None:
    """After an edit. What its analysis made is still young, and so is quick to collect."""
    from cudalint.syntax import program

    _shared.cache_clear()
    program.RECENT.drop(workspace.drop_unsaved_index(path))
    garbage.collect_the_young()


def _check_code(
    workspace: Workspace, project: Project, path: str, document: Document, options: FileOptions
) -> Checked:
    plans = [
        each
        for each in _plans(options.codes)
        if project.may_have_seeds(path, each.concerns) or not options.skips
    ]
    explains = options.explains and packages.may_be_gpu_code(document.text)
    if not plans and not explains:
        return Checked()
    # The second try raises, with the cause.
    index = project.names.index(path) or _indexed(workspace, path, document.text)
    planned = [(plan, plan.seeds(project, index, options)) for plan in plans]
    if not explains and not any(seeds for _, seeds in planned):
        return Checked()
    from cudalint.engine.running.checking import Checker

    checker = Checker(project, options)
    checked = checker.check(document, index, planned)
    if explains:
        every_plan = _plans(frozenset(all_rules()))
        return checked._replace(coverage=checker.cover(document, index, every_plan))
    return checked


def _in_docstrings(
    workspace: Workspace, document: Document, options: FileOptions
) -> Iterator[Finding]:
    """An example is judged by itself, with no sight of the project."""
    if ">>> " not in document.text or kinds.kind_of(document.path):
        return
    from cudalint.source import docstrings, noqa

    def alone(text: str) -> Project:
        return _new_project(_Overlay(workspace, "", text), (), _names(options))

    whole, options = alone(docstrings.all_code(document.text)), options._replace(explains=False)
    if any(whole.may_have_seeds("", plan.concerns) for plan in _plans(options.codes)):
        for each in docstrings.examples_in(document):
            with suppress(NotAnalysedError):  # It need not be meant to run.
                for found, _ in _check_code(
                    workspace, alone(each.text), "", each, options
                ).findings:
                    is_silenced = noqa.is_silenced(found.code, found.line, each.text)
                    if not is_silenced and not each.is_skipped(found.line):
                        yield each.in_the_file(found)


def _with_uses_elsewhere(
    project: Project, path: str, document: Document, checked: Checked, options: FileOptions
) -> Checked:
    """A comment that seems idle may silence a fault that another file would report."""
    from cudalint.engine.running import unused

    used, judged = unused.uses(document, checked), unused.judged(checked, options)
    idle = [comment for comment, _ in unused.idle(document.text, used, judged)]
    if not idle or not (index := project.names.index(path)):
        return checked
    from cudalint.engine.running.checking import Checker

    units = [
        unit
        for unit in index.runnable()
        if unit.kind == "module"
        or any(each.is_for_the_file or unit.first <= each.line <= unit.last for each in idle)
    ]
    uses = Checker(project, options).uses_by_other_files(index, units, _plans(options.codes))
    return checked._replace(uses=sorted(uses))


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
    names = _names(options)
    if garbage.is_crowded():  # What is known of the project is read from the cache again.
        from cudalint.syntax import program

        _shared.cache_clear()
        workspace.drop_indexes()
        program.RECENT.clear()
        garbage.collect_all()
    if path and workspace.digest(path) == text_digest(text):
        top = workspace.layout.top(path)
        return _shared(workspace, workspace.changes, top, options.source_roots, names)
    return _new_project(_Overlay(workspace, path, text), options.source_roots, names)


def _names(options: FileOptions) -> tuple[tuple[str, ...], ...]:
    return options.sync_functions, options.device_setters, options.device_contexts


def _indexed(workspace: Workspace, path: str, text: str) -> FileIndex:
    return workspace.indexed(path, text_digest(text), text)


@lru_cache(maxsize=1)
def _shared(
    workspace: Workspace,
    changes: int,
    top: str,
    source_roots: tuple[str, ...],
    names: tuple[tuple[str, ...], ...],
) -> Project:
    """Files come in order, so one project at a time is enough."""
    workspace.turn_to(top)
    return _new_project(workspace, source_roots, names)


def _new_project(
    files: Any, source_roots: tuple[str, ...], names: tuple[tuple[str, ...], ...]
) -> Project:
    meanings = zip(names, ("blocks", "set_device", "device_context"), strict=True)
    configured = {name.rpartition(".")[2]: sign for listed, sign in meanings for name in listed}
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

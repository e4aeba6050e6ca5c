"""A file's findings, kept with every question about the disk that they rested on."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cudalint.core.coverage import Covered
from cudalint.core.edits import Edit, Fix
from cudalint.core.finding import Finding, Note
from cudalint.engine.cache.store import digest_of
from cudalint.engine.cache.workspace import Workspace, text_digest
from cudalint.engine.settings.options import FileOptions
from cudalint.source.document import Document

End = tuple[str, str]
"""Another file that a finding's calls pass through, and the text of the line there."""


class Checked(NamedTuple):
    """Before the file's own `noqa` comments, and the baseline."""

    findings: Sequence[tuple[Finding, Sequence[End]]] = ()
    bounds_hit: Sequence[str] = ()
    cut_short: int = 0
    uses: Sequence[tuple[int, str]] = ()
    """The line and the code of each `noqa` that silences a finding which is not among these."""
    coverage: Sequence[Covered] = ()


class Kept(NamedTuple):
    questions: list[list[str]]
    answers: str
    data: list[Any]

    def holds(self, workspace: Workspace) -> bool:
        return _answers(workspace, self.questions) == self.answers

    def checked(self) -> Checked:
        kept = Checked(*self.data)
        return kept._replace(
            findings=[(_finding(*each), ends) for each, ends in kept.findings],
            coverage=[Covered(*each) for each in kept.coverage],
        )


def load(workspace: Workspace, path: str, digest: str, options: FileOptions) -> Kept | None:
    kept = workspace.store.get(_key(path, digest, options))
    return Kept(*json.loads(kept)) if kept else None


def save(
    workspace: Workspace,
    document: Document,
    options: FileOptions,
    checked: Checked,
    questions: Sequence[Sequence[str]],
) -> None:
    if workspace.is_unsaved(os.path.abspath(document.path)):
        return
    entry = [questions, _answers(workspace, questions), checked]
    key = _key(document.path, text_digest(document.text), options)
    workspace.store.put(key, json.dumps(entry).encode())


def prepare(workspace: Workspace, entries: Iterable[Kept]) -> None:
    """Answers together the questions that many of them ask."""
    wanted = defaultdict(set)
    for question in (each for entry in entries for each in entry.questions):
        if question[0] == "holders":
            wanted[question[1]].add(question[2])
    for scope, words in wanted.items():
        workspace.look_up(scope, words)


def _answers(workspace: Workspace, questions: Sequence[Sequence[str]]) -> str:
    answers = [getattr(workspace, name)(*arguments) for name, *arguments in questions]
    return digest_of(ascii(answers).encode())


def _key(path: str, digest: str, options: FileOptions) -> str:
    """Notes give paths from the current folder."""
    settings = sorted(options.codes), options.analysis
    return ascii(("findings", os.getcwd(), path, digest, settings))


def _finding(*fields: Any) -> Finding:
    notes, fix = tuple(Note(*each) for each in fields[9]), fields[10]
    fix = fix and Fix(fix[0], fix[1], tuple(Edit(*each) for each in fix[2]))
    return Finding(*fields[:9])._replace(notes=notes, fix=fix)

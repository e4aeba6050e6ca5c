"""Merges what a run's processes wrote down."""

from __future__ import annotations

import os
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult, Finding, Note
from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.session import Entry
from cudalint.source import files
from cudalint.source.document import Document


class Outcome(NamedTuple):
    results: list[FileResult]
    ordered: list[tuple[str, int]]
    """The `elapsed_time` lines that were properly ordered each time they ran."""
    unseen: list[str]

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]


def merge(entries: list[Entry]) -> Outcome:
    def places(kind: str) -> set[tuple[str, int]]:
        return {_place(entry["at"]) for entry in entries if entry["kind"] == kind}

    waited = places("waited")
    faults: dict[tuple[str, int, str], Entry] = {}
    for entry in entries:
        if entry["kind"] == "fault" or (
            entry["kind"] == "idle" and _place(entry["at"]) not in waited
        ):
            faults.setdefault((*_place(entry["at"]), entry["code"]), entry)
    results = []
    for path in sorted({path for path, _, _ in faults}):
        text = _text_of(path)
        findings = [_finding(*key, faults[key], text) for key in sorted(faults) if key[0] == path]
        results.append(FileResult(path, tuple(findings), text))
    unseen = sorted({entry["what"] for entry in entries if entry["kind"] == "unseen"})
    return Outcome(results, sorted(places("ordered") - places("fault")), unseen)


def shown_path(path: str) -> str:
    inside = os.path.join(os.path.realpath(os.getcwd()), "")
    return (
        os.path.realpath(path).removeprefix(inside)
        if os.path.isabs(path)
        else os.path.normpath(path)
    )


def _place(at: list[str | int]) -> tuple[str, int]:
    return shown_path(str(at[0])), int(at[1])


def _text_of(path: str) -> str:
    try:
        return Document.decode(path, files.read(path)).text
    except NotAnalysedError:
        return ""


def _finding(path: str, line: int, code: str, entry: Entry, text: str) -> Finding:
    rule, source = all_rules()[code], "".join(text.split("\n")[line - 1 : line])
    start, end = len(source) - len(source.lstrip()) + 1, len(source.rstrip()) + 1
    notes = tuple(Note(*_place(at), entry["note"]) for at in entry["recorded"])
    return Finding(path, line, start, code, line, end, rule.name, "error", entry["evidence"], notes)

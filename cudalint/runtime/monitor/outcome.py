"""Merges what a run's processes wrote down."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult, Finding, Note
from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.session import Entry
from cudalint.source import files, noqa
from cudalint.source.document import Document

_FOLLOWS_FROM = {"CUD403": ("CUD401",), "CUD303": ("CUD301",)}


class Outcome(NamedTuple):
    results: list[FileResult]
    ordered: list[tuple[str, int]]
    """The `elapsed_time` lines that were properly ordered each time they ran."""
    unseen: list[str]
    watched: dict[str, int]
    """The `operations` and `lines` that were watched closely, and how often it fell back."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]


def merge(entries: list[Entry]) -> Outcome:
    def places(kind: str) -> set[tuple[str, int]]:
        return {place_of(entry["at"]) for entry in entries if entry["kind"] == kind}

    waited = places("waited")
    faults: dict[tuple[str, int, str], Entry] = {}
    for entry in (*entries, *_wrong_laps(entries)):
        if entry["kind"] == "fault" or (
            entry["kind"] == "idle" and place_of(entry["at"]) not in waited
        ):
            faults.setdefault((*place_of(entry["at"]), entry["code"]), entry)
    faults = {key: each for key, each in faults.items() if not _is_left_out(key, each, faults)}
    results = []
    for path in sorted({path for path, _, _ in faults}):
        text = text_of(path)
        findings = [_finding(*key, faults[key], text) for key in sorted(faults) if key[0] == path]
        results.append(FileResult(path, tuple(findings), text))
    unseen = sorted({entry["what"] for entry in entries if entry["kind"] == "unseen"})
    totals = [entry for entry in entries if entry["kind"] == "watched"]
    watched = {key: sum(each[key] for each in totals) for key in ("operations", "lines", "falls")}
    return Outcome(results, sorted(places("ordered") - places("fault")), unseen, watched)


def _wrong_laps(entries: list[Entry]) -> Iterator[Entry]:
    """A line is wrong if most of its laps are. The close watch slows the host, and first calls
    load kernels, so each kind of lap counts only where there is no other.
    """
    excused = [entry["way"] for entry in entries if entry["kind"] == "no lap"]
    by_way: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry["kind"] == "lap" and entry["way"] not in excused:
            by_way[repr((entry["way"], entry["opening"]))].append(entry)
    for laps in by_way.values():
        warm = [each for each in laps[1:] if not each["is_set_up"]]
        telling = [each for each in warm if not each["is_watched"]] or warm or laps
        for code in ("CUD301", "CUD303"):
            wrong = [each for each in telling if each["code"] == code]
            if len(wrong) * 2 + (not warm) > len(telling):
                lap = wrong[len(wrong) // 2]
                ends, note = (lap["way"][0], lap["opening"][0]), "the clock starts here"
                if code == "CUD303":
                    ends, note = ends[::-1], "and is read here"
                yield {**lap, "kind": "fault", "at": ends[0], "recorded": ends[1:], "note": note}


def _is_left_out(key: tuple[str, int, str], entry: Entry, faults: Container[object]) -> bool:
    """It is silenced at either end, or follows from another fault at its line."""
    path, line, code = key
    ends = [(path, line), *map(place_of, entry["recorded"])]
    follows = any((path, line, cause) in faults for cause in _FOLLOWS_FROM.get(code, ()))
    return follows or any(noqa.is_silenced(code, n, text_of(file)) for file, n in ends)


def shown_path(path: str) -> str:
    inside = os.path.join(os.path.realpath(os.getcwd()), "")
    return (
        os.path.realpath(path).removeprefix(inside)
        if os.path.isabs(path)
        else os.path.normpath(path)
    )


def place_of(at: Sequence[str | int]) -> tuple[str, int]:
    return shown_path(str(at[0])), int(at[1])


def text_of(path: str) -> str:
    try:
        return Document.decode(path, files.read(path)).text
    except NotAnalysedError:
        return ""


def _finding(path: str, line: int, code: str, entry: Entry, text: str) -> Finding:
    rule, source = all_rules()[code], "".join(text.split("\n")[line - 1 : line])
    start, end = len(source) - len(source.lstrip()) + 1, len(source.rstrip()) + 1
    notes = tuple(Note(*place_of(at), entry["note"]) for at in entry["recorded"])
    return Finding(path, line, start, code, line, end, rule.name, "error", entry["evidence"], notes)

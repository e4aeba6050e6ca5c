"""The timeline file: a Chrome trace, with one event a line so that a cut file is still of use."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TextIO

from cudalint.core.errors import UsageError
from cudalint.runtime import session
from cudalint.runtime.session import Entry

VERSION = 1
HOST_TRACK = 0

_PHASES = {"begin": "B", "end": "E", "stall": "X"}
"""Any other mark is an instant."""
_EVENTS_BEGIN = re.compile(r'"traceEvents"\s*:\s*\[')
_VERSION = re.compile(r'"cudalintTimelineVersion"\s*:\s*(\d{1,9})')
_BETWEEN = re.compile(r"[\s,]*")


def from_journals(folder: str) -> Iterator[Entry]:
    """A process that never had a rank gets the first number that is free."""
    ranks = {path: _rank_in(path) for path in session.journals(folder, "timeline")}
    free = (number for number in count() if number not in ranks.values())
    for path, rank in ranks.items():
        pid = next(free) if rank is None else rank
        yield _name("process_name", pid, HOST_TRACK, f"rank {pid}")
        yield _name("thread_name", pid, HOST_TRACK, "host")
        tracks: dict[str, int] = {}
        for entry in session.read_journal(path):
            if "stream" in entry and entry["stream"] not in tracks:
                tracks[entry["stream"]] = len(tracks) + 1
                yield _name("thread_name", pid, len(tracks), entry["stream"])
            yield _event(entry, pid, tracks.get(entry.get("stream", ""), HOST_TRACK))


def write(file: TextIO, events: Iterable[Entry]) -> Iterator[Entry]:
    """Passes the events on, so that they can be summed up as they are written."""
    file.write(f'{{"cudalintTimelineVersion": {VERSION}, "displayTimeUnit": "ms", "traceEvents": [')
    for place, event in enumerate(events):
        file.write((",\n" if place else "\n") + json.dumps(event))
        yield event
    file.write("\n]}\n")


def read(path: str, say: Callable[[str], None]) -> Iterator[Entry]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    version, opening = _VERSION.search(text), _EVENTS_BEGIN.search(text)
    if version is None:
        raise UsageError(f"{path} is not a cudalint timeline")
    if int(version.group(1)) > VERSION:
        raise UsageError(
            f"{path} has format {version.group(1)}; this cudalint reads up to {VERSION}"
        )
    return _events(
        text,
        opening.end() if opening else len(text),
        lambda: say(f"{path} is cut short, and was read as far as it goes."),
    )


def _events(text: str, offset: int, on_cut: Callable[[], None]) -> Iterator[Entry]:
    decoder = json.JSONDecoder()
    while (gap := _BETWEEN.match(text, offset)) and not text.startswith("]", gap.end()):
        try:
            event, offset = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            on_cut()
            return
        if isinstance(event, dict):
            yield event


def _rank_in(path: str) -> int | None:
    ranks = (entry["rank"] for entry in session.read_journal(path) if entry["rank"] is not None)
    return next(ranks, None)


def _name(kind: str, pid: int, tid: int, name: str) -> Entry:
    return {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}}


def _event(entry: Entry, pid: int, tid: int) -> Entry:
    arguments: Entry = {key: entry[key] for key in ("step", "world") if key in entry}
    arguments.update(entry.get("details", {}))
    lasted = entry.get("lasted", 0)
    if "gpu" in entry:
        arguments["host_ts"] = entry["host"] // 1000
    return {
        "ph": _PHASES.get(entry["mark"], "i"),
        "name": entry.get("name", "exit"),
        "cat": entry.get("by", entry["mark"]),
        "pid": pid,
        "tid": tid,
        "ts": (entry["gpu" if "gpu" in entry else "host"] - lasted) // 1000,
        "args": arguments,
    } | ({"dur": lasted // 1000} if "lasted" in entry else {})

"""Adds up the waits of a run's processes, and lays them out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cudalint.report.text import plural
from cudalint.runtime.monitor.outcome import place_of, text_of
from cudalint.runtime.session import Entry

_SUMMED = ("count", "steps", "waited", "warm_up_count", "warm_up_waited")
_WIDEST_CALL = 60


class Stall(NamedTuple):
    path: str
    line: int
    call: str
    wait: str
    waits: int
    per_step: float | None
    """In the steps in which the line waited at all."""
    waited_ms: float
    idle_ms: float | None
    warm_up_waits: int
    warm_up_waited_ms: float


def merge(entries: list[Entry]) -> list[Stall]:
    """Worst first. Each process writes its totals again and again, so its last ones count."""
    latest = {each["process"]: each["lines"] for each in entries if each["kind"] == "stalls"}
    by_place: dict[tuple[str, int], list[Entry]] = {}
    for row in (row for rows in latest.values() for row in rows):
        by_place.setdefault(place_of(row["at"]), []).append(row)
    stalls = [_stall(*place, rows) for place, rows in by_place.items()]
    return sorted(stalls, key=lambda e: (-(e.idle_ms or 0), -e.waited_ms, -e.warm_up_waited_ms))


def _stall(path: str, line: int, rows: list[Entry]) -> Stall:
    count, steps, waited, early, early_waited = (sum(row[key] for row in rows) for key in _SUMMED)
    idle = [row["idle"] for row in rows if row["idle"] is not None]
    return Stall(
        path,
        line,
        "".join(text_of(path).split("\n")[line - 1 : line]).strip(),
        rows[0]["wait"],
        count,
        round(count / steps, 2) if steps else None,
        round(waited * 1000, 3),
        round(sum(idle) * 1000, 3) if idle else None,
        early,
        round(early_waited * 1000, 3),
    )


def lines(stalls: list[Stall]) -> Iterator[str]:
    table = [("waits", "a step", "host waited", "GPU idle", "line")]
    for each in (each for each in stalls if each.waits):
        rate = "-" if each.per_step is None else f"{each.per_step:g}"
        idle = "-" if each.idle_ms is None else f"{each.idle_ms:.1f} ms"
        table.append((f"{each.waits:,}", rate, f"{each.waited_ms:.1f} ms", idle, _named(each)))
    widths = [max(len(row[column]) for row in table) for column in range(4)]
    for row in table if table[1:] else ():
        yield "  ".join([*map(str.rjust, row, widths), row[-1]])
    if not table[1:]:
        yield "The host never waited after the warm-up."
    if early := [each for each in stalls if each.warm_up_waits]:
        yield "In the warm-up:"
        for each in early:
            cost = f"{plural(each.warm_up_waits, 'wait')}, {each.warm_up_waited_ms:.1f} ms"
            yield f"  {cost}  {_named(each)}"


def _named(stall: Stall) -> str:
    call = stall.call if len(stall.call) <= _WIDEST_CALL else stall.call[: _WIDEST_CALL - 1] + "…"
    return f"{stall.path}:{stall.line}  {call}"

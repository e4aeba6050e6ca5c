"""Replays what a real GPU told the close watch, as `tests/gpu/record_accesses.py` recorded it."""

import json

import pytest

from cudalint.runtime.monitor.ordering import Ordering
from cudalint.runtime.monitor.stacks import Origin
from cudalint.runtime.watch.memory import Access, Memory, Region

from support import FIXTURES, TRACES, expected

WAITS = ("stream_waits", "event_is_done", "stream_is_done", "device_is_done")


def calls_of(name):
    lines = (TRACES / f"accesses/{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines[1:]]


def restored(value):
    match value:
        case [lane, region, is_write, [place, is_own], operation, tick]:
            origin = Origin(restored(place), is_own)
            return Access(restored(lane), Region(*region), is_write, origin, operation, tick)
        case list():
            return tuple(value)
    return value


def faults_in(calls):
    faults, ordering = [], Ordering()
    parts = {"ordering": ordering, "memory": Memory(ordering, faults.append)}
    for part, name, *arguments in calls:
        getattr(parts[part], name)(*map(restored, arguments))
    return sorted({(each.later.origin.place[1], each.code) for each in faults})


@pytest.mark.parametrize("name", sorted(each.stem for each in TRACES.glob("accesses/*")))
def test_the_marked_lines_are_reported_and_no_other(name):
    assert faults_in(calls_of(name)) == expected((FIXTURES / f"scripts/{name}.py").read_text())


def test_a_right_program_races_once_its_waits_are_taken_out():
    assert faults_in(each for each in calls_of("ok_offload_round_trip") if each[1] not in WAITS)

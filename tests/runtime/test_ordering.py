"""The monitor's logic, with no GPU: on traces from one, and on traces written out for two."""

import json

import pytest

from cudalint.runtime.monitor import outcome
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.monitor.ordering import Ordering

from support import TRACES, write


def functions(name):
    return [json.loads(line) for line in (TRACES / name).read_text().splitlines()[1:]]


def faults_in(operations):
    ordering = Ordering()
    results = [getattr(ordering, name)(*arguments) for name, *arguments in operations]
    return sorted({code for result in results for code in result or ()})


def test_a_recorded_run_in_which_nothing_raised_shows_every_faulty_function():
    recorded = functions("events_unfinished.jsonl")
    flagged = [each["function"] for each in recorded if faults_in(each["operations"]) == ["CUD101"]]
    faulty = [each["function"] for each in recorded if each["function"].startswith("bug_")]
    assert len(faulty) == 15
    # The last is unordered too, and is excused by its `try`, which is not the ordering's concern.
    assert flagged == [*faulty, "ok_the_error_is_the_signal"]


@pytest.mark.parametrize(
    "trace", functions("two_devices_synthetic.jsonl"), ids=lambda t: t["function"]
)
def test_two_devices(trace):
    assert faults_in(trace["operations"]) == trace["faults"]


def test_its_size_does_not_grow_with_the_run():
    ordering = Ordering()
    for event in range(1, 20_000):
        ordering.record(event, 0, event % 4)
        ordering.stream_waits(event, 0, 0)
        ordering.forget(event - 2)
    assert len(ordering) == 4 + 2


SOURCE = """\
record()
try:
    read()
except RuntimeError:
    pass
try:
    record(); read()
except RuntimeError:
    pass
print(-end.elapsed_time(start))
"""


@pytest.mark.parametrize(
    ("code", "recorded", "read", "is_reported"),
    [
        ("CUD101", 1, 3, False),
        ("CUD101", 7, 7, True),
        ("CUD104", 1, 10, False),
        ("CUD104", 1, 3, True),
    ],
)
def test_a_fault_that_its_author_meant_is_not_reported(tmp_path, code, recorded, read, is_reported):
    path, entries = str(write(tmp_path, {"a.py": SOURCE}) / "a.py"), []
    monitor = Monitor(entries.append)
    monitor.recorded_at[2] = ((path, recorded),)
    for _ in range(3):
        monitor.after_read((1, 2), {code: 2}, ((path, read),), None)
    assert len(entries) == is_reported
    assert [(f.line, f.code) for f in outcome.merge(entries).findings] == [
        (read, code)
    ] * is_reported


def test_a_wait_is_idle_only_if_it_is_in_every_round():
    entries = []
    monitor = Monitor(entries.append)
    for line, is_recorded in [(1, False), (1, True), (2, False)]:
        monitor.after_wait(is_recorded, (("a.py", line),))
    assert [(f.line, f.code) for f in outcome.merge(entries).findings] == [(2, "CUD103")]

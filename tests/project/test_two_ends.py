"""A fault that spans two files is reported once, and is silenced or brought up from either."""

import json

import pytest

from support import BUG, codes_by_path, cudalint, findings, write

LAYER = "def gate(x):\n    return x * x.sum().item()\n"
MAIN = """\
import torch
from layer import gate
x = torch.ones(8, device="cuda")
with torch.cuda.graph(torch.cuda.CUDAGraph()):
    y = gate(x)
"""
FAULT = [("main.py", "CUD404")]


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, {"layer.py": LAYER, "main.py": MAIN, "setup.py": ""})


def test_it_is_reported_once(project):
    assert codes_by_path(cwd=project) == FAULT
    assert codes_by_path("layer.py", cwd=project) == []


@pytest.mark.parametrize("name", ["layer.py", "main.py"])
def test_a_noqa_at_either_end_silences_it(project, name):
    text = (project / name).read_text().rstrip()
    write(project, {name: f"{text}  # noqa: CUD101\n"})
    assert codes_by_path(cwd=project) == FAULT
    write(project, {name: f"{text}  # noqa: CUD404\n"})
    assert codes_by_path(cwd=project) == []


@pytest.mark.parametrize("name", ["layer.py", "main.py"])
def test_a_baseline_entry_for_either_end_silences_it(project, name):
    source = (project / name).read_text().splitlines()[-1].strip()
    entry = {"path": name, "code": "CUD404", "source": source}
    write(project, {"known.json": json.dumps({"version": 1, "findings": [entry]})})
    assert codes_by_path("--baseline=known.json", cwd=project) == []


def test_affected_adds_only_the_findings_with_a_note_in_a_named_file(project):
    write(project, {"other.py": BUG})
    assert codes_by_path("--affected", "layer.py", cwd=project) == FAULT
    assert codes_by_path("--affected", "setup.py", cwd=project) == []


def test_affected_fixes_no_file_that_was_not_named(tmp_path):
    user = BUG.replace("start.elapsed_time(end)", "read(start, end)")
    files = {
        "main.py": f"from util import read\n{user}",
        "util.py": "def read(start, end):\n    return start.elapsed_time(end)\n",
    }
    write(tmp_path, files)
    assert [f["fix"] for f in findings("--affected", "util.py", cwd=tmp_path)] == [None]
    assert cudalint("--affected", "--fix", "util.py", cwd=tmp_path).returncode == 1
    assert {name: (tmp_path / name).read_text() for name in files} == files


@pytest.mark.parametrize(
    "neighbour",
    [b"from layer import gate\ngate(", b"from layer import gate\n" + b"gate(1)\n" * 400_000],
    ids=["broken", "huge"],
)
def test_a_bad_file_elsewhere_costs_only_its_own_facts(project, neighbour):
    write(project, {"bad.py": neighbour})
    assert codes_by_path("main.py", "layer.py", cwd=project) == FAULT


def test_a_download_is_not_left_to_strangers_if_another_file_names_its_method(tmp_path):
    pool = 'class Pool:\n    def slots(self):\n        return self.x.to("cpu", non_blocking=True)\n'
    write(tmp_path, {"pyproject.toml": "", "pool.py": pool})
    assert [each["code"] for each in findings(cwd=tmp_path)] == ["CUD402"]
    write(tmp_path, {"user.py": "def save(pool):\n    return pool.slots()\n"})
    assert findings(cwd=tmp_path) == []


def test_a_shared_timer_names_each_caller_that_it_is_wrong_for(tmp_path):
    timer = """
        import time, torch
        def measure(work, x):
            began = time.time()
            work(x)
            print(time.time() - began)
        x = torch.ones(8, 8, device="cuda")
        measure(lambda x: x @ x, x)
        measure(lambda x: x.sum().item(), x)
        measure(lambda x: x.softmax(1), x)
    """
    (finding,) = findings(cwd=write(tmp_path, {"timer.py": timer}))
    callers = [each for each in finding["notes"] if each["message"].endswith("from here")]
    assert [each["line"] - finding["line"] for each in callers] == [2, 4]

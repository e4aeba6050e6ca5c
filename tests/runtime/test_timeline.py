"""Real ranks under the real torchrun, on the CPU."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support import FIXTURES, TORCHRUN, cudalint, run_module, started, wait_until

JOB = Path(__file__).with_name("ddp_job.py")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
LATE = r"rank 1 is late: (\d+) ms at the start of forward, in 1[12] of 12 steps"


@pytest.fixture(scope="module")
def sleepy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timeline")
    done = cudalint("run", "--timeline", "t.json", *TORCHRUN, JOB, "sleeps", cwd=folder, env=NO_GPU)
    assert done.returncode == 0, done.stderr
    return folder, done


@pytest.mark.torch
def test_the_late_rank_is_named(sleepy):
    _, done = sleepy
    assert 100 < int(re.search(LATE, done.stdout)[1]) < 400
    assert "rank 0" not in done.stdout
    assert "stopped" not in done.stdout
    assert "host times only" in done.stdout


@pytest.mark.torch
def test_the_file_is_a_chrome_trace_with_a_process_for_each_rank(sleepy):
    trace = json.loads((sleepy[0] / "t.json").read_text())
    assert trace["cudalintTimelineVersion"] == 1
    for rank in (0, 1):
        edges = [e for e in trace["traceEvents"] if e["pid"] == rank and e.get("cat") == "ddp"]
        step = [(name, edge) for name in ("forward", "backward", "communication") for edge in "BE"]
        assert [(e["name"], e["ph"]) for e in edges] == step * 12
        assert [e["ts"] for e in edges] == sorted(e["ts"] for e in edges)


@pytest.mark.torch
def test_the_files_of_two_machines_are_merged(sleepy):
    folder = sleepy[0]
    trace = json.loads((folder / "t.json").read_text())
    for rank in (0, 1):
        events = [event for event in trace["traceEvents"] if event["pid"] == rank]
        (folder / f"{rank}.json").write_text(json.dumps(trace | {"traceEvents": events}, indent=1))
    output = cudalint("timeline", "0.json", "1.json", "--merge", "both.json", cwd=folder).stdout
    assert re.search(LATE, output)
    assert "trusts the clocks" in output
    merged = json.loads((folder / "both.json").read_text())["traceEvents"]
    assert len(merged) == len(trace["traceEvents"])


@pytest.mark.torch
def test_a_truncated_file_is_read_as_far_as_it_goes(sleepy):
    folder = sleepy[0]
    text = (folder / "t.json").read_text()
    (folder / "cut.json").write_text(text[: len(text) * 9 // 10])
    done = cudalint("timeline", "cut.json", cwd=folder)
    assert (done.returncode, "is cut short" in done.stderr) == (0, True)
    assert "rank 1 is late" in done.stdout


@pytest.mark.torch
def test_a_rank_that_dies_is_named_with_its_phase(tmp_path):
    command = ["run", "--timeline", "t.json", *TORCHRUN, JOB, "dies"]
    done = run_module("cudalint", *command, cwd=tmp_path, env=NO_GPU)
    assert done.returncode == 1
    assert re.findall(r"rank \d stopped.*", done.stdout) == ["rank 1 stopped in step 5, in forward"]


def forked(how, folder):
    job, env = JOB.with_name("forked_job.py"), NO_GPU | {"GLOO_SOCKET_IFNAME": "lo"}
    command = ["run", "--timeline", "t.json", job, how]
    return started(*command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True)


@pytest.mark.torch
def test_forked_ranks_end_normally_and_a_data_class_has_all_its_phases(tmp_path):
    output, _ = forked("works", tmp_path).communicate()
    assert ("2 ranks, 3 DDP steps" in output, "stopped" in output) == (True, False)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    begun = [event["name"] for event in events if event["pid"] == 0 and event["ph"] == "B"]
    assert begun == ["forward", "backward", "communication"] * 3


@pytest.mark.torch
@pytest.mark.parametrize("how", ["dies", "hangs"])
def test_a_rank_that_never_takes_a_step_is_named(tmp_path, how):
    process = forked(how, tmp_path)
    if how == "hangs":
        wait_until((tmp_path / "stepping").exists)
        process.terminate()
    output, _ = process.communicate()
    assert "2 ranks" in output
    assert re.findall(r"rank \d stopped.*", output) == ["rank 1 stopped before its first step"]


@pytest.mark.torch
def test_steps_come_from_fsdp(tmp_path):
    job = JOB.with_name("plain_job.py")
    done = cudalint(
        "run", "--timeline", "t.json", *TORCHRUN, job, "shards", cwd=tmp_path, env=NO_GPU
    )
    assert "2 ranks, 4 FSDP steps" in done.stdout
    assert not re.search("stopped|never", done.stdout)


@pytest.mark.torch
def test_a_hang_names_the_collective_its_line_and_the_rank_that_never_entered_it(tmp_path):
    command = ["run", "--timeline", "t.json", *TORCHRUN, JOB.with_name("plain_job.py"), "skips"]
    process = started(*command, cwd=tmp_path, env=NO_GPU, stdout=subprocess.PIPE, text=True)
    wait_until((tmp_path / "stuck").exists)
    process.terminate()
    for output in (process.communicate()[0], cudalint("timeline", "t.json", cwd=tmp_path).stdout):
        assert "2 ranks, 3 optimizer steps" in output
        assert "rank 0 is in all_reduce at plain_job.py:29; rank 1 never entered it" in output


@pytest.mark.torch
def test_a_program_that_runs_to_its_end_did_not_stop(tmp_path):
    (tmp_path / "a.py").write_text(
        "import torch\n"
        "weight = torch.ones(1, requires_grad=True)\n"
        "weight.sum().backward()\n"
        "torch.optim.SGD([weight], 0.1).step()\n"
    )
    done = cudalint("run", "--timeline", "t.json", "a.py", cwd=tmp_path, env=NO_GPU)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert ([each["name"] for each in events][-1], "stopped" in done.stdout) == ("exit", False)


def test_a_rank_that_left_no_trace_is_named(tmp_path):
    join = {"ph": "i", "name": "join", "cat": "join", "pid": 0, "ts": 1, "args": {"world": 3}}
    trace = {"cudalintTimelineVersion": 1, "traceEvents": [join]}
    (tmp_path / "t.json").write_text(json.dumps(trace))
    assert "ranks 1, 2 of 3 never joined" in cudalint("timeline", "t.json", cwd=tmp_path).stdout


def test_a_stored_file_of_format_1_still_opens(tmp_path):
    output = cudalint("timeline", FIXTURES / "timelines/format_1.json", cwd=tmp_path).stdout
    assert re.search(LATE, output)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"traceEvents": []}', "is not a cudalint timeline"),
        ('{"cudalintTimelineVersion": 99, "traceEvents": []}', "has format 99"),
        (None, "cannot read"),
    ],
)
def test_a_file_that_it_cannot_use_is_refused(tmp_path, content, complaint):
    if content:
        (tmp_path / "t.json").write_text(content)
    done = cudalint("timeline", "t.json", cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr) == (2, True)

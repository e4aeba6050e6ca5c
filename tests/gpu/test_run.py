"""`cudalint run` and `pytest --cudalint` on a real GPU, or on a stand-in for one."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support import (
    BUG,
    FIXTURES,
    MENDED,
    TORCHRUN,
    expected,
    run_module,
    runtime_report,
    sites,
    write,
)

CALL_ALL = Path(__file__).with_name("call_all.py")


@pytest.mark.usefixtures("either_gpu")
def test_faults_that_pass_by_luck_are_reported_and_nothing_else(tmp_path):
    text = Path(shutil.copy(FIXTURES / "events_unfinished.py", tmp_path)).read_text()
    for pause in ([], ["0.001"]):
        report, done = runtime_report("run", CALL_ALL, "events_unfinished", *pause, cwd=tmp_path)
        assert (sites(report["findings"]), done.returncode) == (expected(text), 1)
        assert len(report["ordered"]) >= 12
    assert "raised" not in done.stdout


@pytest.mark.usefixtures("either_gpu")
def test_misused_events(tmp_path):
    text = Path(shutil.copy(FIXTURES / "events_misused.py", tmp_path)).read_text()
    report, _ = runtime_report("run", CALL_ALL, "events_misused", cwd=tmp_path)
    assert sites(report["findings"]) == [site for site in expected(text) if site[1] != "CUD105"]


ELSEWHERE = """\
import os, threading, time, torch

def race(make, wait=lambda end: None):
    start, end = make(enable_timing=True), make(enable_timing=True)
    start.record(), end.record(), wait(end), time.sleep(0.05)
    return start, end

def in_a_child(_):
    torch.cuda.Event.elapsed_time(*race(torch.cuda.Event))  # expect: CUD101

def in_a_thread():
    start, end = race(torch.Event)
    start.elapsed_time(end)  # expect: CUD101

def polled(end):
    while not torch.accelerator.current_stream().query():
        pass

if __name__ == "__main__":
    if not os.fork():
        os._exit(0)
    torch.multiprocessing.spawn(in_a_child)
    thread = threading.Thread(target=in_a_thread)
    thread.start(), thread.join()
    for wait in (torch.Event.synchronize, polled, lambda _: torch.accelerator.synchronize()):
        start, end = race(torch.Event, wait)
        start.elapsed_time(end)
    start, end = (torch.cuda.Event(enable_timing=True, external=True) for _ in range(2))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        start.record(), end.record()
    graph.replay(), end.synchronize(), start.elapsed_time(end)
    graph.replay(), time.sleep(0.05), start.elapsed_time(end)  # expect: CUD101
    os.kill(os.getpid(), 9)
"""


@pytest.mark.gpu
def test_threads_children_generic_events_graphs_and_a_kill(tmp_path):
    report, done = runtime_report("run", "a.py", cwd=write(tmp_path, {"a.py": ELSEWHERE}))
    assert (sites(report["findings"]), done.returncode) == (expected(ELSEWHERE), 137), done.stderr


COMPILED = """\
import torch
assert not torch.cuda.is_initialized()
graphs = []

def backend(graph, inputs):
    graphs.append([str(node.target) for node in graph.graph.nodes if node.op == "call_method"])
    return graph

@torch.compile(backend=backend)
def step(x, start, end):
    start.record()
    y = x.sin()
    end.record()
    print(y.sum().item() > 0)
    return y.cos(), end.query()

step(torch.ones(8, device="cuda"), torch.Event(), torch.Event())
print(graphs, sorted(torch._dynamo.utils.counters["frames"].items()))
"""


@pytest.mark.gpu
def test_compiled_code_behaves_as_without_the_monitor(tmp_path):
    plain = run_module("a", cwd=write(tmp_path, {"a.py": COMPILED}))
    assert plain.returncode == 0, plain.stderr
    _, watched = runtime_report("run", "--timeline", "t.json", "a.py", cwd=tmp_path)
    assert (watched.returncode, watched.stdout) == (0, plain.stdout), watched.stderr


@pytest.mark.gpu
def test_an_exception_survives_the_freeing_of_a_tensor(tmp_path):
    source = """
        import torch
        try:
            (torch.ones(8, device="cuda") * 2).view(3)
        except RuntimeError:
            print("caught")
    """
    _, done = runtime_report("run", "a.py", cwd=write(tmp_path, {"a.py": source}))
    assert (done.returncode, done.stdout) == (0, "caught\n"), done.stderr


@pytest.mark.gpu
def test_the_timeline_has_gpu_times_and_names_the_late_rank(tmp_path):
    job = FIXTURES.parent / "tests/runtime/ddp_job.py"
    report, _ = runtime_report(
        "run", "--timeline", "t.json", *TORCHRUN, job, "sleeps", "cuda", cwd=tmp_path
    )
    summary = "\n".join(report["timeline"])
    assert re.findall(r"rank (\d) is late.*start of forward", summary) == ["1"]
    assert summary.count("the GPU lags the host") == 2


@pytest.mark.gpu
def test_the_lag_is_the_work_that_was_queued(tmp_path):
    source = MENDED.replace("end.record()", "torch.cuda._sleep(400_000_000)\nend.record()")
    _, done = runtime_report(
        "run", "--timeline", "t.json", "a.py", cwd=write(tmp_path, {"a.py": source})
    )
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    start, end = (event for event in events if "host_ts" in event["args"])
    assert (end["ts"] - start["ts"]) / 1000 == pytest.approx(float(done.stdout), rel=0.05)
    assert end["ts"] - end["args"]["host_ts"] > 100_000


@pytest.mark.usefixtures("either_gpu")
def test_pytest_fails_the_faulty_test_and_lists_the_skipped(tmp_path):
    def as_test(name, source):
        lucky = source.replace("print(", "import time; time.sleep(0.05); print(")
        return f"def test_{name}():\n" + "".join(f"    {line}\n" for line in lucky.splitlines())

    skipped = "import pytest\n@pytest.mark.skip('needs 8 GPUs')\ndef test_large(): pass\n"
    write(tmp_path, {"test_a.py": as_test("lucky", BUG) + as_test("right", MENDED) + skipped})
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = run_module(
        "pytest", "-p", "cudalint.pytest_plugin", "--cudalint", cwd=tmp_path, env=env
    ).stdout
    assert "1 failed, 1 passed, 1 skipped" in output
    assert "test_a.py:8:5: CUD101" in output
    assert "test_a.py::test_large: needs 8 GPUs" in output


NEUTRAL_GRAPH = """\
import time, torch
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
graph = torch.accelerator.Graph()
graph.capture_begin(), start.record(), end.record(), graph.capture_end()
graph.replay(), end.synchronize(), start.elapsed_time(end)
graph.replay(), time.sleep(0.05), start.elapsed_time(end)  # expect: CUD101
"""


def test_the_records_of_an_accelerators_graph_happen_at_each_replay(tmp_path, monkeypatch):
    """Only on the stand-in: the class is newer than the torch that the GPU tests have run on."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "runtime/stand_in"))
    report, done = runtime_report("run", "a.py", cwd=write(tmp_path, {"a.py": NEUTRAL_GRAPH}))
    assert sites(report["findings"]) == expected(NEUTRAL_GRAPH), done.stderr

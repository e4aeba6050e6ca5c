"""`cudalint verify` on a real GPU, and where it can be, on a stand-in for one."""

import shutil
from pathlib import Path

import pytest

from cudalint.runtime.verify import trial

from support import (
    BUG,
    FIXED,
    FIXTURES,
    MENDED,
    TORCHRUN,
    expected,
    run_module,
    runtime_report,
    write,
)

CALL_ALL = Path(__file__).with_name("call_all.py")


def verify(*arguments, cwd):
    report, done = runtime_report("verify", *arguments, cwd=cwd)
    verdicts = [(each["line"], each["code"], each["verdict"]) for each in report["findings"]]
    return verdicts, done.returncode


def verify_fixture(name, *flags, cwd):
    shutil.copy(FIXTURES / f"{name}.py", cwd)
    return verify(*flags, CALL_ALL, name, cwd=cwd)


def all_verified(name):
    return [(*site, "verified") for site in expected((FIXTURES / f"{name}.py").read_text())]


@pytest.mark.gpu
@pytest.mark.parametrize("attempt", range(10))
def test_the_verdicts_are_the_same_every_time(tmp_path, attempt):
    test_all_unfinished_events_are_verified(tmp_path)


@pytest.mark.usefixtures("either_gpu")
def test_all_unfinished_events_are_verified(tmp_path):
    assert verify_fixture("events_unfinished", cwd=tmp_path) == (
        all_verified("events_unfinished"),
        0,
    )
    assert (tmp_path / "events_unfinished.py").read_bytes() == (
        FIXTURES / "events_unfinished.py"
    ).read_bytes()


@pytest.mark.usefixtures("either_gpu")
def test_misused_events_and_writing_the_verified_fixes(tmp_path):
    wanted = [
        (n, c, "reproduced" if c == "CUD103" else v) for n, c, v in all_verified("events_misused")
    ]
    assert verify_fixture("events_misused", "--fix", cwd=tmp_path) == (wanted, 1)
    assert (tmp_path / "events_misused.py").read_text() == (FIXED / "events_misused.py").read_text()


@pytest.mark.gpu
def test_other_libraries(tmp_path):
    for library in ("cupy", "numba"):
        pytest.importorskip(library)
    assert verify_fixture("other_libraries", cwd=tmp_path) == (all_verified("other_libraries"), 0)


@pytest.mark.parametrize(
    "wrong",
    ["start.synchronize()", "end.synchronize(); import atexit, os; atexit.register(os._exit, 1)"],
)
@pytest.mark.usefixtures("either_gpu")
def test_a_wrong_fix_fails(tmp_path, monkeypatch, wrong):
    monkeypatch.chdir(write(tmp_path, {"a.py": BUG}))
    fixed = trial.Document("a.py", MENDED.replace("end.synchronize()", wrong))
    monkeypatch.setattr(trial.Trial, "_fixed", lambda *_: fixed)
    (verdict,) = trial.Trial(trial.Request(["a.py"], [], None, {}), print).verdicts(1)
    assert verdict.verdict == "fix-failed"


@pytest.mark.usefixtures("either_gpu")
def test_a_false_finding_a_line_that_never_runs_and_a_dropped_context(tmp_path):
    source = BUG.replace("print(", "eval('end.syn' + 'chronize()')\nprint(")
    source += "def never(start, end):\n    return start.elapsed_time(end)\n"
    write(
        tmp_path, {"a.py": source, "b.py": "import torch\ntorch.cuda.stream(torch.cuda.Stream())"}
    )
    assert verify("a.py", cwd=tmp_path) == (
        [(8, "CUD101", "not-reproduced"), (10, "CUD106", "not-reached")],
        3,
    )
    assert verify("b.py", cwd=tmp_path) == ([(2, "CUD205", "reproduced")], 1)


@pytest.mark.usefixtures("either_gpu")
def test_a_library_through_pytest(tmp_path):
    shutil.copy(FIXTURES / "events_from_outside.py", tmp_path)
    unseen_call = "importlib.import_module('events_from_outside').milliseconds(start, end)"
    lines = [*BUG.splitlines(), "end.record()", unseen_call]
    test = "import importlib\ndef test_it():\n" + "".join(f"    {n}\n" for n in lines)
    write(tmp_path, {"test_a.py": test})
    wanted = [(7, "CUD106", "verified"), (9, "CUD101", "verified")]
    assert verify("-m", "pytest", "-q", "-p", "no:cacheprovider", cwd=tmp_path) == (wanted, 0)


@pytest.mark.usefixtures("either_gpu")
def test_an_endless_script_ends_once_its_finding_is_seen(tmp_path):
    write(tmp_path, {"job.py": BUG + "import time\ntime.sleep(3600)\n"})
    assert verify("--only", "job.py:7", "job.py", cwd=tmp_path) == ([(7, "CUD101", "verified")], 0)


@pytest.mark.gpu
def test_an_endless_job_under_torchrun_ends_once_its_finding_is_seen(tmp_path):
    write(tmp_path, {"job.py": BUG + "import time\ntime.sleep(3600)\n"})
    report, done = runtime_report(
        "verify", "--only", "job.py:7", "--timeout", "120", *TORCHRUN, "job.py", cwd=tmp_path
    )
    assert [each["verdict"] for each in report["findings"]] == ["verified"]
    assert "time limit" not in done.stderr


@pytest.mark.usefixtures("either_gpu")
def test_a_device_rule_on_one_gpu_says_so(tmp_path):
    shutil.copy(FIXTURES / "devices_context.py", tmp_path)
    one_gpu = {"CUDA_VISIBLE_DEVICES": "0"}
    report, done = runtime_report("verify", CALL_ALL, "devices_context", cwd=tmp_path, env=one_gpu)
    assert ({each["verdict"] for each in report["findings"]}, done.returncode) == (
        {"needs-2-gpus"},
        3,
    )


@pytest.mark.usefixtures("either_gpu")
def test_an_ordering_error_at_a_line_with_no_finding_is_told(tmp_path):
    hidden = BUG.replace("end.record()", "torch.cuda._sleep(10**9), end.record()")
    hidden = hidden.replace("start.elapsed_time", "getattr(start, input())")
    write(tmp_path, {"a.py": hidden})
    done = run_module("cudalint", "verify", "a.py", cwd=tmp_path, input="elapsed_time")
    assert "a.py:7: CUD101 with no finding of the linter's: raised RuntimeError" in done.stdout
    assert (done.returncode, "nothing to verify" in done.stdout) == (3, False)


@pytest.mark.gpu
def test_a_fault_on_a_stream_of_cupys_shows(tmp_path):
    pytest.importorskip("cupy")
    script = shutil.copy(FIXTURES / "scripts/bug_cupy_null_stream.py", tmp_path)
    assert [each[1:] for each in verify(script, cwd=tmp_path)[0]] == [("CUD101", "verified")]

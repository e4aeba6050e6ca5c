"""`verify` and `run` for the faults that raise nothing: clocks, races, captures and statuses."""

import re
import shutil
from pathlib import Path

import pytest

from support import FIXTURES, expected, flags_of, run_module, runtime_report, sites, write

CALL_ALL = Path(__file__).with_name("call_all.py")
EVIDENCE = {
    "CUD301": r"reported [\d.]+ ms, real [\d.]+ ms|only by luck|still busy",
    "CUD302": "no order after the work",
    "CUD401": r"memory that `\w+` on another stream may still be",
    "CUD402": "in flight|only by luck",
    "CUD403": "freed for reuse",
    "CUD404": "(?i)raised .*captur",
    "CUD405": "in flight|only by luck",
    "CUD501": "nothing raised",
}
SCRIPTS = """allreduce_clock_after_wait capture_cleanup_sync capture_host_constant
    driver_memset_status metrics_dict_to_cpu offload_then_free pinned_view_read_next_step
    record_stream_inside_side_block staging_refilled_for_values sync_only_for_mps timing_decorator
    upload_stream_not_joined generator_prefetch stopwatch_class timeit_lambda cupy_clock
    array_view_refilled checkpoint_thread captured_loss_is_masked pipeline_of_two_stages""".split()


def assert_all_shown(report, text):
    assert sites(report["findings"]) == expected(text)
    for finding in report["findings"]:
        assert finding["verdict"] == ("verified" if finding["fix"] else "reproduced"), finding
        assert re.search(EVIDENCE[finding["code"]], finding["evidence"]), finding
        print(finding["line"], finding["code"], finding["verdict"], finding["evidence"])


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["clocks", "races", "capture_and_status"])
def test_every_finding_of_a_module_shows(tmp_path, name):
    text = Path(shutil.copy(FIXTURES / f"{name}.py", tmp_path)).read_text()
    report, done = runtime_report("verify", CALL_ALL, name, cwd=tmp_path)
    print(done.stdout, done.stderr)
    assert_all_shown(report, text)
    if name == "clocks":
        times = re.search(r"reported (\S+) ms, real (\S+) ms", report["findings"][2]["evidence"])
        assert float(times[2]) > 5 * float(times[1])


@pytest.mark.gpu
@pytest.mark.parametrize("name", SCRIPTS)
def test_the_finding_of_a_script_shows(tmp_path, name):
    text = Path(shutil.copy(FIXTURES / f"scripts/bug_{name}.py", tmp_path / "a.py")).read_text()
    for library in re.findall(r"(?m)^(?:import|from) (cupy|cuda\.bindings)", text):
        pytest.importorskip(library)
    strict = ["--strict"] if flags_of(text) else []
    report, done = runtime_report("verify", *strict, "a.py", cwd=tmp_path)
    print(done.stderr)
    assert_all_shown(report, text)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["clocks", "races"])
@pytest.mark.parametrize("level", ["new", "all", "off"])
def test_a_plain_run_reports_clocks_and_races(tmp_path, name, level):
    text = Path(shutil.copy(FIXTURES / f"{name}.py", tmp_path)).read_text()
    report, _ = runtime_report("run", "--watch", level, CALL_ALL, name, cwd=tmp_path)
    wanted = [each for each in expected(text) if level != "off" or each[1] in ("CUD301", "CUD402")]
    assert sites(report["findings"]) == wanted, report


PROJECT = {
    "timing.py": """
        import time

        class Stopwatch:
            def start(self):
                self.began = time.perf_counter()

            def stop(self):
                return time.perf_counter() - self.began
    """,
    "a.py": """\
        import time, torch
        from timing import Stopwatch

        x, watch = torch.ones(4096, 4096, device="cuda"), Stopwatch()
        watch.start()
        y = x @ x
        print(watch.stop())
        values = y.sum(0).to("cpu", non_blocking=True).tolist()
        began = time.time()
        y = x @ x
        eval("torch.cuda.syn" + "chronize()")
        print(time.time() - began)
    """,
}


@pytest.mark.usefixtures("either_gpu")
def test_across_files_in_one_statement_and_a_false_finding(tmp_path):
    report, _ = runtime_report("verify", "a.py", cwd=write(tmp_path, PROJECT))
    assert [(f["line"], f["code"], f["verdict"]) for f in report["findings"]] == [
        (7, "CUD301", "verified"),
        (8, "CUD402", "verified"),
        (12, "CUD301", "not-reproduced"),
    ]
    report, done = runtime_report("run", "--watch=off", "a.py", cwd=tmp_path)
    assert (sites(report["findings"]), done.returncode) == ([(7, "CUD301"), (8, "CUD402")], 1)


@pytest.mark.usefixtures("either_gpu")
def test_pytest_fails_a_test_that_reads_a_download_early(tmp_path, request):
    test = """\
        import torch

        def test_it():
            host = torch.ones(8, device="cuda").to("cpu", non_blocking=True)
            assert host.tolist() is not None
    """
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    flags = ["-p", "cudalint.pytest_plugin", "--cudalint"]
    flags += [] if request.node.get_closest_marker("gpu") else ["--cudalint-watch=off"]
    output = run_module("pytest", *flags, cwd=write(tmp_path, {"test_a.py": test}), env=env).stdout
    assert "test_a.py:5:5: CUD402" in output
    assert "1 failed" in output

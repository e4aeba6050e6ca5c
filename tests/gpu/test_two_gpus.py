"""The device rules on two GPUs, or on two contexts of one."""

import re
import shutil
from pathlib import Path

import pytest

from support import FIXTURES, TORCHRUN, expected, runtime_report, sites, write

pytestmark = pytest.mark.multi_gpu
CALL_ALL = Path(__file__).with_name("call_all.py")


@pytest.mark.parametrize("name", ["devices", "devices_context"])
def test_each_device_finding_shows_and_its_fix_cures_it(tmp_path, name):
    text = Path(shutil.copy(FIXTURES / f"{name}.py", tmp_path)).read_text()
    report, _ = runtime_report("verify", CALL_ALL, name, cwd=tmp_path)
    assert (sites(report["findings"]), set(report["statuses"])) == (expected(text), {0})
    for finding in report["findings"]:
        assert finding["verdict"] == ("verified" if finding["fix"] else "reproduced"), finding


def test_a_triton_launch_on_the_wrong_device(tmp_path):
    pytest.importorskip("triton")
    script = shutil.copy(FIXTURES / "scripts/bug_triton_second_gpu.py", tmp_path)
    report, _ = runtime_report("verify", script, cwd=tmp_path)
    assert [finding["verdict"] for finding in report["findings"]] == ["verified"]


def test_a_rank_that_never_sets_its_device_is_verified(tmp_path):
    script = shutil.copy(FIXTURES / "scripts/bug_rank_worker_no_set_device.py", tmp_path)
    report, _ = runtime_report("verify", "--ignore=CUD203", script, cwd=tmp_path)
    assert [finding["verdict"] for finding in report["findings"]] == ["verified"]


def test_a_run_sees_the_calls_that_fall_on_an_idle_device(tmp_path):
    text = Path(shutil.copy(FIXTURES / "devices.py", tmp_path)).read_text()
    report, done = runtime_report("run", CALL_ALL, "devices", cwd=tmp_path)
    # A stream of another device, and a wait for one of two busy devices, do no harm by themselves.
    harmless = [n for n, line in enumerate(text.split("\n"), 1) if "side = " in line]
    harmless += [n for n, line in enumerate(text.split("\n")) if "return outs" in line]
    wanted = [(n, code) for n, code in expected(text) if n not in harmless and code != "CUD205"]
    assert (sites(report["findings"]), report["status"]) == (wanted, 0), done.stderr


STRAY_RANK = """\
import os, torch

rank = int(os.environ["LOCAL_RANK"])
early = torch.ones(8, device="cuda")  # expect: CUD207
torch.cuda.set_device(rank)
print(torch.ones(8, device="cuda").sum().item())
"""


@pytest.mark.parametrize("is_faulty", [True, False])
def test_a_rank_that_makes_a_context_on_the_first_gpu(tmp_path, is_faulty):
    text = STRAY_RANK if is_faulty else re.sub(r"early.*", "", STRAY_RANK)
    report, done = runtime_report("run", *TORCHRUN, "a.py", cwd=write(tmp_path, {"a.py": text}))
    assert (sites(report["findings"]), report["status"]) == (expected(text), 0), done.stderr


EARLY_THREAD = """\
import threading, torch

has_begun = threading.Event()

def work():
    has_begun.wait()
    x = torch.ones(8, 8, device="cuda:1")
    x @ x
    torch.cuda.synchronize()  # expect: CUD201

thread = threading.Thread(target=work)
thread.start()
torch.ones(8, device="cuda:0").sum().item()
has_begun.set()
thread.join()
"""


def test_a_thread_that_began_before_cuda_is_watched(tmp_path):
    report, done = runtime_report("run", "a.py", cwd=write(tmp_path, {"a.py": EARLY_THREAD}))
    assert (sites(report["findings"]), report["status"]) == (expected(EARLY_THREAD), 0), done.stderr

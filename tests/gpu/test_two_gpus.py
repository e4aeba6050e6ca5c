"""The device rules on two GPUs. These tests have never been run on two physical ones."""

import shutil
from pathlib import Path

import pytest

from support import FIXTURES, expected, runtime_report, sites

pytestmark = pytest.mark.multi_gpu
CALL_ALL = Path(__file__).with_name("call_all.py")


@pytest.mark.parametrize("name", ["devices", "devices_context"])
def test_each_device_finding_shows_and_its_fix_cures_it(tmp_path, name):
    text = Path(shutil.copy(FIXTURES / f"{name}.py", tmp_path)).read_text()
    report, _ = runtime_report("verify", CALL_ALL, name, cwd=tmp_path)
    assert sites(report["findings"]) == expected(text)
    for finding in report["findings"]:
        assert finding["verdict"] == ("verified" if finding["fix"] else "reproduced"), finding


def test_a_triton_launch_on_the_wrong_device(tmp_path):
    pytest.importorskip("triton")
    script = shutil.copy(FIXTURES / "scripts/bug_triton_second_gpu.py", tmp_path)
    report, _ = runtime_report("verify", script, cwd=tmp_path)
    assert [finding["verdict"] for finding in report["findings"]] == ["verified"]


def test_the_monitor_sees_events_across_devices(tmp_path):
    text = Path(shutil.copy(FIXTURES / "devices.py", tmp_path)).read_text()
    report, _ = runtime_report("run", CALL_ALL, "devices", cwd=tmp_path)
    assert sites(report["findings"]) == [site for site in expected(text) if site[1] == "CUD202"]

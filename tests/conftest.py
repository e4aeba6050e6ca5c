"""Tests that need GPUs or torch are counted aloud when they cannot run."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

NEEDS = {"gpu": 1, "multi_gpu": 2}
TWO_CONTEXTS = Path(__file__).parent / "gpu/two_contexts"
not_run = Counter()


@cache
def gpu_count():
    # In a child, so that the test process never initialises CUDA.
    probe = [sys.executable, "-c", "import torch; print(torch.cuda.device_count())"]
    done = subprocess.run(probe, capture_output=True, text=True)
    return int(done.stdout) if done.returncode == 0 else 0


@cache
def two_contexts():
    """The library that shows one GPU as two devices, or `None` with no compiler."""
    if not shutil.which("cc"):
        return None
    library = Path(os.environ["CUDALINT_CACHE_DIR"], f"two_contexts.{os.getpid()}.so")
    source = TWO_CONTEXTS / "two_contexts.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, source, "-ldl", "-lpthread"], check=True
    )
    return library


def device_count():
    return 2 if gpu_count() == 1 and two_contexts() else gpu_count()


@pytest.fixture(autouse=True)
def second_device(request, monkeypatch):
    if request.node.get_closest_marker("multi_gpu"):
        is_real = gpu_count() > 1
        request.node.user_properties.append(
            ("ran on", "two GPUs" if is_real else "two contexts of one GPU")
        )
        if not is_real:
            monkeypatch.setenv("LD_PRELOAD", str(two_contexts()))
            monkeypatch.setenv("PYTHONPATH", str(TWO_CONTEXTS), prepend=os.pathsep)


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpus",
        type=int,
        default=0,
        metavar="N",
        help="fail, in place of skipping, the tests that need up to N GPUs",
    )


def pytest_configure(config):
    cache = tempfile.TemporaryDirectory(prefix="cudalint-cache-")
    os.environ["CUDALINT_CACHE_DIR"] = cache.name
    config.add_cleanup(cache.cleanup)
    config.addinivalue_line("markers", "torch: needs the real torch, but no GPU")
    for marker, count in NEEDS.items():
        config.addinivalue_line("markers", f"{marker}: needs {count} device(s)")


@pytest.fixture(params=[pytest.param("real", marks=pytest.mark.gpu), "stand-in"])
def either_gpu(request, monkeypatch):
    """Runs a test on the real GPU, and also on a stand-in for torch, which CI can run."""
    if request.param == "stand-in":
        folder = Path(__file__).parent / "runtime/stand_in"
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not find_spec("torch"):
        reason = "needs torch, which is not installed"
        not_run["torch", reason] += 1
        pytest.skip(reason)
    for marker, count in NEEDS.items():
        if item.get_closest_marker(marker) and device_count() < count:
            reason = f"needs {count} GPU(s), and this machine has {gpu_count()}"
            not_run[marker, reason] += 1
            if count <= item.config.getoption("--require-gpus"):
                pytest.fail(reason, pytrace=False)
            pytest.skip(reason)


def pytest_terminal_summary(terminalreporter):
    reports = (r for key in ("passed", "failed") for r in terminalreporter.stats.get(key, ()))
    places = Counter(dict(getattr(each, "user_properties", ())).get("ran on") for each in reports)
    for place in filter(None, places):
        terminalreporter.write_line(f"{places[place]} multi_gpu test(s) ran on {place}")
    for (marker, reason), count in sorted(not_run.items()):
        terminalreporter.write_line(
            f"NOT RUN: {count} {marker} test(s): each {reason}", yellow=True
        )

"""Tests that need GPUs are counted aloud when they cannot run."""

import subprocess
import sys
from collections import Counter
from functools import cache

import pytest

NEEDS = {"gpu": 1, "multi_gpu": 2}
not_run = Counter()


@cache
def gpu_count():
    # In a child, so that the test process never initialises CUDA.
    probe = [sys.executable, "-c", "import torch; print(torch.cuda.device_count())"]
    done = subprocess.run(probe, capture_output=True, text=True)
    return int(done.stdout) if done.returncode == 0 else 0


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpus",
        type=int,
        default=0,
        metavar="N",
        help="fail, in place of skipping, the tests that need up to N GPUs",
    )


def pytest_configure(config):
    for marker, count in NEEDS.items():
        config.addinivalue_line("markers", f"{marker}: needs {count} real GPU(s)")


def pytest_runtest_setup(item):
    for marker, count in NEEDS.items():
        if item.get_closest_marker(marker) and gpu_count() < count:
            reason = f"needs {count} GPU(s), and this machine has {gpu_count()}"
            not_run[marker, reason] += 1
            if count <= item.config.getoption("--require-gpus"):
                pytest.fail(reason, pytrace=False)
            pytest.skip(reason)


def pytest_terminal_summary(terminalreporter):
    for (marker, reason), count in sorted(not_run.items()):
        terminalreporter.write_line(
            f"NOT RUN: {count} {marker} test(s): each {reason}", yellow=True
        )

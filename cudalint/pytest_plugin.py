"""`pytest --cudalint`. And the mark `no_stalls`. Without either, nothing else is imported."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from cudalint import no_stalls


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("cudalint").addoption
    add("--cudalint", action="store_true", help="fail a test that has a CUDA synchronization fault")
    add(
        "--cudalint-watch",
        choices=("new", "all", "off"),
        default="new",
        help="which operations --cudalint watches closely",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_stalls: fail if the host waits for the GPU")
    if config.getoption("--cudalint"):
        from cudalint.runtime.pytest_monitor import PytestMonitor

        monitor = PytestMonitor(config.getoption("--cudalint-watch"))
        config.pluginmanager.register(monitor, "cudalint-monitor")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    """Its fixtures may wait."""
    if not item.get_closest_marker("no_stalls"):
        yield
        return
    outcome = None
    try:
        with no_stalls():
            outcome = yield
    except AssertionError as error:
        assert outcome is not None
        outcome.force_exception(error)

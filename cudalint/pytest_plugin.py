"""`pytest --cudalint`. Without the flag, nothing else is imported."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("cudalint").addoption(
        "--cudalint", action="store_true", help="fail a test that has a CUDA synchronization fault"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--cudalint"):
        from cudalint.runtime.pytest_monitor import PytestMonitor

        config.pluginmanager.register(PytestMonitor(), "cudalint-monitor")

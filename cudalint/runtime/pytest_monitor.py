"""The monitor round each test."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any

import pytest

from cudalint.core.errors import UsageError
from cudalint.report import full
from cudalint.runtime import companion, environment
from cudalint.runtime.monitor import outcome
from cudalint.runtime.session import Entry
from cudalint.runtime.verify import loading

_WANTS_GPUS = re.compile(r"(?i)gpu|cuda|nccl|accelerator|devices?\b")


class PytestMonitor:
    def __init__(self, level: companion.Level) -> None:
        try:
            environment.require_gpu()
        except UsageError as error:
            raise pytest.UsageError(f"--cudalint: {error}") from None
        self._entries: list[Entry] = []
        self._unseen: set[str] = set()
        if companion.current:  # pytest is itself being run by cudalint.
            companion.current.writers.append(self._entries.append)
        self._companion = companion.current or companion.Companion(self._entries.append, level)
        if level == "off" and loading.loader is None:
            loading.install(loading.plan_for_a_plain_run(), self._entries.append)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        """A fault in a fixture fails the setup or the teardown that it happened in."""
        report = (yield).get_result()
        self._companion.settle()
        seen = outcome.merge(self._entries)
        self._entries.clear()
        self._unseen.update(seen.unseen)
        text = "".join(text for text, _ in full.render(seen.results))
        if text and report.passed:
            report.outcome, report.longrepr = "failed", text
            vars(report).pop("wasxfail", None)  # Or pytest would leave it out of its exit status.
        elif text:
            report.sections.append(("cudalint", text))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        skipped = terminalreporter.stats.get("skipped", [])
        reasons = [(r.nodeid, r.longrepr[2]) for r in skipped if isinstance(r.longrepr, tuple)]
        wanting = [(test, reason) for test, reason in reasons if _WANTS_GPUS.search(reason)]
        terminalreporter.section("cudalint")
        terminalreporter.write_line(f"{len(wanting)} test(s) did not run for want of GPUs")
        for test, reason in wanting:
            terminalreporter.write_line(f"  {test}: {reason.removeprefix('Skipped: ')}")
        for what in sorted(self._unseen):
            terminalreporter.write_line(f"The monitor cannot see {what}.")

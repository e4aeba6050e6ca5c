"""Starts what the plan asks for, in one process of the user's program."""

from __future__ import annotations

import os
from types import ModuleType

from cudalint.runtime import session
from cudalint.runtime.importing import after_import
from cudalint.runtime.verify import loading


def start() -> None:
    folder = os.environ.get(session.VARIABLE, "")
    if not os.path.isdir(folder):
        return
    plan = session.read_plan(folder)
    journal = session.Journal(folder, "log")

    def watch(_: ModuleType) -> None:
        from cudalint.runtime.monitor import hooks

        monitor = hooks.install(journal.write)
        if plan.get("timeline"):
            from cudalint.runtime.timeline import recorder

            recorder.install(monitor, session.Journal(folder, "timeline"))

    after_import("torch", watch)
    loading.install(plan.get("verify") or loading.plan_for_a_plain_run(), journal.write)
    loading.restart_if_script()

"""Starts what the plan asks for, in one process of the user's program."""

from __future__ import annotations

import os

from cudalint.runtime import session
from cudalint.runtime.companion import Companion


def start() -> None:
    folder = os.environ.get(session.VARIABLE, "")
    if not os.path.isdir(folder):
        return
    plan = session.read_plan(folder)
    journal, level = session.Journal(folder, "log"), plan.get("watch", "off")
    timeline = session.Journal(folder, "timeline") if plan.get("timeline") else None
    Companion(journal.write, level, counts_stalls=bool(plan.get("stalls")), timeline=timeline)
    if level == "off":
        from cudalint.runtime.verify import loading

        loading.install(plan.get("verify") or loading.plan_for_a_plain_run(), journal.write)
        loading.restart_if_script()

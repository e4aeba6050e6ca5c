"""Lints many files, with workers only when there is enough work for them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cudalint.core.finding import FileResult
from cudalint.engine.cache import workspace
from cudalint.engine.running.files import from_the_cache, process_file
from cudalint.engine.settings.options import FileOptions

_FILES_FOR_A_WORKER = 20


def lint_files(tasks: list[tuple[str, FileOptions]], jobs: int | None) -> Iterator[FileResult]:
    """The results come in any order. No fix is written yet, so none changes another's file."""
    if not tasks:
        return
    workspace.forget()
    store = workspace.workspace_for(tasks[0][1]).store
    with store.session():
        done = from_the_cache(tasks)
    yield from done.values()
    left = [task for task in tasks if task[0] not in done]
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        jobs = min(cores or 1, len(left) // _FILES_FOR_A_WORKER)
    if min(jobs, len(left)) > 1:
        from cudalint.engine.running import workers

        yield from workers.Pool(left, jobs).results()
    else:
        with store.session():
            yield from (process_file(*task) for task in left)

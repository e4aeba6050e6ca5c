"""Lints many files, with workers only when there is enough work for them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cudalint.core.finding import FileResult
from cudalint.engine import neighbours
from cudalint.engine.running.files import process_file
from cudalint.engine.settings.options import FileOptions

_FILES_FOR_A_WORKER = 40


def lint_files(tasks: list[tuple[str, FileOptions]], jobs: int | None) -> Iterator[FileResult]:
    """The results come in any order. No fix is written yet, so none changes another's file."""
    neighbours.forget()
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        jobs = min(cores or 1, len(tasks) // _FILES_FOR_A_WORKER)
    if min(jobs, len(tasks)) <= 1:
        return (process_file(*task) for task in tasks)
    from cudalint.engine.running import workers

    return workers.Pool(tasks, jobs).results()

"""Lints files in several processes, and survives the death of one."""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult
from cudalint.engine.files import failure, process_file
from cudalint.engine.options import FileOptions

Task = tuple[str, FileOptions]
_LARGEST_BATCH = 24


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, self.connection), daemon=True)  # type: ignore[attr-defined]
        self.process.start()
        theirs.close()
        self.batch: list[Task] = []
        self.is_retry = False

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


def run(tasks: list[Task], jobs: int) -> Iterator[FileResult]:
    """The files of a worker that dies are tried again one by one, to find the one to blame."""
    size = max(1, min(_LARGEST_BATCH, len(tasks) // (jobs * 4)))
    queue = deque((tasks[start : start + size], False) for start in range(0, len(tasks), size))
    idle: list[_Worker] = []
    busy: dict[object, _Worker] = {}
    try:
        while queue or busy:
            while queue and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker()
                busy[worker.connection] = worker
                worker.batch, worker.is_retry = queue.popleft()
                with contextlib.suppress(OSError):  # Its death shows when it is read from.
                    worker.connection.send(worker.batch)
            for ready in wait([each.connection for each in busy.values()]):
                worker = busy[ready]
                try:
                    results = worker.connection.recv()
                    idle.append(worker)
                except (EOFError, OSError):
                    worker.stop()
                    results = [_blame(worker)] if worker.is_retry else []
                    queue.extend(([task], True) for task in worker.batch if not worker.is_retry)
                del busy[ready]
                yield from results
    finally:
        for worker in [*idle, *busy.values()]:
            worker.stop()


def _blame(worker: _Worker) -> FileResult:
    status = worker.process.exitcode or 0
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    path, options = worker.batch[0]
    return failure(path, NotAnalysedError(f"cannot analyse the file: its worker {how}"), options)


def _serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()
    # Ctrl-C is the parent's to handle. Being told to stop unwinds, so no draft file is left.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send([process_file(*task) for task in connection.recv()])

"""Lints files in several processes, and survives the death of one."""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult
from cudalint.engine.cache.workspace import workspace_for
from cudalint.engine.running import deep_stack, garbage
from cudalint.engine.running.files import failure, process_file
from cudalint.engine.running.stretches import Stretches
from cudalint.engine.settings.options import FileOptions

Task = tuple[str, FileOptions]
_FORKS = sys.platform == "linux"
_LARGEST_BATCH = 128


class Batch(NamedTuple):
    tasks: list[Task]
    is_alone: bool = False
    """Whether its one file is to blame if the worker dies."""
    reached: int | None = None
    """Where the share that it is part of ends, among all the files."""


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("fork" if _FORKS else "spawn")
        self.connection, theirs = context.Pipe()
        arguments = theirs, self.connection
        self.process = context.Process(target=_serve, args=arguments, daemon=True)  # type: ignore[attr-defined]
        self.process.start()
        theirs.close()
        self.batch = Batch([])

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


class Pool:
    """The files of a worker that dies are tried again one by one, to find the one to blame."""

    def __init__(self, tasks: list[Task], jobs: int) -> None:
        self._stretches = Stretches(len(tasks))
        self._tasks = tasks
        self._urgent: deque[Batch] = deque()
        self._jobs = jobs
        self._idle: list[_Worker] = []
        self._busy: dict[object, _Worker] = {}

    def results(self) -> Iterator[FileResult]:
        try:
            while self._urgent or self._stretches or self._busy:
                while (self._urgent or self._stretches) and len(self._busy) < self._jobs:
                    self._hand_out(self._batch_size())
                for ready in wait([each.connection for each in self._busy.values()]):
                    yield from self._collect(self._busy[ready])
        finally:
            for worker in [*self._idle, *self._busy.values()]:
                worker.stop()

    def _batch_size(self) -> int:
        """Few trips to the parent at first, and small shares at the end, so that none waits."""
        return max(1, min(_LARGEST_BATCH, len(self._stretches) // (self._jobs * 8)))

    def _hand_out(self, size: int) -> None:
        worker = self._idle.pop() if self._idle else _Worker()
        self._busy[worker.connection] = worker
        if self._urgent:
            worker.batch = self._urgent.popleft()
        else:
            taken = self._stretches.take(size, worker.batch.reached)
            worker.batch = Batch(self._tasks[taken], reached=taken.stop)
        with contextlib.suppress(OSError):  # Its death shows when it is read from.
            worker.connection.send(worker.batch.tasks)

    def _collect(self, worker: _Worker) -> list[FileResult]:
        tasks, is_alone, reached = worker.batch
        try:
            answers: list[FileResult] = worker.connection.recv()
        except (EOFError, OSError):
            self._busy.pop(worker.connection).stop()
            self._urgent.extend(Batch([task], is_alone=True) for task in tasks if not is_alone)
            return [_blame(worker)] if is_alone else []
        del self._busy[worker.connection]
        if left := tasks[len(answers) :]:
            worker.stop()  # It is full. A new one costs less than clearing it out, and is smaller.
            self._urgent.append(Batch(left, reached=reached))
        else:
            self._idle.append(worker)
        return answers


def _blame(worker: _Worker) -> FileResult:
    status = worker.process.exitcode or 0
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    path, options = worker.batch.tasks[0]
    return failure(path, NotAnalysedError(f"cannot analyse the file: its worker {how}"), options)


def _serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    garbage.keep_for_good()
    try:
        deep_stack.in_its_thread(partial(_answer_each, connection))
    except deep_stack.NoThreadError:
        _answer_each(connection)  # Each file that may have a fault then says why it failed.


def _answer_each(connection: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        while tasks := connection.recv():
            with workspace_for(tasks[0][1]).store.session():
                with_room = takewhile(lambda _: not garbage.is_crowded(), tasks)
                answers = [process_file(*task) for task in with_room]
            connection.send(answers)

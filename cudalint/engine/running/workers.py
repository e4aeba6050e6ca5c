"""Lints files in several processes, and survives the death of one."""

from __future__ import annotations

import contextlib
import importlib
import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import FileResult
from cudalint.engine.running import deep_stack, garbage
from cudalint.engine.running.files import failure, pass_untriggered, process_file
from cudalint.engine.running.stretches import Stretches
from cudalint.engine.settings.options import FileOptions

Task = tuple[str, FileOptions]
_FORKS = sys.platform == "linux"
_ANALYSIS = "cudalint.engine.running.checking"
_LARGEST_BATCH = 128
_FILES_DURING_THE_IMPORT = 700


class Batch(NamedTuple):
    tasks: list[Task]
    is_alone: bool = False
    """Whether its one file is to blame if the worker dies."""


class _Worker:
    """A scout only passes files that need no analysis, and answers `None` for the others."""

    def __init__(self, *, is_scout: bool) -> None:
        context = multiprocessing.get_context("fork" if _FORKS else "spawn")
        self.connection, theirs = context.Pipe()
        arguments = theirs, self.connection, is_scout
        self.process = context.Process(target=_serve, args=arguments, daemon=True)  # type: ignore[attr-defined]
        self.process.start()
        theirs.close()
        self.is_scout = is_scout
        self.batch = Batch([])
        self.reached: int | None = None

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


class Pool:
    """It starts with scouts, so that the analysis is imported once, and only if a file needs it.

    The files of a worker that dies are tried again one by one, to find the one to blame.
    """

    def __init__(self, tasks: list[Task], jobs: int) -> None:
        self._stretches = Stretches(len(tasks))
        self._tasks = tasks
        self._urgent: deque[Batch] = deque()
        self._jobs = jobs
        self._idle: list[_Worker] = []
        self._busy: dict[object, _Worker] = {}
        self._is_scouting = _FORKS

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
        worker = self._idle.pop() if self._idle else _Worker(is_scout=self._is_scouting)
        self._busy[worker.connection] = worker
        if self._urgent:
            worker.batch = self._urgent.popleft()
        else:
            taken = self._stretches.take(size, worker.reached)
            worker.batch, worker.reached = Batch(self._tasks[taken]), taken.stop
        with contextlib.suppress(OSError):  # Its death shows when it is read from.
            worker.connection.send(worker.batch.tasks)

    def _collect(self, worker: _Worker) -> list[FileResult]:
        tasks, is_alone = worker.batch
        try:
            answers: list[FileResult | None] = worker.connection.recv()
        except (EOFError, OSError):
            self._busy.pop(worker.connection).stop()
            self._urgent.extend(Batch([task], is_alone=True) for task in tasks if not is_alone)
            return [_blame(worker)] if is_alone else []
        del self._busy[worker.connection]
        if worker.is_scout and not self._is_scouting:
            worker.stop()
        else:
            self._idle.append(worker)
        left = [task for task, answer in zip(tasks, answers, strict=True) if answer is None]
        if left and self._is_scouting:
            self._import_the_analysis()
        self._urgent.extend(Batch([task], is_alone=True) for task in left)
        return list(filter(None, answers))

    def _import_the_analysis(self) -> None:
        """One scout goes on meanwhile. Later workers are forked with it all in place."""
        if self._stretches:
            self._hand_out(_FILES_DURING_THE_IMPORT)
        self._is_scouting = False
        while self._idle:
            self._idle.pop().stop()
        importlib.import_module(_ANALYSIS)
        garbage.keep_for_good()


def _blame(worker: _Worker) -> FileResult:
    status = worker.process.exitcode or 0
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    path, options = worker.batch.tasks[0]
    return failure(path, NotAnalysedError(f"cannot analyse the file: its worker {how}"), options)


def _serve(connection: Connection, parents_end: Connection, is_scout: bool) -> None:
    parents_end.close()
    # Ctrl-C is the parent's to handle. Being told to stop unwinds, so no draft file is left.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    answer = pass_untriggered if is_scout else process_file
    try:
        deep_stack.in_its_thread(partial(_answer_each, connection, answer))
    except deep_stack.NoThreadError:
        _answer_each(connection, answer)  # Only the files that need the thread will fail.


def _answer_each(connection: Connection, answer: Callable[..., FileResult | None]) -> None:
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send([answer(*task) for task in connection.recv()])

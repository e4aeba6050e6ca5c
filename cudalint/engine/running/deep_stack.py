"""Runs the analysis where deeply nested code cannot overflow the stack."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from cudalint.core.errors import NotAnalysedError
from cudalint.engine.running import garbage

T = TypeVar("T")

THREAD_NAME = "cudalint"
_STACK_BYTES = 256 * 1024 * 1024 - 65536  # Windows takes only less than 256 MiB.
_RECURSION_LIMIT = 60_000
_ONE_AT_A_TIME = threading.Lock()


class NoThreadError(NotAnalysedError):
    """The process is at its limit of memory or of threads."""


def run(work: Callable[[], T]) -> T:
    with _ONE_AT_A_TIME:
        return in_its_thread(partial(_with_its_settings, work))


def in_its_thread(work: Callable[[], T]) -> T:
    """Each `run` inside `work` uses this one thread, which is quicker than starting its own."""
    if threading.current_thread().name == THREAD_NAME:
        return work()
    results: list[T] = []
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            results.append(_with_room(work))
        except BaseException as error:
            errors.append(error)

    size = threading.stack_size(_STACK_BYTES)
    try:
        thread = threading.Thread(target=guarded, name=THREAD_NAME, daemon=True)
        thread.start()
    except RuntimeError:
        raise NoThreadError(
            "cannot analyse the file: cannot start a thread with a 256 MB stack"
        ) from None
    finally:
        threading.stack_size(size)
    thread.join()
    if errors:
        raise errors[0]
    return results[0]


def _with_its_settings(work: Callable[[], T]) -> T:
    """They hold for the whole process, so only one caller at a time may change them."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        with garbage.collected_afterwards():
            return work()
    finally:
        sys.setrecursionlimit(limit)


def _with_room(work: Callable[[], T]) -> T:
    return work()


# CPython keeps frames in blocks of 16 kB, which it maps and unmaps each time a recursion crosses
# from one to the next. A frame that is just over 1 MB gets a block with nearly as much to spare.
_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**17)

"""When cyclic garbage is collected. At Python's usual pace, that takes a third of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = (500_000, 1000, 1000)
_BETWEEN_COLLECTIONS = 200_000
_BETWEEN_FULL_COLLECTIONS = 3_000_000
"""In objects that have outlived a collection."""

_survivors = 0


def collect_rarely() -> None:
    gc.set_threshold(*_RARELY)


def keep_for_good() -> None:
    """What exists now is never gone through again: by a forked worker, or as Python exits."""
    gc.freeze()


def collect_all_soon() -> None:
    """Much that was long-lived has just been dropped."""
    global _survivors
    _survivors = _BETWEEN_FULL_COLLECTIONS


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """An analysis keeps nearly all that it makes until it ends."""
    global _survivors
    usual = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        young = gc.get_count()[0]
        if gc.isenabled() and young > _BETWEEN_COLLECTIONS:
            _survivors += young - gc.collect(0)
            if _survivors > _BETWEEN_FULL_COLLECTIONS:
                _survivors = 0
                gc.collect()
        gc.set_threshold(*usual)

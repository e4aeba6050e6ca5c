"""When cyclic garbage is collected. At Python's usual pace, that takes a third of a run."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = (500_000, 1000, 1000)
_BETWEEN_COLLECTIONS = 200_000
_MOST_GROWTH = 2_600_000
"""In blocks of Python's allocator, which come to about 260 MB."""

_floor = sys.getallocatedblocks()


def collect_rarely() -> None:
    gc.set_threshold(*_RARELY)


def keep_for_good() -> None:
    """What exists now is never gone through again: by a forked worker, or as Python exits."""
    global _floor
    gc.freeze()
    _floor = sys.getallocatedblocks()


def is_crowded() -> bool:
    return sys.getallocatedblocks() - _floor > _MOST_GROWTH


def collect_the_young() -> None:
    gc.collect(1)


def collect_all() -> None:
    """Much that was long-lived has just been dropped."""
    global _floor
    gc.collect()
    _floor = sys.getallocatedblocks()


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """An analysis keeps nearly all that it makes until it ends."""
    usual = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        if gc.isenabled() and gc.get_count()[0] > _BETWEEN_COLLECTIONS:
            gc.collect(0)
        gc.set_threshold(*usual)

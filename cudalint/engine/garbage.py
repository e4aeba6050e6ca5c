"""When cyclic garbage is collected. At Python's usual pace, that takes a third of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = (900_000, 1000, 1000)
_WORTH_STARTING = 400_000
"""Most runs end before they have made this many objects, and never collect."""
_WORTH_COLLECTING = 30_000
_YOUNG_FOR_EACH_FULL = 60
_has_collected = False


def collect_rarely() -> None:
    gc.set_threshold(*_RARELY)


def keep_for_good() -> None:
    """What exists now is never gone through again: by a forked worker, or as Python exits."""
    gc.freeze()


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """An analysis keeps nearly all that it makes until it ends, and then nearly nothing."""
    global _has_collected
    usual = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        young, collections, _ = gc.get_count()
        if gc.isenabled() and young > (_WORTH_COLLECTING if _has_collected else _WORTH_STARTING):
            gc.collect(2 if collections > _YOUNG_FOR_EACH_FULL else 0)
            _has_collected = True
        gc.set_threshold(*usual)

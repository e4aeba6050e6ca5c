"""When cyclic garbage is collected. At Python's usual pace, that takes a third of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = (900_000, 1000, 1000)
_WORTH_COLLECTING = 30_000
_YOUNG_FOR_EACH_FULL = 12


def collect_rarely() -> None:
    gc.set_threshold(*_RARELY)


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """An analysis keeps nearly all that it makes until it ends, and then nearly nothing."""
    usual = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        if gc.isenabled() and gc.get_count()[0] > _WORTH_COLLECTING:
            has_old_garbage = gc.get_count()[1] > _YOUNG_FOR_EACH_FULL
            gc.collect(2 if has_old_garbage else 0)
        gc.set_threshold(*usual)

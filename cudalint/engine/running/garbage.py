"""When cyclic garbage is collected. At Python's usual pace, that takes a third of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = (1_000_000, 1000, 1000)
_BEFORE_THE_FIRST_COLLECTION = 750_000
"""In objects. Up to here most are sketches that are kept, so a collection would free little."""
_BETWEEN_COLLECTIONS = 200_000
_BETWEEN_FULL_COLLECTIONS = 1_000_000
_made = 0
"""How many objects have been gone through."""


def collect_rarely() -> None:
    gc.set_threshold(*_RARELY)


def keep_for_good() -> None:
    """What exists now is never gone through again: by a forked worker, or as Python exits."""
    gc.freeze()


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """An analysis keeps nearly all that it makes until it ends, and then frees most itself."""
    global _made
    usual = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        young = gc.get_count()[0]
        enough = _BETWEEN_COLLECTIONS if _made else _BEFORE_THE_FIRST_COLLECTION
        if gc.isenabled() and young > enough:
            gc.collect(2 if (_made + young) % _BETWEEN_FULL_COLLECTIONS < young else 0)
            _made += young
        gc.set_threshold(*usual)

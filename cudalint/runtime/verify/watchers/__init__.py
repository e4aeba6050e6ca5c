"""Faults that take more than one call to see. A watcher is told of the statements concerned."""

from __future__ import annotations

import importlib
from functools import cache

from cudalint.runtime.verify.watchers.watcher import Watcher


@cache
def prepared(path: str) -> type[Watcher]:
    """`path` is a module of this package, and a class in it."""
    module, _, name = path.partition(".")
    watcher: type[Watcher] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    watcher.prepare()
    return watcher

"""A progress bar on a terminal, once a run has turned out to be long."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 1


def gathered(items: Iterator[T], total: int) -> list[T]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return list(items)
    done, deadline = [], time.monotonic() + _QUIET_SECONDS
    for item in items:
        done.append(item)
        if time.monotonic() > deadline and len(done) < total:
            from rich.console import Console
            from rich.progress import Progress

            # With no thread of its own, since workers may yet be forked.
            with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
                task, shown = bar.add_task("Linting", total=total, completed=len(done)), 0.0
                for later in items:
                    done.append(later)
                    if time.monotonic() > shown + 0.1:
                        bar.update(task, completed=len(done), refresh=True)
                        shown = time.monotonic()
    return done

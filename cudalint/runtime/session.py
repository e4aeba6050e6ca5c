"""The folder through which the command and the program's processes talk."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

VARIABLE = "CUDALINT_SESSION"
Entry = dict[str, Any]


def write_plan(folder: str, plan: Entry) -> None:
    with open(os.path.join(folder, "plan.json"), "w", encoding="utf-8") as file:
        json.dump(plan, file)


def read_plan(folder: str) -> Entry:
    with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
        plan: Entry = json.load(file)
    return plan


class Journal:
    """Each process appends to its own file, unbuffered, so that an entry survives a kill."""

    def __init__(self, folder: str, kind: str) -> None:
        self._prefix = os.path.join(folder, kind)
        self._owner = self._descriptor = 0

    def write(self, entry: Entry) -> None:
        # A full disk, or a session that has ended, is no reason to fail the user's program.
        with contextlib.suppress(OSError):
            if self._owner != os.getpid():
                flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
                self._descriptor = os.open(f"{self._prefix}.{os.getpid()}", flags, 0o600)
                self._owner = os.getpid()
            os.write(self._descriptor, json.dumps(entry).encode() + b"\n")


def journals(folder: str, kind: str) -> list[str]:
    names = sorted(name for name in os.listdir(folder) if name.startswith(kind + "."))
    return [os.path.join(folder, name) for name in names]


def read_journal(path: str) -> Iterator[Entry]:
    with open(path, "rb") as file:
        yield from (json.loads(line) for line in file if line.endswith(b"\n"))


def entries(folder: str, kind: str) -> list[Entry]:
    return [entry for path in journals(folder, kind) for entry in read_journal(path)]

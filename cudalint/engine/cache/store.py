"""The cache on disk: bytes by key. Whatever goes wrong with it only costs time."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b

MOST_BYTES = 256 * 2**20
_BATCH = 40
"""Few, so that one worker soon finds what another has indexed."""
_SET_UP = """pragma journal_mode = wal; pragma synchronous = off;
    create table if not exists kept (key blob primary key, value blob)"""
_DROP_THE_OLDER_HALF = "delete from kept where rowid <= (select avg(rowid) from kept)"
_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_DECIDES_NO_VERDICT = ("__pycache__", "cli", "editor", "report", "runtime")


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


@cache
def _release() -> bytes:
    """Stands for cudalint's own code, and the Python that runs it."""
    whole = blake2b(sys.version.encode())
    for folder, inner, names in os.walk(_PACKAGE):
        inner[:] = sorted(name for name in inner if name not in _DECIDES_NO_VERDICT)
        for name in sorted(name for name in names if name.endswith(".py")):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                whole.update(file.read())
    return whole.digest()


class Store:
    """With no folder it keeps nothing."""

    def __init__(self, folder: str) -> None:
        self._path = folder and os.path.join(folder, "cache.sqlite")
        self._connection: sqlite3.Connection | None = None
        self._pending: dict[bytes, bytes] = {}
        self._sessions = 0

    def get(self, key: str) -> bytes | None:
        hashed = self._hashed(key)
        if hashed in self._pending:
            return zlib.decompress(self._pending[hashed])[len(hashed) :]
        with self._connected() as database, contextlib.suppress(zlib.error, TypeError):
            rows = (
                database.execute("select value from kept where key = ?", [hashed])
                if database
                else ()
            )
            for (value,) in rows:
                # Both the checksum and the key inside must be right.
                data = zlib.decompress(value)
                return data[len(hashed) :] if data.startswith(hashed) else None
        return None

    def put(self, key: str, value: bytes) -> None:
        if self._path:
            hashed = self._hashed(key)
            self._pending[hashed] = zlib.compress(hashed + value, 1)
        if len(self._pending) >= _BATCH:
            self._flush()

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """Outside one the database is closed, so that the process can fork."""
        self._sessions += 1
        try:
            yield
        finally:
            self._sessions -= 1
            if not self._sessions:
                self._flush()
                self._close()

    def _hashed(self, key: str) -> bytes:
        return (
            blake2b(_release() + os.fsencode(key), digest_size=16).digest() if self._path else b""
        )

    def _flush(self) -> None:
        pending, self._pending = self._pending, {}
        with self._connected() if pending else contextlib.nullcontext() as database:
            if database:
                with database:
                    database.executemany("replace into kept values (?, ?)", pending.items())
                    if _size(database) > MOST_BYTES:
                        database.execute(_DROP_THE_OLDER_HALF)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection | None]:
        if self._path and not self._connection:
            with self._giving_up():
                os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
                self._connection = sqlite3.connect(self._path, check_same_thread=False)
                self._connection.executescript(_SET_UP)
        with self._giving_up():
            yield self._connection

    @contextlib.contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, sqlite3.Error) as error:
            self._close()
            if type(error) is sqlite3.DatabaseError:  # It is damaged, so the next run starts anew.
                for suffix in ("", "-wal", "-shm"):
                    with contextlib.suppress(OSError):
                        os.unlink(self._path + suffix)
            self._path, self._pending = "", {}

    def _close(self) -> None:
        if self._connection:
            with contextlib.suppress(sqlite3.Error):
                self._connection.close()
        self._connection = None


def _size(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"pragma {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)

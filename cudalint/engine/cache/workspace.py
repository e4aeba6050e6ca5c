"""The files of one run: each is hashed once, and indexed once for all runs."""

from __future__ import annotations

import json
import os
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import compress
from typing import Any

from cudalint.core.errors import NotAnalysedError
from cudalint.core.limits import LIMITS
from cudalint.engine.cache.store import Store, digest_of
from cudalint.engine.discovery.projects import Layout
from cudalint.engine.settings.options import FileOptions
from cudalint.index import words
from cudalint.index.units import FileIndex
from cudalint.source import files
from cudalint.source.document import Document

_MODULES = (".py", ".pyw")
_SLOTS = 2048
_MOST_BYTES_OF_A_CHARACTER = 4


def workspace_for(options: FileOptions) -> Workspace:
    return _workspace(options.cache_folder, options.config, options.isolated)


@cache
def _workspace(cache_folder: str, config: str | None, isolated: bool) -> Workspace:
    return Workspace(Store(cache_folder), Layout(config, isolated=isolated))


def forget() -> None:
    """What was learned about the disk holds for one run."""
    _workspace.cache_clear()


def text_digest(text: str) -> str:
    return digest_of(text.encode(errors="surrogatepass"))


class Workspace:
    """`project.files.Files` says what its questions mean."""

    def __init__(self, store: Store, layout: Layout) -> None:
        self.store = store
        self.layout = layout
        self.child, self.roots, self.scope = layout.child, layout.roots, layout.scope
        self._digests: dict[str, str] = {}
        self._indexes: dict[str, FileIndex | None] = {}
        self._words_of = lru_cache(maxsize=64)(self._hashed_words)
        self._words: dict[str, _Words] = {}
        self._holders: dict[tuple[str, str], list[str]] = {}
        self._glance_digests: dict[str, str] = {}
        self._unsaved: dict[str, str] = {}
        self._top = ""
        self.changes = 0

    def change(self, path: str, unsaved: str | None = None) -> None:
        """For an editor: from now on the file has this text, or else what is on the disk."""
        if unsaved is None or unsaved == _read(path):
            self._unsaved.pop(path, None)
        else:
            self._unsaved[path] = unsaved
        before = self._digests.pop(path, None)
        if self.digest(path) != before:
            self.changes += 1
            self._indexes.pop(path, None)
            self._glance_digests.pop(path, None)
            self._holders.clear()
            self._words_of.cache_clear()
            for each in self._words.values():
                each.replace(path, self._words_of(path))

    def is_unsaved(self, path: str) -> bool:
        """What follows from such a text is not stored: the next keystroke outdates it."""
        return path in self._unsaved

    def digest(self, path: str) -> str:
        if path not in self._digests:
            text = self._unsaved[path] if path in self._unsaved else _read(path)
            self._digests[path] = "" if text is None else text_digest(text)
        return self._digests[path]

    def has_read(self, path: str, text: str) -> str:
        """Spares `digest` a second reading."""
        digest = text_digest(text)
        if len(text) * _MOST_BYTES_OF_A_CHARACTER <= LIMITS.file_size.value:
            self._digests.setdefault(os.path.abspath(path), digest)
        return digest

    def text(self, path: str) -> str | None:
        """`None` too if it has changed during the run."""
        text = self._unsaved[path] if path in self._unsaved else _read(path)
        return text if text is not None and text_digest(text) == self.digest(path) else None

    def index(self, path: str) -> FileIndex | None:
        if path not in self._indexes:
            try:
                digest = self.digest(path)
                self._indexes[path] = self.indexed(path, digest) if digest else None
            except NotAnalysedError:
                self._indexes[path] = None
        return self._indexes[path]

    def indexed(self, path: str, digest: str, text: str | None = None) -> FileIndex:
        """Raises `NotAnalysedError` for what is not Python."""
        kept = self.store.get(f"index {digest}")
        data = json.loads(kept) if kept else _index_of(self.text(path) if text is None else text)
        if not kept and path not in self._unsaved:
            self.store.put(f"index {digest}", json.dumps(data, separators=(",", ":")).encode())
        if "error" in data:
            raise NotAnalysedError(*data["error"])
        return FileIndex(path, data)

    def glance(self, path: str) -> dict[str, Any]:
        return dict(json.loads(self._glanced(path)))

    def glance_digest(self, path: str) -> str:
        if path not in self._glance_digests:
            self._glance_digests[path] = digest_of(self._glanced(path))
        return self._glance_digests[path]

    def has_word(self, path: str, word: str) -> bool:
        return words.hashed({word.encode()}).tobytes() in self._words_of(path)

    def holders(self, scope: str, word: str) -> list[str]:
        if (scope, word) not in self._holders:
            self._holders[scope, word] = self._words_in(scope).holders(word)
        return self._holders[scope, word]

    def look_up(self, scope: str, many: Iterable[str]) -> None:
        """Makes `holders` ready for all of them."""
        for word, paths in self._words_in(scope).holders_of_each(many).items():
            self._holders[scope, word] = paths

    def drop_indexes(self) -> None:
        self._indexes.clear()

    def drop_unsaved_index(self, path: str) -> FileIndex | None:
        return self._indexes.pop(path, None) if path in self._unsaved else None

    def turn_to(self, top: str) -> None:
        if top != self._top:
            self._top = top
            self.drop_indexes()

    def _glanced(self, path: str) -> bytes:
        key = f"glance {self.digest(path)}"
        kept = self.store.get(key)
        if kept is None:
            from cudalint.index.glance import glance_at

            text = self.text(path)
            kept = json.dumps(glance_at(text or "")).encode()
            if text is not None and path not in self._unsaved:
                self.store.put(key, kept)
        return kept

    def _words_in(self, scope: str) -> _Words:
        if scope not in self._words:
            self._words.clear()  # Files come in order, so one project at a time is enough.
            paths = [path for path in self.layout.files(scope) or () if path.endswith(_MODULES)]
            self._words[scope] = _Words(paths, map(self._words_of, paths))
        return self._words[scope]

    def _hashed_words(self, path: str) -> bytes:
        key = f"words {self.digest(path)}"
        kept = self.store.get(key)
        if kept is None:
            text = self.text(path)
            kept = words.hashed(words.words_in((text or "").encode(errors="replace"))).tobytes()
            if text is not None and path not in self._unsaved:
                self.store.put(key, kept)
        return kept


class _Words:
    def __init__(self, paths: list[str], hashes: Iterable[bytes]) -> None:
        self._files = [(path, array("I", each)) for path, each in zip(paths, hashes, strict=True)]

    def replace(self, path: str, hashes: bytes) -> None:
        for place in (n for n, (each, _) in enumerate(self._files) if each == path):
            self._files[place] = path, array("I", hashes)
            self._sieve[place * _SLOTS : (place + 1) * _SLOTS] = _row(self._files[place][1])

    def holders(self, word: str) -> list[str]:
        wanted = words.hashed({word.encode()})[0]
        likely = compress(self._files, self._sieve[wanted % _SLOTS :: _SLOTS])
        return [path for path, each in likely if each[bisect_right(each, wanted) - 1] == wanted]

    @cached_property
    def _sieve(self) -> bytearray:
        """A row for each file, which spares most of them a search."""
        return bytearray().join(_row(held) for _, held in self._files)

    def holders_of_each(self, many: Iterable[str]) -> dict[str, list[str]]:
        """One pass for all of them, which is quicker than a search for each."""
        hashes = {word: words.hashed({word.encode()})[0] for word in many}
        found: dict[int, list[str]] = {each: [] for each in hashes.values()}
        for path, held in self._files:
            for each in found.keys() & held:
                found[each].append(path)
        return {word: found[each] for word, each in hashes.items()}


def _row(hashes: Iterable[int]) -> bytearray:
    row = bytearray(_SLOTS)
    for each in hashes:
        row[each % _SLOTS] = 1
    return row


def _read(path: str) -> str | None:
    try:
        data = files.read(path, at_most=LIMITS.file_size.value + 1)
        return Document.decode(path, data).text if len(data) <= LIMITS.file_size.value else None
    except NotAnalysedError:
        return None


def _index_of(text: str | None) -> dict[str, Any]:
    from cudalint.index.building import index_of

    if text is None:
        raise NotAnalysedError("the file changed while it was being linted")
    try:
        return index_of(text)
    except NotAnalysedError as error:
        return {"error": [error.cause, error.line, error.column]}

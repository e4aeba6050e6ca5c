"""Hands the analysis the other files that it asks for. One that is broken is out of sight."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from cudalint.core.errors import NotAnalysedError
from cudalint.core.search import Search
from cudalint.core.triggers import Clue
from cudalint.engine import neighbours
from cudalint.engine.recent import Recent
from cudalint.engine.settings.options import FileOptions
from cudalint.flow.state.modules import Helper, Module, Project, references_in
from cudalint.rules.common.catalogue import sieve
from cudalint.source import files
from cudalint.source.document import Document
from cudalint.syntax.program import Program, SliceError
from cudalint.syntax.references import References
from cudalint.syntax.sketch.program import Sketch

if TYPE_CHECKING:
    from cudalint.syntax import operations as op
    from cudalint.syntax.outline import Piece

T = TypeVar("T")
_MAX_FILES = 40
_KEPT_CHARACTERS = 10_000_000
_RECENT_MODULES: Recent[Module | None] = Recent(_KEPT_CHARACTERS)
_RECENT_SKETCHES: Recent[References] = Recent(_KEPT_CHARACTERS)


def sketched(path: str, text: str) -> References:
    """A helper is often linted too, and is then outlined and parsed only once."""
    key = os.path.abspath(path), text
    return _RECENT_SKETCHES.get(key, len(text), lambda: references_in(Sketch(text)))


class _BrokenImportError(Exception):
    def __init__(self, program: Program) -> None:
        self.program = program


class _ImportedProgram(Program):
    def _parse(self, piece: Piece, code: str) -> op.Block:
        try:
            return super()._parse(piece, code)
        except (SliceError, NotAnalysedError):
            raise _BrokenImportError(self) from None


class ProjectFiles:
    def __init__(
        self, home: Module, found: list[neighbours.Neighbour], options: FileOptions
    ) -> None:
        self._home = home
        self._home_path = os.path.abspath(home.path)
        self._neighbours = found
        self._options = options
        self._kind = Sketch if isinstance(home.program, Sketch) else _ImportedProgram
        self._roots = neighbours.roots_of(home.path, options) if options.follows_imports else ()
        self._modules: dict[str, Module | None] = {}
        self._broken: list[Program] = []

    def attempt(self, analyse: Callable[[Project], T]) -> T:
        """Start again without each file that turns out not to parse."""
        while True:
            try:
                return analyse(self)
            except _BrokenImportError as error:
                self._broken.append(error.program)

    def locate(self, importer: Module, dotted: str) -> tuple[Module, tuple[str, ...]] | None:
        if not self._options.follows_imports:
            return None
        folder = os.path.dirname(os.path.abspath(importer.path)) if dotted.startswith(".") else ""
        target = neighbours.locate(folder, dotted, self._roots)
        module = target and target.names and self._module(target.path)
        return (module, target.names) if target and module else None

    def helpers(self, clues: tuple[Clue, ...], *, thorough: bool = False) -> list[Helper]:
        home, found = self._home, self._neighbours
        if thorough:
            found = neighbours.find(home.path, home.program.text, self._options, thorough=True)
        return [
            Helper(each.local_name, module, "".join(each.target.names[:1]))
            for each in found
            if any(map(neighbours.search(each.target.path).holds, clues))
            if (module := self._module(each.target.path))
        ]

    def _module(self, path: str) -> Module | None:
        if path == self._home_path:
            return self._home
        if path not in self._modules and len(self._modules) < _MAX_FILES:
            self._modules[path] = _imported(path, _as_shown(path, self._home.path), self._kind)
        module = self._modules.get(path)
        return None if module is None or module.program in self._broken else module


def _as_shown(path: str, home: str) -> str:
    """Relative, if the file being linted is."""
    try:
        return path if os.path.isabs(home) else os.path.relpath(path)
    except ValueError:
        return path


def _imported(path: str, shown: str, kind: type[Program]) -> Module | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if status.st_size > neighbours.LARGEST_FILE:
        return None
    version = path, shown, kind.__name__, status.st_mtime_ns, status.st_size
    return _RECENT_MODULES.get(version, status.st_size, partial(_read, path, shown, kind))


def _read(path: str, shown: str, kind: type[Program]) -> Module | None:
    try:
        text = Document.decode(path, files.read(path)).text
        references = sketched(path, text) if kind is Sketch else references_in(kind(text))
        return Module(shown, references, Search(text, sieve()), is_imported=True)
    except NotAnalysedError:
        return None

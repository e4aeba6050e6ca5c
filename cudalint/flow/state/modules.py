"""The files as one analysis sees them: the one that is being linted, and its project."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

from cudalint.core.signs import signs
from cudalint.index.units import FileIndex, Unit
from cudalint.libraries import packages
from cudalint.project.seeds import Project
from cudalint.syntax import operations as op
from cudalint.syntax.program import RECENT, Program


class Vocabulary(NamedTuple):
    sync_functions: tuple[str, ...] = ()
    device_setters: tuple[str, ...] = ()
    device_contexts: tuple[str, ...] = ()


class Module:
    def __init__(self, path: str, index: FileIndex, text: str, *, is_imported: bool) -> None:
        self.path = path
        self.index = index
        self.program = RECENT.get(index, len(text), lambda: Program(text))
        self.is_imported = is_imported
        """Whether it is another file than the one being linted."""

    @property
    def may_have_blocking_collectives(self) -> bool:
        return bool(self.index.signs & signs("blocking_back_end"))

    def path_of(self, expression: op.Expression) -> str:
        return self.imported_as(op.dotted_name(expression))

    def imported_as(self, dotted: str) -> str:
        """Under the name by which it is imported, and not under the file's own for it."""
        head, dot, rest = dotted.partition(".")
        imports = (each for piece in self.index.binders(None, head) for each in piece.imports)
        return next((path for name, path in imports if name == head), head) + dot + rest

    @cached_property
    def may_hold_gpu_events(self) -> bool:
        """Whether an `elapsed_time` of unknown origin is a GPU's. A snippet imports nothing."""
        imported = {path.partition(".")[0] for path in self.index.packages}
        return not imported or not imported.isdisjoint(packages.DESCRIBED)


class Sight:
    def __init__(
        self, project: Project, home: Module, vocabulary: Vocabulary, *, assumes_gpu: bool
    ) -> None:
        self.assumes_gpu = assumes_gpu
        self.explains = False
        """Whether the runs are for `--coverage`."""
        self.project = project
        self.uses = project.uses
        self.home = home
        self.vocabulary = vocabulary
        self._modules: dict[FileIndex, Module | None] = {home.index: home}

    def nodes(self, unit: Unit) -> Iterator[op.Node]:
        """All of its operations, for what is read from its syntax and not from a run."""
        module = self.module(unit.file)
        return (e for top in (module.program.lower(unit) if module else ()) for e in top.walk())

    def beside(self, node: op.Node) -> Iterator[op.Node]:
        """All of its function or, outside any, of its file's statements."""
        if isinstance(scope := op.scope_of(node), op.FunctionDef):
            return scope.walk()
        statements = (each for each in piece_of(node).file.code() if each.kind != "def")
        return (part for each in statements for part in self.nodes(each))

    def module(self, index: FileIndex) -> Module | None:
        if index not in self._modules:
            text = self.project.tracer.files.text(index.path)
            module = (
                Module(self._shown(index.path), index, text, is_imported=True) if text else None
            )
            self._modules[index] = module
        return self._modules[index]

    def locate(self, importer: Module, dotted: str) -> tuple[Module, list[str]] | None:
        located = self.project.names.locate(importer.index, dotted)
        module = self.module(located[0]) if located and located[1] else None
        return (module, located[1]) if located and module else None

    def lose(self, program: Program) -> None:
        """It has turned out not to parse, and is out of sight from now on."""
        for index, module in self._modules.items():
            if module and module.program is program:
                self._modules[index] = None

    def names_anywhere(self, module: Module, word: str) -> bool:
        """Whether any file of its project may hold the word."""
        return word in module.program.text or self.project.callers.is_held(module.index, word)

    def sets_a_device_on_import(self, index: FileIndex) -> bool:
        statements = (p for p in index.pieces if p.kind == "statement" and not p.shows("main"))
        return any(self.uses.may(piece, "set_device set_stream") for piece in statements)

    def _shown(self, path: str) -> str:
        """Relative, if the file being linted is."""
        try:
            return path if os.path.isabs(self.home.path) else os.path.relpath(path)
        except ValueError:
            return path


def piece_of(node: op.Node) -> Unit:
    """The function or statement that it was lowered from."""
    return cast("Unit", node.origin.piece)

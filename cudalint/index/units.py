"""An index, and its units: the functions, classes and statements of a file, each with its facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from sys import intern
from typing import Any

from cudalint.core.signs import signs

Row = list[Any]
"""A unit as plain data, in the order in which `Unit` takes it apart."""
_OF_A_VALUE: Row = ["value", "", 0, 0, 0, {}]
_NO_STORES: Mapping[str, Unit] = {}


class Unit:
    """Its `kind` is `def`, `class` or `statement`, or else `module` for all that runs on import,
    or `value` for a part of a function.

    A reference is `name` for the file's own, `@path` for an import, `*name` for what a star may
    bring, and `.name` for an attribute of `self`.
    """

    __slots__ = (
        *("attributes", "binds", "children", "file", "first", "head", "header", "imports"),
        *("is_nested", "kind", "last", "name", "owner", "references", "result", "signs", "stores"),
        *("gives_back", "globals"),
    )

    def __init__(self, row: Row, file: FileIndex, parent: Unit | None) -> None:
        names, references, attributes, *rest = row
        self.file = file
        self.signs = signs(names)
        self.references = tuple(map(intern, references.split()))
        self.attributes: str = attributes
        """The attributes that it names on anything but a library, with spaces between."""
        self.is_nested = parent is not None
        self.owner: Unit | None = parent.owner if parent and parent.kind != "class" else parent
        """The class that it belongs to."""
        kind, name, first, header, last, more = rest or _OF_A_VALUE
        self.kind: str = intern(kind)
        self.name = intern(name)
        self.first: int = first
        self.header: int = header
        self.last: int = last
        self.binds = tuple(map(intern, more.get("binds", (name,))))
        self.imports: list[tuple[str, str]] = more.get("imports", ())
        """Each name that a statement imports, with its dotted path."""
        self.head = Unit(more["head"], file, parent) if "head" in more else None
        """What runs where it is defined: decorators and defaults."""
        self.result = Unit(more["result"], file, parent) if "result" in more else None
        self.gives_back: int | None = more.get("gives_back")
        """The place of the parameter that is all that it returns, such as `self`."""
        self.stores: Mapping[str, Unit] = _NO_STORES
        """What it puts in each attribute of `self`."""
        if "stores" in more:
            self.stores = {k: Unit(each, file, parent) for k, each in more["stores"].items()}
        self.globals: Mapping[str, Unit] = _NO_STORES
        """Likewise, in each variable that it declares `global` and, after a dot, of a class."""
        if "globals" in more:
            self.globals = {k: Unit(each, file, parent) for k, each in more["globals"].items()}
        self.children = tuple([Unit(each, file, self) for each in more.get("children", ())])

    def shows(self, names: str) -> bool:
        return bool(self.signs & signs(names))

    @property
    def title(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner else self.name or "the module"


class FileIndex:
    def __init__(self, path: str, data: dict[str, Any]) -> None:
        self.path = path
        self.module = Unit(data["module"], self, None)
        self.pieces = [Unit(row, self, None) for row in data["pieces"]]
        self.rebound_globals: list[str] = data["globals"]
        self.signs = signs(data["signs"])
        """Of all its code."""
        self.packages: list[str] = data["imports"]
        """Every path that it imports, anywhere."""
        self._binders: dict[Unit | None, dict[str, list[Unit]]] = {}

    def binders(self, owner: Unit | None, name: str) -> list[Unit]:
        """The statements of a class, or of the module, that may bind `name`."""
        if owner not in self._binders:
            table = self._binders[owner] = {}
            for piece in owner.children if owner else self.pieces:
                for bound in piece.binds:
                    table.setdefault(bound, []).append(piece)
        return self._binders[owner].get(name, [])

    def setters(self, name: str) -> list[Unit]:
        """The functions that assign a variable of the module or, after a dot, of a class."""
        functions = walk(self.pieces) if name in self.rebound_globals else ()
        return [each for each in functions if name in each.globals]

    def code(self) -> list[Unit]:
        """Its functions and statements, wherever they stand."""
        return [each for each in walk(self.pieces) if each.kind != "class"]

    def runnable(self) -> list[Unit]:
        """Where a run can start."""
        return [self.module, *(each for each in walk(self.pieces) if each.kind == "def")]


def walk(pieces: Iterable[Unit]) -> Iterator[Unit]:
    for piece in pieces:
        yield piece
        if piece.children:
            yield from walk(piece.children)

"""Follows a name to what defines it, through imports, re-exports and stars. Nothing is imported."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any

from cudalint.core.limits import LIMITS
from cudalint.index import meanings
from cudalint.index.units import FileIndex, Unit, walk
from cudalint.libraries import packages
from cudalint.project.files import Tracer, remembered

_NOWHERE = FileIndex(
    "", {"module": [""] * 3, "pieces": [], "globals": [], "signs": "", "imports": []}
)


class Names:
    def __init__(self, tracer: Tracer, source_roots: tuple[str, ...]) -> None:
        self.tracer = tracer
        self._source_roots = source_roots

    @remembered
    def index(self, path: str) -> FileIndex | None:
        self.tracer.note("digest", path)
        return self.tracer.files.index(path)

    def locate(self, importer: FileIndex, dotted: str) -> tuple[FileIndex, list[str]] | None:
        """The file that an imported path leads into, and the names that are left of the path."""
        path, names = self.locate_path(importer.path, dotted) or ("", [])
        index = self.index(path) if path else None
        return (index, names) if index else None

    def locate_path(self, importer: str, dotted: str) -> tuple[str, list[str]] | None:
        if not importer or packages.is_described(dotted):
            return None
        return self._locate(os.path.dirname(importer), dotted)

    @remembered
    def glance(self, path: str) -> dict[str, Any]:
        self.tracer.note("glance_digest", path)
        return self.tracer.files.glance(path)

    @remembered
    def lookup(self, file: FileIndex, reference: str, depth: int = 0) -> list[Unit]:
        """What a reference that is not to `self` may stand for."""
        if self.tracer.is_passed(LIMITS.re_exports, depth):
            return []
        if reference[0] == "*":
            imports = (each for piece in file.binders(None, "*") for each in piece.imports)
            stars = self.few([path for name, path in imports if name == "*"])
            paths = (f"@{path}{reference[1:]}" for path in stars)
            return [unit for path in paths for unit in self.lookup(file, path, depth + 1)]
        if reference[0] != "@":
            return _definitions(file, reference)
        if packages.is_described(reference[1:]):
            return [library(reference[1:])]
        located = self.locate(file, reference[1:])
        if not located or not located[1]:
            return []
        target, (name, *rest) = located
        binders = target.binders(None, name)
        imported = [path for each in binders for bound, path in each.imports if bound == name]
        onward = [".".join([f"@{path}", *rest]) for path in imported]
        onward += [".".join([f"*{name}", *rest])] * (not binders)
        found = [unit for each in onward for unit in self.lookup(target, each, depth + 1)]
        return list(dict.fromkeys(_definitions(target, name) + found))

    def few(self, stars: list[str]) -> list[str]:
        return [] if self.tracer.is_passed(LIMITS.stars, len(stars)) else stars

    @remembered
    def lineage(self, of: Unit) -> list[Unit]:
        """The class and those of its bases that are in sight."""
        classes = [of]
        for each in classes:
            bases = (u for name in each.references for u in self.lookup(each.file, name))
            classes += [u for u in dict.fromkeys(bases) if u.kind == "class" and u not in classes]
        return classes

    @remembered
    def members(self, of: Unit) -> dict[str, list[Unit]]:
        """For each attribute: the methods and statements that define it, and the stores to it.

        An overridden method is among them, since `super()` may call it.
        """
        found: dict[str, list[Unit]] = {}
        for each in self.lineage(of):
            for piece in (piece for piece in walk(each.children) if piece.owner is each):
                for name in piece.binds:
                    found.setdefault(name, []).append(piece)
                for name, store in piece.stores.items():
                    found.setdefault(name, []).append(store)
        return found

    @remembered
    def _locate(self, folder: str, dotted: str) -> tuple[str, list[str]] | None:
        name = dotted.lstrip(".")
        parts = [part for part in name.split(".") if part]
        if name == dotted:
            roots = (*self._source_roots, *self.tracer.ask("roots", folder))
            best = None
            for found in filter(None, (self._descend(root, parts, None) for root in roots)):
                if len(found[1]) < 2:
                    return found
                best = best or found  # Perhaps only a neighbour that is named like the package.
            return best
        for _ in range(len(dotted) - len(name) - 1):
            folder = os.path.dirname(folder)
        return self._descend(folder, parts, os.path.join(folder, "__init__.py"))

    def _descend(
        self, folder: str, parts: list[str], package: str | None
    ) -> tuple[str, list[str]] | None:
        for place, part in enumerate(parts):
            kind, inner = self.tracer.ask("child", folder, part), os.path.join(folder, part)
            if not kind or (package and parts[place:] == [part] and self._hides(package, part)):
                return (package, parts[place:]) if package else None
            if kind == "module":
                return f"{inner}.py", parts[place + 1 :]
            folder, package = (
                inner,
                os.path.join(inner, "__init__.py") if kind == "package" else None,
            )
        return (package, []) if package else None

    def _hides(self, package: str, name: str) -> bool:
        """After `from .timer import timer` in a package, `package.timer` is the function."""
        imports = self.glance(package)["imports"]
        return any(bound == name and path.endswith(f"{name}.{name}") for bound, path in imports)


def _definitions(file: FileIndex, name: str) -> list[Unit]:
    found = []
    for piece in file.binders(None, name):
        if inner := [each for each in piece.children if each.name == name and piece.name != name]:
            found += inner
        elif all(bound != name for bound, _ in piece.imports):
            found.append(piece)
    return found + [each.globals[name] for each in file.setters(name)]


@lru_cache(maxsize=4096)
def library(dotted: str) -> Unit:
    """What a library's function that the project passes on stands for."""
    signs = " ".join(meanings.of_path(dotted, is_called=each) for each in (True, False))
    return Unit([signs, "", ""], _NOWHERE, None)

"""Which names lead to a helper that the rules care about. Most files are spared a parse by this."""

from __future__ import annotations

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.index.units import Unit, walk
from cudalint.libraries import packages
from cudalint.project.files import remembered
from cudalint.project.names import Names, library


class Offers:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.tracer = names.tracer

    @remembered
    def taken(self, path: str, wanted: int, depth: int) -> frozenset[str]:
        """The words by which a file may refer to the helpers of others."""
        found: set[str] = set()
        for name, dotted in self._names.glance(path)["imports"] if depth else ():
            target, rest = self._names.locate_path(path, dotted) or (path, [])
            offered = self._offered(target, wanted, depth - 1) if target != path else frozenset()
            if rest:
                found.update((name, rest[0]) if rest[0] in offered else ())
            elif _is_a_package(path):
                found |= offered
            else:
                found.update(each for each in offered if self.tracer.files.has_word(path, each))
        return frozenset(found)

    @remembered
    def near(self, path: str, wanted: int) -> set[Unit]:
        """The pieces of a file's top level that hold such a helper, or mention one."""
        index = self._names.index(path)
        words = set(self.taken(path, wanted, LIMITS.import_depth.value))
        found: set[Unit] = set()
        for _ in range(LIMITS.helper_depth.value + 1):
            tops = _tops(index.pieces) if index else []
            found = {
                top
                for top in tops
                if any(u.signs & wanted or _mentions(u, words) for u in walk([top]))
            }
            words.update(name for top in found for name in top.binds)
        return found

    def has_own(self, path: str, wanted: int) -> bool:
        return bool(path and signs(self._names.glance(path)["signs"]) & wanted)

    @remembered
    def _offered(self, path: str, wanted: int, depth: int) -> frozenset[str]:
        taken = self.taken(path, wanted, depth)
        may_hold = self.has_own(path, wanted)
        index = self._names.index(path) if may_hold or (taken and not _is_a_package(path)) else None
        if index is None:
            return taken
        tops = _tops(index.pieces)
        own = {
            name for top in tops if any(u.signs & wanted for u in walk([top])) for name in top.binds
        }
        own.update(n for top in tops for n, path in top.imports if self._is_wanted(path, wanted))
        found = own.union(
            *(top.binds for top in tops if any(_mentions(u, own) for u in walk([top])))
        )
        words = found | taken
        passing = (top for top in tops if any(_mentions(each, words) for each in _handed_on(top)))
        return frozenset(found.union(taken, *(top.binds for top in passing)))

    def _is_wanted(self, path: str, wanted: int) -> bool:
        return packages.is_described(path) and bool(library(path).signs & wanted)


def _tops(pieces: list[Unit]) -> list[Unit]:
    return [each for each in walk(pieces) if each.owner is None]


def _handed_on(top: Unit) -> list[Unit]:
    """The parts through which its users get at what it mentions: bases, stores and results."""
    if top.kind != "def":
        return [top, *(store for each in top.children for store in each.stores.values())]
    is_a_wrapper = top.shows("pauses") or len(top.references) == 1
    return [top] if is_a_wrapper else [top.result] if top.result else []


def _mentions(unit: Unit, words: set[str]) -> bool:
    return any(not words.isdisjoint(each.lstrip("@*").split(".")) for each in unit.references)


def _is_a_package(path: str) -> bool:
    return path.endswith("__init__.py")

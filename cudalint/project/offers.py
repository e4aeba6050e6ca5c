"""Which names lead to a helper that the rules care about. Most files are spared a parse by this."""

from __future__ import annotations

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.index.units import Unit, walk
from cudalint.libraries import packages
from cudalint.project.files import remembered
from cudalint.project.names import Names, library


class Offers:
    """A helper that is further off than one import is judged from its own file, by its callers."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.tracer = names.tracer

    @remembered
    def taken(self, path: str, wanted: int, hops: int = 0) -> frozenset[str]:
        """The words by which a file may refer to the helpers of others."""
        found: set[str] = set()
        for name, dotted in self._names.glance(path)["imports"]:
            target, rest = self._names.locate_path(path, dotted) or (path, [])
            if target != path and rest:
                found.update((name, rest[0]) if self._offers(target, rest[0], wanted, hops) else ())
            elif target != path:
                used = (n for n in self._all(target, wanted, 0) if self._has_word(path, n))
                found.update(each for each in used if self._offers(target, each, wanted, hops))
        return frozenset(found)

    @remembered
    def near(self, path: str, wanted: int) -> set[Unit]:
        """The pieces of a file's top level that hold such a helper, or mention one."""
        return self._mentioning(path, wanted, set(self.taken(path, wanted)))

    def has_own(self, path: str, wanted: int) -> bool:
        return bool(path and signs(self._names.glance(path)["signs"]) & wanted)

    @remembered
    def _offers(self, path: str, name: str, wanted: int, hops: int) -> bool:
        if self.tracer.is_passed(LIMITS.re_exports, hops):
            return False
        sources = self._imported(path)
        for dotted in sources.get(name) or (each + name for each in sources.get("*", ())):
            target, rest = self._names.locate_path(path, dotted) or (path, [])
            if target != path and rest and self._offers(target, rest[0], wanted, hops + 1):
                return True
        if name in self._names.glance(path)["objects"] and hops < LIMITS.helper_depth.value:
            taken = self.taken(path, wanted, hops + 1)
            if taken and any(name in t.binds for t in self._mentioning(path, wanted, set(taken))):
                return True
        return name in self._own(path, wanted)

    @remembered
    def _all(self, path: str, wanted: int, hops: int) -> frozenset[str]:
        """The names that a module may offer: its own helpers, and all that it passes on."""
        sources = self._imported(path) if hops < LIMITS.re_exports.value else {}
        stars = filter(None, (self._names.locate_path(path, each) for each in sources.get("*", ())))
        starred = (self._all(target, wanted, hops + 1) for target, _ in stars if target != path)
        passed_on = sources if path.endswith("__init__.py") else ()
        objects = self._names.glance(path)["objects"]
        return self._own(path, wanted).union(passed_on, objects, *starred)

    @remembered
    def _own(self, path: str, wanted: int) -> frozenset[str]:
        tops = self._mentioning(path, wanted, set()) if self.has_own(path, wanted) else ()
        return frozenset(name for top in tops for name in top.binds)

    @remembered
    def _imported(self, path: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, dotted in self._names.glance(path)["imports"]:
            found.setdefault(name, []).append(dotted)
        return found | {"*": self._names.few(found.get("*", []))}

    def _mentioning(self, path: str, wanted: int, words: set[str]) -> set[Unit]:
        index = self._names.index(path)
        tops = [each for each in walk(index.pieces) if each.owner is None] if index else []
        found = {top for top in tops if _holds(top, wanted)}
        mentioned = {top: _words_of(top) for top in tops} if found or words else {}
        for _ in range(LIMITS.helper_depth.value):
            words.update(name for top in found for name in top.binds)
            found.update(top for top in mentioned if not words.isdisjoint(mentioned[top]))
        return found

    def _has_word(self, path: str, word: str) -> bool:
        self.tracer.note("digest", path)
        return self.tracer.files.has_word(path, word)


def _holds(top: Unit, wanted: int) -> bool:
    libraries = (library(path) for _, path in top.imports if packages.is_described(path))
    return any(each.signs & wanted for each in (*walk([top]), *libraries))


def _words_of(top: Unit) -> set[str]:
    references = ".".join(name for each in walk([top]) for name in each.references)
    return set(references.replace("@", "").replace("*", "").split("."))

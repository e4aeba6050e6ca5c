"""Who may call a function. Only the files that hold its name are looked at."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.index.units import FileIndex, Unit, walk
from cudalint.libraries import python, pytorch_tensors
from cudalint.project.files import remembered
from cudalint.project.uses import Uses


class Callers:
    def __init__(self, uses: Uses) -> None:
        self._uses = uses
        self.tracer = uses.tracer

    @remembered
    def of(self, unit: Unit) -> list[Unit]:
        """Functions and modules, those of its own file first."""
        if unit.kind != "def":
            return []
        if unit.owner is None:
            users = self._onward(unit)
            found = [each for each in users if each.kind == "def"]
            found += [each.file.module for each in users if each.kind != "def"]
        else:
            files = dict.fromkeys(each.file for each in (unit, *self._onward(unit.owner)))
            units = (each for file in files for each in file.runnable())
            found = [each for each in units if self._may_call(each, unit)]
        return [each for each in dict.fromkeys(found) if each is not unit]

    @remembered
    def users(self, unit: Unit) -> list[Unit]:
        """The pieces that name a definition or a variable of a module, under any alias."""
        found: list[Unit] = []
        words = list(unit.binds)
        for word in words:
            for file in self._holding(unit.file, word):
                for piece in walk(file.pieces):
                    if any(word in each for each in piece.references):
                        found += [piece] * (unit in self._uses.named(piece))
                    elif piece.kind == "class" and self._is_decorated_by(piece, unit):
                        found.append(piece)
                    aliases = (n for n, path in piece.imports if path.endswith(f".{word}"))
                    words += [
                        name
                        for name in aliases
                        if name not in words and self._leads_to(file, piece, name, unit)
                    ]
        return list(dict.fromkeys(found))

    @remembered
    def registered(self, table: Unit) -> list[Unit]:
        """The definitions and statements that may put something in a table, on import."""
        users = self.users(table)
        helpers = [each for each in users if each.kind == "def" and not each.owner]
        found = []
        for source in (table, *helpers[: LIMITS.registered.value]):
            for user in self.users(source):
                is_a_store = user.kind == "statement" and not user.binds
                found += [user] * (
                    not user.owner and (is_a_store or self._is_decorated_by(user, source))
                )
        return list(dict.fromkeys(found))

    @remembered
    def is_popular(self, unit: Unit) -> bool:
        """So many files import it that it is judged through a few of them, from its own."""
        top, path = unit.owner or unit, unit.file.path
        holders = self._holders(path, top.name) if top.name else []
        sources = map(self._sources, holders)
        users = (each for each in sources if top.name in each or path in each.get("", ()))
        limit = LIMITS.importers
        return len(holders) > limit.value and self.tracer.is_passed(limit, sum(1 for _ in users))

    def is_used_elsewhere(self, unit: Unit) -> bool:
        return any(each.file is not unit.file for each in self.users(unit))

    def is_named_elsewhere(self, unit: Unit) -> bool:
        """Another file uses its name, and so may call it on an object of unknown class."""
        path = unit.file.path
        holders = self._holders(path, unit.name)
        files = filter(None, (self._uses.names.index(each) for each in holders if each != path))
        units = (each for file in files for each in file.runnable())
        return any(unit.name in each.attributes.split() for each in units)

    @remembered
    def has_a_method_that_waits(self, home: FileIndex, name: str) -> bool:
        return any(map(self._uses.may_wait, self._methods_named(home, name)))

    @remembered
    def has_a_method_that_meets(self, home: FileIndex, name: str) -> bool:
        return any(self._uses.may(each, "meets meet") for each in self._methods_named(home, name))

    def _methods_named(self, home: FileIndex, name: str) -> Iterable[Unit]:
        """In any class of its project."""
        paths = LIMITS.namesakes.first(self._holders(home.path, name))
        files = filter(None, (home, *map(self._uses.names.index, paths)))
        return (e for file in files for e in file.runnable() if e.name == name and e.owner)

    def is_held(self, home: FileIndex, word: str) -> bool:
        return bool(self._holders(home.path, word))

    def sets_a_device(self, home: FileIndex) -> bool:
        return self._is_shown_elsewhere(home, pytorch_tensors.SETS_THE_DEVICE, "set_device")

    def hides_devices(self, home: FileIndex) -> bool:
        return self._is_shown_elsewhere(
            home, f"CUDA{pytorch_tensors.HIDES_DEVICES}", "hides_devices"
        )

    @remembered
    def _is_shown_elsewhere(self, home: FileIndex, word: str, sign: str) -> bool:
        """By another file of its project, which then holds that word."""
        paths = LIMITS.namesakes.first(self._holders(home.path, word))
        files = filter(None, map(self._uses.names.index, paths))
        return any(each is not home and each.signs & signs(sign) for each in files)

    def fixtures(self, tests: FileIndex, name: str) -> list[Unit]:
        """The project's own, for these tests."""
        above = (
            self._uses.names.index(path)
            for path in self._holders(tests.path, name)
            if os.path.basename(path) == "conftest.py"
            if tests.path.startswith(os.path.dirname(path) + os.sep)
        )
        binders = (each for file in (tests, *above) if file for each in file.binders(None, name))
        return [each for each in binders if each.kind == "def"]

    def _holders(self, path: str, word: str) -> list[str]:
        """The files of its project that hold the word."""
        scope = self.tracer.ask("scope", path) if path else ""
        return list(self.tracer.ask("holders", scope, word)) if scope else []

    def _is_decorated_by(self, piece: Unit, unit: Unit) -> bool:
        return piece.head is not None and unit in self._uses.named(piece.head)

    def _leads_to(self, file: FileIndex, statement: Unit, name: str, unit: Unit) -> bool:
        paths = (path for bound, path in statement.imports if bound == name)
        return any(unit in self._uses.names.lookup(file, f"@{path}") for path in paths)

    @remembered
    def _onward(self, unit: Unit) -> list[Unit]:
        """Its users, and those of the tables, subclasses and factories that pass it on."""
        found, level = {}, [unit]
        for _ in range(LIMITS.helper_depth.value + 1):
            users = [user for each in level for user in self.users(each) if user not in found]
            found.update(dict.fromkeys(users))
            passing = [each for each in users if self._passes_on(each, unit)]
            level = list(dict.fromkeys(each.owner or each for each in passing))
            if self.tracer.is_passed(LIMITS.callers, len(level)):
                level = level[: LIMITS.callers.value]
        return list(found)

    def _passes_on(self, user: Unit, unit: Unit) -> bool:
        if unit.kind != "class":
            return user.kind == "statement" and not user.owner and not user.shows("main")
        return user.kind == "class" or (not user.owner and unit in self._uses.classes(user))

    def _may_call(self, caller: Unit, method: Unit) -> bool:
        if caller.references and method.name in python.SHOW_AN_OBJECT:
            return method.owner in self._uses.named(caller)
        return bool(caller.references) and method in self._uses.used(caller)

    def _holding(self, home: FileIndex, word: str) -> Iterable[FileIndex]:
        """Past the limit, the nearest."""
        scope = self.tracer.ask("scope", home.path) if home.path else None
        if scope == "":
            self.tracer.parts.append(LIMITS.project_files)
        paths = (
            [p for p in self.tracer.ask("holders", scope, word) if p != home.path] if scope else []
        )
        named = {home.path, *paths}
        paths = [path for path in paths if self._may_import(path, word, named)]
        paths.sort(key=lambda path: -len(os.path.commonpath([path, home.path])))
        if self.tracer.is_passed(LIMITS.namesakes, len(paths)):
            paths = paths[: LIMITS.namesakes.value]
        return [home, *filter(None, map(self._uses.names.index, paths))]

    def _may_import(self, path: str, word: str, named: set[str]) -> bool:
        """The word itself, or a whole module, from a file that has it or a package."""
        sources = self._sources(path)
        offering = (*sources.get(word, ()), *sources.get("", ()))
        return any(each in named or each.endswith("__init__.py") for each in offering)

    @remembered
    def _sources(self, path: str) -> dict[str, list[str]]:
        names, found = self._uses.names, defaultdict(list)
        for _, dotted in names.glance(path)["imports"]:
            if located := names.locate_path(path, dotted):
                found["".join(located[1][:1])].append(located[0])
        return found

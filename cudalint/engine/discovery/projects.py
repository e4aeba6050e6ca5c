"""Where a file's project lies, and what an import finds there."""

from __future__ import annotations

import os
from functools import cache
from itertools import islice

from cudalint.core.errors import UsageError
from cudalint.core.limits import LIMITS
from cudalint.engine.discovery.walk import search
from cudalint.engine.settings.tree import SettingsTree
from cudalint.project.files import Child

_MARKS = frozenset(("pyproject.toml", "setup.py", "setup.cfg", ".git"))
_ROOTS_WITH_NO_PROJECT = 4
_PACKAGE_FILE = "__init__.py"


class Layout:
    """A scope is a folder: all that a search from it would lint, or with `/*`, its own files."""

    def __init__(self, config: str | None, *, isolated: bool) -> None:
        self._settings = config, isolated
        self._entries: dict[str, frozenset[str]] = {}
        self.roots = cache(self._roots)
        self.scope = cache(self._scope)
        self._above = cache(self._up_to_the_root)
        self._files: dict[str, dict[str, None] | None] = {}

    def child(self, folder: str, name: str) -> Child:
        entries = self._listed(folder)
        if name in entries and _PACKAGE_FILE in self._listed(os.path.join(folder, name)):
            return "package"
        return "module" if f"{name}.py" in entries else "folder" if name in entries else ""

    def _roots(self, folder: str) -> list[str]:
        """Each folder above the file that is no package, up to the project's."""
        root, above = self._above(folder)
        found = [each for each in above if _PACKAGE_FILE not in self._listed(each)]
        # With no sign of a project, a stranger's file far above must not count.
        return [*found, root, os.path.join(root, "src")] if root else found[:_ROOTS_WITH_NO_PROJECT]

    def top(self, path: str) -> str:
        """Its scope, unless that turns out to leave it out."""
        folder = os.path.dirname(path)
        return self._above(folder)[0] or self._without_a_root(folder)

    def _scope(self, path: str) -> str:
        """Empty if it has too many files."""
        scope = self.top(path)
        files = self.files(scope)
        if files is not None and path not in files and os.path.exists(path):
            scope = self._without_a_root(os.path.dirname(path))
        return "" if self.files(scope) is None else scope

    def files(self, scope: str) -> dict[str, None] | None:
        if scope not in self._files:
            config, isolated = self._settings
            try:
                found = self._searched(scope, SettingsTree({}, config, isolated=isolated))
            except UsageError:  # The settings of a folder that is not being linted are broken.
                found = self._searched(scope, SettingsTree({}, isolated=True))
            is_whole = len(found) <= LIMITS.project_files.value
            self._files[scope] = dict.fromkeys(sorted(found)) if is_whole else None
        return self._files[scope]

    def _searched(self, scope: str, tree: SettingsTree) -> list[str]:
        folder, last = os.path.split(scope)
        found = search(folder, tree, is_flat=True) if last == "*" else search(scope, tree)
        return [path for path, _ in islice(found, LIMITS.project_files.value + 1)]

    def _without_a_root(self, folder: str) -> str:
        """An installed package is a project, and so is the folder of a script."""
        roots, above = self.roots(folder), self._above(folder)[1]
        near = above[: above.index(roots[-1])] if roots and roots[-1] in above else above
        packages = [each for each in near if _PACKAGE_FILE in self._listed(each)]
        return packages[-1] if packages else os.path.join(folder, "*")

    def _up_to_the_root(self, folder: str) -> tuple[str, list[str]]:
        """The project's root if there is one, and the folders up to there."""
        found = [folder]
        while not _is_a_root(self._listed(found[-1])):
            if os.path.dirname(found[-1]) == found[-1]:
                return "", found
            found.append(os.path.dirname(found[-1]))
        return found[-1], found

    def _listed(self, folder: str) -> frozenset[str]:
        if folder not in self._entries:
            try:
                self._entries[folder] = frozenset(os.listdir(folder))
            except (OSError, ValueError):
                self._entries[folder] = frozenset()
        return self._entries[folder]


def _is_a_root(entries: frozenset[str]) -> bool:
    """Inside a package, `setup.py` is just one of its modules."""
    return bool((_MARKS - {"setup.py"} if _PACKAGE_FILE in entries else _MARKS) & entries)

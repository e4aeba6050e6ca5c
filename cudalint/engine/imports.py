"""Finds the file that an import names, among the project's own. Nothing is ever imported."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cudalint.libraries import packages

_STATEMENT = re.compile(
    r"(?:from[ \t]+(\.*[\w.]*)[ \t]+)?import[ \t]*(\((?:[^)#]|#[^\r\n]*)*|(?:\\\r?\n|[^\r\n#;])*)"
)
_ITEM = re.compile(r"([\w.]+|\*)(?:[\s\\]+as[\s\\]+(\w+))?")
_PROJECT_MARKS = frozenset(("pyproject.toml", "setup.py", "setup.cfg", ".git"))
_ROOTS_WITH_NO_PROJECT = 4


class Target(NamedTuple):
    path: str
    names: tuple[str, ...]
    """What is left of the dotted path: a name in the file, then its attributes."""


def bindings(text: str, wanted: Callable[[str], bool] | None = None) -> Iterator[tuple[str, str]]:
    """Each name that an import may take from the project, with its dotted path."""
    offset = text.find("import")
    while offset >= 0:
        start = text.rfind("\n", 0, offset) + 1
        start = text.rfind("\r", start, offset) + 1 or start
        lead = text[start:offset]
        found = _STATEMENT.match(text, offset - len(lead.lstrip(" \t\f")))
        if (
            found
            and not packages.is_described(found[1] or ".")
            and (not wanted or wanted(found[2]))
        ):
            module = found[1]
            prefix = "" if module is None else module if module.endswith(".") else f"{module}."
            items = re.sub(r"#[^\r\n]*", "", found[2]) if "#" in found[2] else found[2]
            yield from ((alias or name, prefix + name) for name, alias in _ITEM.findall(items))
        offset = text.find("import", max(offset + 1, found.end() if found else 0))


def locate(folder: str, dotted: str, roots: tuple[str, ...]) -> Target | None:
    """`folder` is the importer's, and `roots` are where absolute imports start."""
    if not dotted.startswith("."):
        return _locate_absolute(dotted, roots)
    name = dotted.lstrip(".")
    for _ in range(len(dotted) - len(name) - 1):
        folder = os.path.dirname(folder)
    return _descend(folder, _parts(name), _package_file(folder))


@lru_cache(maxsize=4096)
def roots_for(folder: str, configured: tuple[str, ...]) -> tuple[str, ...]:
    """The configured folders, and each above the file that is no package, up to the project's."""
    found = list(configured)
    while True:
        entries, parent = _entries(folder), os.path.dirname(folder)
        if "__init__.py" not in entries:
            found.append(folder)
        if not _PROJECT_MARKS.isdisjoint(entries):
            return (*found, folder, os.path.join(folder, "src"))
        if parent == folder:
            # With no sign of a project, a stranger's file far above must not count.
            return tuple(found[: len(configured) + _ROOTS_WITH_NO_PROJECT])
        folder = parent


def forget() -> None:
    for remembered in (roots_for, _locate_absolute, _entries):
        remembered.cache_clear()


@lru_cache(maxsize=65536)
def _locate_absolute(dotted: str, roots: tuple[str, ...]) -> Target | None:
    if packages.is_described(dotted):
        return None
    parts = _parts(dotted)
    return next(filter(None, (_descend(root, parts, None) for root in roots)), None)


def _parts(dotted: str) -> list[str]:
    return [part for part in dotted.split(".") if part]


def _descend(folder: str, parts: list[str], package: str | None) -> Target | None:
    for place, part in enumerate(parts):
        entries, inner = _entries(folder), os.path.join(folder, part)
        if f"{part}.py" in entries and not (part in entries and _package_file(inner)):
            return Target(f"{inner}.py", tuple(parts[place + 1 :]))
        if part not in entries:
            return Target(package, tuple(parts[place:])) if package else None
        folder, package = inner, _package_file(inner)
    return Target(package, ()) if package else None


def _package_file(folder: str) -> str | None:
    return os.path.join(folder, "__init__.py") if "__init__.py" in _entries(folder) else None


@lru_cache(maxsize=8192)
def _entries(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except (OSError, ValueError):
        return frozenset()

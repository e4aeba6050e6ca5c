"""Finds the file that an import names, among the project's own. Nothing is ever imported."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cudalint.libraries import packages

_STATEMENT = re.compile(
    r"\n[ \t\f]*(?:from[ \t]+(\.*[\w.]*)[ \t]+import|import)"
    r"[ \t]*(\((?:[^)#]+|#[^\n]*)*|(?:[^\n#;\\]+|\\\n?)*)"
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
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text, end = f"\n{text}\n", 0
    while (word := text.find("import", end)) >= 0:
        found = _STATEMENT.match(text, text.rfind("\n", 0, word))
        if found is None or found.end() <= word:
            end = text.find("\n", word)
            continue
        end, (module, items) = found.end(), found.groups("")
        if wanted is None or wanted(items):
            yield from _bound_by(module, items)


@lru_cache(maxsize=8192)
def _bound_by(module: str, items: str) -> list[tuple[str, str]]:
    if module and packages.is_described(module):
        return []
    prefix = module if module.endswith(".") or not module else f"{module}."
    named = _ITEM.findall(re.sub(r"#[^\n]*", "", items) if "#" in items else items)
    return [(alias or name, prefix + name) for name, alias in named]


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

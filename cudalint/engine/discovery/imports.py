"""Finds the file that an import names, among the project's own. Nothing is ever imported."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from cudalint.libraries import packages

_STATEMENT = re.compile(
    r"[ \t\f]*(?:from[ \t]+(\.*[\w.]*)[ \t]+import|import)"
    r"[ \t]*(\((?:[^)#]+|#[^\n]*)*|(?:[^\n#;\\]+|\\\n?)*)"
)
_ITEM = re.compile(r"([\w.]+|\*)(?:[\s\\]+as[\s\\]+(\w+))?")
_PROJECT_MARKS = frozenset(("pyproject.toml", "setup.py", "setup.cfg", ".git"))
_ROOTS_WITH_NO_PROJECT = 4

Binding = tuple[str, str]


class Target(NamedTuple):
    path: str
    names: tuple[str, ...]
    """What is left of the dotted path: a name in the file, then its attributes."""


def bindings(text: str, wanted: Callable[[str], bool] | None = None) -> list[Binding]:
    """Each name that an import may take from the project, with its dotted path."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    bound: list[Binding] = []
    text, end = f"{text}\n", 0
    while (word := text.find("import", end)) >= 0:
        start, end = text.rfind("\n", 0, word) + 1, text.find("\n", word)
        line = text[start:end]
        if ("(" in line or "\\" in line) and (whole := _STATEMENT.match(text, start)):
            line, end = whole.group(), max(end, whole.end())
        bound += _bound_by(line, wanted)
    return bound


@lru_cache(maxsize=16384)
def _bound_by(line: str, wanted: Callable[[str], bool] | None) -> list[Binding]:
    if (statement := _STATEMENT.match(line)) is None:
        return []
    module, items = statement.groups("")
    if (module and packages.is_described(module)) or (wanted and not wanted(items)):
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
    for remembered in (roots_for, _locate_absolute, _child, _package_file, _entries):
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
        inner, is_module = _child(folder, part)
        if is_module:
            return Target(f"{inner}.py", tuple(parts[place + 1 :]))
        if inner is None:
            return Target(package, tuple(parts[place:])) if package else None
        folder, package = inner, _package_file(inner)
    return Target(package, ()) if package else None


@lru_cache(maxsize=16384)
def _child(folder: str, name: str) -> tuple[str | None, bool]:
    """Its path without a suffix, and whether it is a module and not a folder."""
    entries, inner = _entries(folder), os.path.join(folder, name)
    is_module = f"{name}.py" in entries and not (name in entries and _package_file(inner))
    return inner if is_module or name in entries else None, is_module


@lru_cache(maxsize=8192)
def _package_file(folder: str) -> str | None:
    return os.path.join(folder, "__init__.py") if "__init__.py" in _entries(folder) else None


@lru_cache(maxsize=8192)
def _entries(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except (OSError, ValueError):
        return frozenset()

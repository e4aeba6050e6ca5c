"""Finds the files to lint."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cudalint.core.errors import UsageError, suggest
from cudalint.engine.settings.patterns import Patterns
from cudalint.engine.settings.tree import SettingsTree
from cudalint.source.kinds import KINDS

SUFFIXES = (".py", ".pyw", *KINDS)


def discover(paths: list[str], tree: SettingsTree, *, force_exclude: bool) -> list[str]:
    """A file that is named is linted whatever it is called. Each file comes once."""
    found: dict[str, str] = {}
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"no such file or folder: {path!r}{_nearest(path)}")
    for path in paths:
        if force_exclude and tree.excludes(path):
            continue
        absolute = os.path.abspath(path)
        if not os.path.isdir(path):
            found.setdefault(os.path.realpath(path), os.path.normpath(path))
            continue
        shown = "" if os.path.normpath(path) == "." else os.path.join(os.path.normpath(path), "")
        real = os.path.join(os.path.realpath(path), "")
        for file, is_link in search(absolute, tree):
            inner = file[len(absolute) :].lstrip(os.sep)
            key = os.path.realpath(file) if is_link else real + inner
            if not is_link or key not in found:
                found[key] = shown + inner
    return sorted(found.values())


def search(top: str, tree: SettingsTree, *, is_flat: bool = False) -> Iterator[tuple[str, bool]]:
    """Links to folders are not followed. A folder that cannot be listed is given as a file."""
    stack = [(top, _outer_ignores(top))]
    while stack:
        folder, ignores = stack.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            yield folder, False
            continue
        if "pyvenv.cfg" in entries and folder != top:
            continue
        if ".gitignore" in entries:
            ignores = [*ignores, _ignore_file(folder, ".gitignore")]
        settings = tree.for_folder(folder)
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if not is_folder and not (name.endswith(SUFFIXES) and _is_file(entry)):
                continue
            if settings.excludes(entry.path, is_folder=is_folder) or _is_ignored(
                ignores, entry.path, is_folder
            ):
                continue
            if is_folder:
                stack += [] if is_flat else [(entry.path, ignores)]
            else:
                yield entry.path, entry.is_symlink()


def _is_file(entry: os.DirEntry[str]) -> bool:
    """Only for a link does this ask the disk."""
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _is_ignored(ignores: list[Patterns], path: str, is_folder: bool) -> bool:
    for patterns in reversed(ignores):
        if (verdict := patterns.verdict(path, is_folder)) is not None:
            return verdict
    return False


def _outer_ignores(top: str) -> list[Patterns]:
    """Those of the repository round a folder. One that ignores the folder itself is overruled."""
    folders = [top]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        if os.path.dirname(folders[-1]) == folders[-1]:
            cwd = os.getcwd()
            folders = folders[: folders.index(cwd) + 1] if cwd in folders else [top]
            break
        folders.append(os.path.dirname(folders[-1]))
    ignores = [_ignore_file(folders[-1], os.path.join(".git", "info", "exclude"))]
    ignores += [_ignore_file(folder, ".gitignore") for folder in reversed(folders[1:])]
    return [each for each in ignores if each and (len(folders) == 1 or not each.verdict(top, True))]


def _ignore_file(folder: str, name: str) -> Patterns:
    path = os.path.join(folder, name)
    try:
        if not os.path.isfile(path):
            return Patterns(folder, [])
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return Patterns(
                folder, [line.rstrip("\n") for line in file if line.strip() and line[0] != "#"]
            )
    except OSError:
        return Patterns(folder, [])


def _nearest(path: str) -> str:
    """Corrects the first part of the path that does not exist."""
    folder = os.path.dirname(os.path.normpath(path))
    if folder and not os.path.isdir(folder):
        return _nearest(folder) if not os.path.lexists(folder) else ""
    try:
        names = [name for name in os.listdir(folder or ".") if not name.startswith(".")]
    except (OSError, ValueError):
        return ""
    return suggest(os.path.normpath(path), (os.path.join(folder, name) for name in names[:2000]))

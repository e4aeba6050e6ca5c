"""The files that one imports helpers from, so far as they can trigger a rule for it."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from cudalint.core.errors import NotAnalysedError
from cudalint.core.search import Search
from cudalint.engine.discovery import imports
from cudalint.engine.discovery.imports import Target
from cudalint.engine.recent import Recent
from cudalint.engine.settings.options import FileOptions
from cudalint.libraries import packages
from cudalint.rules.common.catalogue import sieve
from cudalint.source import files
from cudalint.source.document import searchable

SMALL_FILE = 10_000
LARGEST_FILE = 1_000_000
_SHORT_SCRIPT = 4_000
_MAX_RE_EXPORTS = 4
_MAX_STAR_IMPORTS = 8
_HELPER_NAME = re.compile(
    r"tim(?<!runtim)(?:e[rd]?|eit|ing)(?![a-z])|clock|watch|elapsed|bench|measure|sync(?<!async)"
    r"|prefetch|offload|staging|to_(?:cpu|host)|download|capture"
)
_OBJECT = re.compile(r"[\r\n](\w+) ?= ?([A-Z]\w*)\(")
_DEFINITION = re.compile(r"\n(?:def|class) (\w+)")
_RECENT_SEARCHES: Recent[Search] = Recent(5_000_000)


class Neighbour(NamedTuple):
    local_name: str
    target: Target


def roots_of(path: str, options: FileOptions) -> tuple[str, ...]:
    return imports.roots_for(os.path.dirname(os.path.abspath(path)), options.source_roots)


def find(path: str, text: str, options: FileOptions, *, thorough: bool = False) -> list[Neighbour]:
    """Where either file is large, an import counts only if its name says that it helps."""
    takes_small_files = thorough or len(text) <= SMALL_FILE
    wanted = None if takes_small_files else _names_a_helper
    bound = imports.bindings(text, wanted) if options.follows_imports else []
    if not bound or not (len(text) <= _SHORT_SCRIPT or packages.may_time_gpu_code(text)):
        return []
    importer, found = os.path.abspath(path), []
    folder = os.path.dirname(importer)
    roots = imports.roots_for(folder, options.source_roots)
    for name, dotted in bound:
        # An absolute import leads to one place from every folder, and is remembered once.
        target = _helper(folder if dotted[0] == "." else "", dotted, roots, takes_small_files)
        if target and target.path != importer:
            found.append(Neighbour(name, target))
    return found


def forget() -> None:
    """What was learned about other files holds for one run."""
    imports.forget()
    _RECENT_SEARCHES.clear()
    for remembered in (_size, _helper, _onward, _passed_on, _defined_in):
        remembered.cache_clear()


def search(path: str) -> Search:
    return _RECENT_SEARCHES.get(path, _size(path), lambda: Search(_text(path), sieve()))


def locate(folder: str, dotted: str, roots: tuple[str, ...]) -> Target | None:
    """After `from .timer import timer` in a package, `package.timer` is the function."""
    target = imports.locate(folder, dotted, roots)
    if target is None or target.names or dotted.endswith("."):
        return target
    package, name = os.path.split(target.path.removesuffix(".py"))
    passed = _passed_on(os.path.join(package, "__init__.py"))[0].get(name, "")
    return Target(target.path, (name,)) if passed.endswith(f"{name}.{name}") else target


@lru_cache(maxsize=16384)
def _names_a_helper(names: str) -> bool:
    return _HELPER_NAME.search(names.lower()) is not None


@lru_cache(maxsize=16384)
def _helper(folder: str, dotted: str, roots: tuple[str, ...], if_small: bool) -> Target | None:
    is_named = _names_a_helper(dotted.rpartition(".")[2])
    target = _definition(folder, dotted.removesuffix("*"), roots) if is_named or if_small else None
    limit = LARGEST_FILE if is_named else SMALL_FILE
    return target if target and _size(target.path) <= limit else None


def _definition(folder: str, dotted: str, roots: tuple[str, ...]) -> Target | None:
    """A package's own file often only passes a name on. An object leads to its class."""
    target = locate(folder, dotted, roots)
    for _ in range(_MAX_RE_EXPORTS):
        onward = target and target.names and _onward(target, roots)
        if not onward:
            break
        target = onward
    return target


@lru_cache(maxsize=32768)
def _onward(target: Target, roots: tuple[str, ...]) -> Target | None:
    path, name = target.path, target.names[0]
    is_package = path.endswith("__init__.py")
    if not is_package and (_size(path) > SMALL_FILE or name in _defined_in(path)):
        return None
    folder, (named, starred) = os.path.dirname(path), _passed_on(path)
    if name in named:
        return locate(folder, named[name], roots)
    candidates = (imports.locate(folder, module + name, roots) for module in starred)
    return next((each for each in candidates if each and _offers(each.path, name)), None)


def _offers(path: str, name: str) -> bool:
    return name in _defined_in(path) or (
        path.endswith("__init__.py") and name in _passed_on(path)[0]
    )


@lru_cache(maxsize=32768)
def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return LARGEST_FILE + 1


@lru_cache(maxsize=2048)
def _passed_on(package: str) -> tuple[dict[str, str], list[str]]:
    text = _text(package)
    bound = imports.bindings(text)
    classes = dict(bound)
    bound += [(name, classes[of]) for name, of in _OBJECT.findall(text) if of in classes]
    starred = [dotted[:-1] for name, dotted in bound if name == "*"]
    return dict(bound), starred if len(starred) <= _MAX_STAR_IMPORTS else []


@lru_cache(maxsize=2048)
def _defined_in(path: str) -> frozenset[str]:
    text = search(path).text if _size(path) <= SMALL_FILE else ""
    return frozenset(_DEFINITION.findall("\n" + text.replace("\r", "\n")))


def _text(path: str) -> str:
    try:
        return searchable(files.read(path)) if _size(path) <= LARGEST_FILE else ""
    except NotAnalysedError:
        return ""

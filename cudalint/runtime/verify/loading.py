"""Lints each project file as the program loads it, and loads it with its probes and fixes."""

from __future__ import annotations

import ast
import os
import runpy
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from cudalint.core.errors import NotAnalysedError, UsageError
from cudalint.engine.running import deep_stack
from cudalint.engine.running.files import process_file
from cudalint.engine.settings.tree import SettingsTree
from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor.stacks import is_installed
from cudalint.runtime.session import Entry
from cudalint.runtime.verify import instrument
from cudalint.runtime.verify.sites import Site, site_of
from cudalint.source import files
from cudalint.source.document import Document

_RUN_MAIN = "__import__('cudalint.runtime.verify.loading', fromlist=['*']).run_main()"
_IN_EVERY_RUN = {c for c, rule in all_rules().items() if rule.probe and rule.probe.is_in_every_run}

loader: Loader | None = None


class Loader:
    def __init__(self, plan: Entry, write: Callable[[Entry], None]) -> None:
        self.plan = plan
        self.write = write
        self.sites: dict[str, Site] = {}
        self._add(map(Site.from_json, plan["sites"]))
        self._settings = SettingsTree(plan["settings"], plan["config"], isolated=plan["isolated"])
        self._linted: set[str] = set()

    def tree(self, path: str, *, is_script: bool = False) -> ast.Module | None:
        """`None` for a file that is loaded as usual."""
        if not (is_script or path.endswith(".py")):
            return None
        try:
            return self._tree(path, os.path.realpath(path))
        except (NotAnalysedError, UsageError, SyntaxError):
            return None  # Python has its own words for such a file, and the command for settings.

    def _tree(self, path: str, real: str) -> ast.Module | None:
        is_project = not is_installed(real) and not _is_linting()
        if is_project and self.plan["discovers"] and real not in self._linted:
            self._discover(real)
        sites = [
            site
            for site in self.sites.values()
            if real in (site.path, *(note.path for note in site.notes))
        ]
        probes = (all_rules()[site.code].probe for site in self.sites.values())
        delays_all = is_project and any(probe and probe.delays == "all" for probe in probes)
        if not sites and not delays_all:
            return None
        text = Document.decode(path, files.read(real)).text
        fixed = self.plan["fixed"].get(real, text)
        return instrument.instrumented(path, text, fixed, sites, delays_all=delays_all)

    def _discover(self, path: str) -> None:
        self._linted.add(path)
        if not self._settings.excludes(path):
            options = self._settings.options_for(path)
            if not self.plan["forces"]:
                options = options._replace(codes=options.codes & _IN_EVERY_RUN)
            result = process_file(path, options)
            if result.findings and self.plan["forces"]:
                self.write({"kind": "loaded", "path": path})
            self._add(site_of(finding, result.text) for finding in result.findings)

    def _add(self, sites: Iterable[Site]) -> None:
        for site in sites:
            if probe := all_rules()[site.code].probe:
                self.sites[site.key] = site
                if probe.watcher:
                    after_import("torch", partial(_prepare, probe.watcher))


def plan_for_a_plain_run() -> Entry:
    """It forces nothing, and watches only the lines that the monitor needs the linter for."""
    plan = {"sites": [], "fixed": {}, "homes": {}, "discovers": True, "forces": False}
    return {**plan, "own_run": None, "settings": {}, "config": None, "isolated": False}


def _prepare(watcher: str, _: ModuleType) -> None:
    from cudalint.runtime.verify import watchers

    watchers.prepared(watcher)


def _is_linting() -> bool:
    """What the linter itself imports is not the project's, wherever it is installed."""
    return threading.current_thread().name == deep_stack.THREAD_NAME


def install(plan: Entry, write: Callable[[Entry], None]) -> None:
    global loader
    loader = ours = Loader(plan, write)
    get_code = SourceFileLoader.get_code

    def get_probed_code(self: SourceFileLoader, name: str) -> CodeType | None:
        tree = ours.tree(self.path)
        return compile(tree, self.path, "exec", dont_inherit=True) if tree else get_code(self, name)

    def probed_compile(source: bytes, path: str, mode: str) -> Any:
        tree = ours.tree(os.fspath(path), is_script=True)
        return compile(tree or source, path, mode, dont_inherit=True)

    SourceFileLoader.get_code = get_probed_code  # type: ignore[method-assign,assignment]
    # A spawned child runs the main script through runpy, which compiles it itself.
    vars(runpy)["compile"] = probed_compile
    after_import("_pytest.assertion.rewrite", _bypass_pytests_cache)


def _bypass_pytests_cache(rewrite: ModuleType) -> None:
    """pytest parses test files itself, and keeps its own bytecode."""

    class Parser:
        def __getattr__(self, name: str) -> Any:
            return getattr(ast, name)

        def parse(self, source: bytes, filename: str) -> ast.Module:
            return (loader and loader.tree(filename)) or ast.parse(source, filename)

    vars(rewrite).update(ast=Parser(), _read_pyc=lambda *_: None, _write_pyc=lambda *_: False)


def run_main() -> None:
    """As `python script.py` does."""
    assert loader is not None
    del sys.argv[0]
    path = os.path.abspath(sys.argv[0])
    if sys.path[0] == "":
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    names = vars(sys.modules["__main__"])
    names.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    source = loader.tree(path, is_script=True) or files.read(path)
    exec(compile(source, path, "exec", dont_inherit=True), names)


def restart_if_script() -> None:
    """Python reads a script with no loader, so the process starts again through `run_main`."""
    script = sys.argv[0]
    if (
        script not in ("-c", "-m", "-", "")
        and os.path.isfile(script)
        and not script.endswith((".pyc", ".pyz", ".zip"))
        and loader
        and loader.tree(os.path.abspath(script), is_script=True)
    ):
        flags = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
        os.execv(sys.executable, [sys.executable, *flags, "-c", _RUN_MAIN, *sys.argv])

"""Starts what the plan asks for, in one process of the user's program."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType

from cudalint.runtime import session


def start() -> None:
    folder = os.environ.get(session.VARIABLE, "")
    if not os.path.isdir(folder):
        return
    plan = session.read_plan(folder)
    journal = session.Journal(folder, "log")

    def watch(_: ModuleType) -> None:
        from cudalint.runtime.monitor import hooks

        monitor = hooks.install(journal.write)
        if plan.get("timeline"):
            from cudalint.runtime.timeline import recorder

            recorder.install(monitor, session.Journal(folder, "timeline"))

    after_import("torch", watch)
    if "verify" in plan:
        from cudalint.runtime.verify import loading

        after_import("_pytest.assertion.rewrite", loading.bypass_pytests_cache)
        loading.install(plan["verify"], journal.write)


def after_import(name: str, callback: Callable[[ModuleType], None]) -> None:
    """The program imports torch itself, when it has set its environment up."""
    if name in sys.modules:
        callback(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, callback))


class _Watcher:
    def __init__(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        self._name = name
        self._callback = callback
        self._is_searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_call(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name and self in sys.meta_path:
                sys.meta_path.remove(self)
                self._callback(module)

        spec.loader.exec_module = execute_then_call  # type: ignore[method-assign]
        return spec

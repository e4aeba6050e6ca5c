"""Does something as soon as the program has imported a module."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType

_waiting: dict[str, list[Callable[[ModuleType], object]]] = {}


def after_import(name: str, callback: Callable[[ModuleType], object]) -> None:
    """The program imports torch itself, when it has set its environment up."""
    if name in _waiting:
        _waiting[name].append(callback)
    elif name in sys.modules:
        callback(sys.modules[name])
    else:
        _waiting[name] = [callback]
        sys.meta_path.insert(0, _Watcher(name))


class _Watcher:
    def __init__(self, name: str) -> None:
        self._name = name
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
                for callback in _waiting.pop(name):
                    callback(module)

        spec.loader.exec_module = execute_then_call  # type: ignore[method-assign]
        return spec

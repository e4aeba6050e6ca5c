"""Runs code that is given as a string."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.language.scopes import Scope
from cudalint.flow.state.values import Mapping, Value, text
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


def runner(m: Interpreter, names: Value | None) -> Callable[[str, op.Node], bool]:
    """Its strings share their variables. It says whether one could be run.

    Whichever namespace is handed over, the names that work in it are those in sight here.
    """
    scope = Scope("function", m.frame.scope.module, m.frame.scope, m.path)
    if isinstance(names, Mapping):
        scope.variables = {text(key) or "": value for key, value in names.entries.values()}

    def run(code: str, place: op.Node) -> bool:
        from cudalint.syntax.lowering import quoted

        block = quoted.lower(code, place)
        with m.inside(replace(m.frame, scope=scope)):
            m.execute(block or [])
        taken = (n for n, v in scope.variables.items() if _is_from_the_script(v))
        for name in list(taken):
            del scope.variables[name]
        return block is not None

    return run


def _is_from_the_script(value: Value) -> bool:
    dotted: str = getattr(value, "dotted", "")
    return dotted.startswith("__main__.")

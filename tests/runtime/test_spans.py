"""Putting a watcher round some code changes nothing of what that code does."""

import ast
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from cudalint.runtime.verify import spans
from cudalint.runtime.verify.sites import Place

SHAPES = {
    "statement": "out = [work()]",
    "store": "out = [0]\nout[0] += work()",
    "lambda": "later = lambda: work()\nlog.append('made')\nout = later()",
    "test": "if work():\n    log.append('body')\nout = 1",
    "loop": "for out in [work()]:\n    log.append('body')",
    "generator": "def g():\n    yield work()\nfor out in g():\n    log.append('body')",
    "return": "def f():\n    return work()\nout = f()",
}


@pytest.mark.parametrize("source", SHAPES.values(), ids=SHAPES)
def test_only_the_code_itself_runs_inside(monkeypatch, source):
    def run(tree):
        log.clear()
        names = {"log": log, "work": lambda: log.append("work") or 1}
        exec(compile(tree, "a.py", "exec"), names)
        return names["out"], list(log)

    @contextmanager
    def around(roles):
        log.append("enter")
        yield
        log.append("leave")

    def within(roles, evaluate):
        return around(roles)(evaluate)()

    log, watchers = [], SimpleNamespace(Around=around, within=within)
    monkeypatch.setitem(sys.modules, "cudalint.runtime.verify.statements", watchers)
    result, plain = run(ast.parse(source))
    tree, line = ast.parse(source), source[: source.index("work()")].count("\n") + 1
    spans.watch(tree, [(Place("a.py", line, "work( )"), "key", 0)])
    at = plain.index("work")
    assert run(tree) == (result, [*plain[:at], "enter", "work", "leave", *plain[at + 1 :]])

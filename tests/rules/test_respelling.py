"""A program that is written another way, and means the same, gets the same verdict."""

import ast
import random

import pytest

from cudalint import lint_source

from support import PROGRAMS, fixture_id

SAMPLED = 40
MISLEADING = ["model", "device", "stream", "rank", "sync", "timer", "kernel", "use_cuda", "_"]


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def rename_variables(tree, chance):
    """To names that suggest something. What a figure is called is a hint, so those stay."""
    figures = {
        name.id
        for statement in nodes(tree, (ast.Assign, ast.AugAssign))
        if nodes(statement, ast.Sub) or "elapsed_time" in ast.unparse(statement)
        for name in nodes(statement, ast.Name)
    }
    members = {
        n.id for of in nodes(tree, ast.ClassDef) for s in of.body for n in nodes(s, ast.Name)
    }
    named_otherwise = {
        each
        for node in ast.walk(tree)
        for field, value in ast.iter_fields(node)
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, str) and field != "id"
    }
    stored = {name.id for name in nodes(tree, ast.Name) if isinstance(name.ctx, ast.Store)}
    free = sorted(stored - figures - members - named_otherwise)
    new = {old: f"{chance.choice(MISLEADING)}_{n}" for n, old in enumerate(free)}
    for name in nodes(tree, ast.Name):
        name.id = new.get(name.id, name.id)


def alias_imports(tree, chance):
    aliases = [a for s in nodes(tree, (ast.Import, ast.ImportFrom)) for a in s.names]
    dotted = {a.name.partition(".")[0] for a in aliases if "." in a.name}
    rebound = {name.id for name in nodes(tree, ast.Name) if isinstance(name.ctx, ast.Store)}
    new = {}
    for alias in aliases:
        old = alias.asname or alias.name
        if old.isidentifier() and old not in dotted | rebound:
            alias.asname = new.setdefault(old, f"m{chance.randrange(10**9)}")
    for name in nodes(tree, ast.Name):
        name.id = new.get(name.id, name.id)


def name_the_literals(tree, chance):
    for keyword in nodes(tree, ast.keyword):
        if isinstance(keyword.value, ast.Constant):
            name = f"C{chance.randrange(10**9)}"
            tree.body.insert(0, ast.parse(f"{name} = {keyword.value.value!r}").body[0])
            keyword.value = ast.Name(name)


def pad(tree, chance):
    talk = "Try torch.cuda.synchronize(), or torch.cuda.set_device(rank). " * 200
    for function in nodes(tree, ast.FunctionDef):
        function.body.insert(0, ast.Expr(ast.Constant(talk)))
    idle = "".join(f"def idle{n}(a):\n    return a + {n}\n" for n in range(300))
    place = chance.randrange(len(tree.body) + 1)
    tree.body[place:place] = ast.parse(idle).body


def codes(text):
    return sorted(finding.code for finding in lint_source(text))


@pytest.mark.parametrize("rewrite", [rename_variables, alias_imports, name_the_literals, pad])
def test_the_verdict_survives(rewrite):
    chance, flipped, found = random.Random(rewrite.__name__), [], 0
    for path in chance.sample(PROGRAMS, SAMPLED):
        tree = ast.parse(path.read_text())
        before = codes(ast.unparse(tree))
        rewrite(tree, chance)
        flipped += [fixture_id(path)] * (codes(ast.unparse(tree)) != before)
        found += len(before)
    assert flipped == []
    assert found > 10

"""Makes the index of a file: cuts it into pieces, and turns the tokens of each into facts."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cudalint.core.limits import LIMITS
from cudalint.index.facts import Resolver
from cudalint.index.reading import Reader
from cudalint.index.units import Row
from cudalint.libraries import frameworks, python
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax.parsing import tree_of

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_GIVEN_GPU_WORK = (table.FORWARD, *frameworks.STEPS, *frameworks.ROUND_THEIR_WORK)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")

Draft = Callable[[Resolver], Row]
"""A row that waits for the names of the whole file."""


def index_of(text: str) -> dict[str, Any]:
    """As plain data. Raises `NotAnalysedError` for what is not Python."""
    return _Builder(text).build()


class _Builder:
    def __init__(self, text: str) -> None:
        self._tree = tree_of(text)
        self._lines = text.split("\n")
        self._imports: dict[str, list[str]] = defaultdict(list)
        self._takes_a_device = {*table.TAKE_A_DEVICE}
        self._constants = _constants_of(self._tree)
        self._readers: list[Reader] = []
        self._on_import: list[Reader] = []
        self._defined: set[str] = set()
        self._methods: set[str] = set()
        self._classes: set[str] = set()

    def build(self) -> dict[str, Any]:
        drafts = self._block(self._tree.body, is_in_a_class=False)
        resolver = Resolver(
            self._imports, self._defined, self._classes, self._readers, self._on_import
        )
        pieces = [draft(resolver) for draft in drafts]
        module = self._reader()
        for each in self._on_import:
            module.append(each)
        return {
            "module": [*resolver.facts(module), "module", "", 0, 0, 0, {}],
            "pieces": pieces,
            "globals": sorted(resolver.rebound),
            "signs": " ".join(sorted(resolver.seen)),
            "imports": sorted({path for paths in self._imports.values() for path in paths}),
        }

    def _reader(self, *nodes: ast.AST | None, runs_on_import: bool = False) -> Reader:
        reader = Reader(self._imports, self._takes_a_device, self._constants)
        for node in filter(None, nodes):
            reader.read(node)
        self._readers.append(reader)
        self._on_import += [reader] * runs_on_import
        return reader

    def _block(self, body: list[ast.stmt], *, is_in_a_class: bool) -> list[Draft]:
        lines: list[list[ast.stmt]] = []
        for node in body:
            is_joined = lines and lines[-1][-1].end_lineno == node.lineno
            lines[-1].append(node) if is_joined else lines.append([node])
        return [self._piece(line, is_in_a_class=is_in_a_class) for line in lines]

    def _piece(self, nodes: list[Any], *, is_in_a_class: bool) -> Draft:
        node = nodes[0]
        if not isinstance(node, _DEFINITIONS):
            return self._statement(nodes, is_in_a_class=is_in_a_class)
        first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        while first != node.lineno and not self._lines[first - 1].lstrip().startswith("@"):
            first -= 1
        (self._methods if is_in_a_class else self._defined).add(node.name)
        is_class = isinstance(node, ast.ClassDef)
        place = ["class" if is_class else "def", node.name, first, node.lineno, node.end_lineno]
        if isinstance(node, ast.ClassDef):
            self._classes.add(node.name)
            return self._class(node, place)
        given = node.args
        head = self._reader(
            *node.decorator_list, *given.defaults, *given.kw_defaults, runs_on_import=True
        )
        reader = self._reader(*node.body)
        reader.tokens += head.tokens
        parameters = [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
        reader.tokens += ["!time_function"] * (frameworks.TIMES_A_TEST in parameters)
        reader.tokens += ["!runs_a_model"] * (node.name in _GIVEN_GPU_WORK)
        receiver = "".join(parameters[:1]) if is_in_a_class else ""
        by_position = parameters[: len(parameters) - len(given.kwonlyargs)]
        kept = [n for n, name in enumerate(by_position) if reader.only_returns(name)]
        given_back = {"gives_back": kept[0]} if kept else {}
        return partial(_function_row, reader, head, parameters, receiver, place, given_back)

    def _class(self, node: ast.ClassDef, place: Row) -> Draft:
        line = self._lines[node.body[0].lineno - 1]
        is_inline = len(line) - len(line.lstrip(" \t\f")) < node.body[0].col_offset
        head = self._reader(*node.decorator_list, *node.body * is_inline, runs_on_import=True)
        bases = self._reader(*node.bases)
        children = [] if is_inline else self._block(node.body, is_in_a_class=True)

        def row(resolver: Resolver) -> Row:
            more = {"head": resolver.facts(head), "children": [each(resolver) for each in children]}
            facts = resolver.facts(bases)
            for method in more["children"] if "make_thread" in facts[0].split() else ():
                method[0] += " make_thread" * (method[4] == python.RUNS_A_THREAD)
            return [*facts, *place, more]

        return row

    def _statement(self, nodes: list[Any], *, is_in_a_class: bool) -> Draft:
        node, definitions = nodes[0], list(_taken_out(nodes[0]))
        reader = self._reader(*nodes, runs_on_import=True)
        children = [self._piece([each], is_in_a_class=is_in_a_class) for each in definitions]
        names = [name for name in reader.flows if name.isidentifier() and name != "with"]
        names += [each.name for each in definitions]
        self._defined.update([] if is_in_a_class else names)
        more: dict[str, Any] = {"binds": sorted({*names, *(name for name, _ in reader.imported)})}
        more.update({"imports": reader.imported} if reader.imported else {})
        marks = {
            "import": all(isinstance(each, (ast.Import, ast.ImportFrom)) for each in nodes),
            "field": isinstance(node, ast.AnnAssign)
            and "ClassVar" not in ast.dump(node.annotation),
            "main": isinstance(node, ast.If) and reader.tokens[:1] == ["__name__"],
            "table": _count_of_items(getattr(node, "value", None)) > LIMITS.items.value,
            "prose": all(_is_prose(each) for each in nodes),
        }

        # As in `__call__ = forward`.
        siblings = sorted(self._methods.intersection(reader.tokens)) if is_in_a_class else []

        def row(resolver: Resolver) -> Row:
            signs, references, attributes = resolver.facts(reader)
            references = " ".join([*references.split(), *(f".{each}" for each in siblings)])
            signs = " ".join([signs, *filter(marks.get, marks)])
            more.update({"children": [each(resolver) for each in children]} if children else {})
            return [
                signs,
                references,
                attributes,
                "statement",
                "",
                node.lineno,
                node.lineno,
                nodes[-1].end_lineno,
                more,
            ]

        return row


def _function_row(
    reader: Reader,
    head: Reader,
    parameters: list[str],
    receiver: str,
    place: Row,
    given_back: dict[str, int],
    resolver: Resolver,
) -> Row:
    more = resolver.flows(reader, parameters, receiver) | given_back
    more.update({"head": resolver.facts(head)} if head.tokens else {})
    return [*resolver.facts(reader, parameters, receiver), *place, more]


def _constants_of(tree: ast.Module) -> dict[str, ast.Constant]:
    """Naming one shows what writing it out would."""
    found: dict[str, ast.Constant] = {}
    for node in tree.body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                parts = (getattr(each, "elts", [each]) for each in (target, node.value))
                for name, value in zip(*parts, strict=False):
                    if getattr(getattr(value, "func", None), "attr", "") == table.DEVICE:
                        value = next(iter(value.args), None)
                    constant = found.get(value.id) if type(value) is ast.Name else value
                    if type(name) is ast.Name and type(constant) is ast.Constant:
                        found[name.id] = constant
    return found


def _is_prose(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _count_of_items(value: Any) -> int:
    inner = [value, *getattr(value, "args", ())] if isinstance(value, ast.Call) else [value]
    return max(len(getattr(each, "elts", getattr(each, "values", ()))) for each in inner)


def _taken_out(statement: Any) -> Iterator[Any]:
    """The definitions inside a compound statement, which are pieces of their own."""
    for name in _BLOCKS:
        block = getattr(statement, name, [])
        for place, node in enumerate(block):
            if isinstance(node, _DEFINITIONS):
                block[place] = ast.Pass()
                yield node
            else:
                yield from _taken_out(node)

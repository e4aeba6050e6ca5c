"""Goes through some code, and writes down what it names, calls and shows, as tokens.

A token is a dotted name, with `(` after it if it is called and `;` if its value is dropped; or
signs after a `!`; or after a `#`, a variable, or an attribute of one, that is given as a device.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import Any

from cudalint.index import meanings, shapes
from cudalint.libraries import frameworks, naming, python
from cudalint.libraries import pytorch_tensors as table

BRANCH = "! "
"""What came before may not have run."""
LOOP = ".__iter__.__next__"
YIELD = "!pauses "
_UNREAD = ("ctx", "op", "ops", "annotation", "returns", "type_comment", "type_params")
_FIELDS: dict[type, tuple[str, ...]] = {}
_LONGEST_NAME = 40
_FILLS = {*naming.ADDS, "extend", "setdefault", "update"}
_OF_A_GRADIENT = f".{table.GRADIENT}."


class Reader:
    def __init__(
        self, imports: dict[str, list[str]], takes_a_device: set[str], constants: dict[str, Any]
    ) -> None:
        """All are the whole file's. The first two grow as imports are met."""
        self._constants = constants
        self._imports = imports
        self._takes_a_device = takes_a_device
        self.tokens: list[str] = []
        self.flows: dict[str, list[slice]] = defaultdict(list)
        """What is put in a variable, an attribute of one, `with`, or "" for the result.

        A table that outlives the function has a dot before its name.
        """
        self.imported: list[tuple[str, str]] = []
        self.numbers: set[str] = set()
        self.differences: list[tuple[slice, slice]] = []
        """What something is taken from, and what is taken."""
        self.declared: list[str] = []
        self._bound: set[str] = set()
        self._returned: set[str | None] = set()
        """The variables that are returned as they are, and `None` for anything else."""
        self.tests_data = False
        self._results: set[str] = set()
        self._branches = self._loops = 0

    def read(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.Name:
            self.tokens.append(node.id)
            if node.id in self._constants:
                self.read(self._constants[node.id])
        elif kind is ast.Constant:
            if type(node.value) is str and len(node.value) < _LONGEST_NAME:
                if signs := meanings.of_text(node.value):
                    self.tokens.append("!" + signs)
        elif kind is ast.Attribute:
            self.tokens.append(self._dotted(node))
        elif reader := _READERS.get(kind):
            reader(self, node)
        else:
            self._parts(node)

    def only_returns(self, parameter: str) -> bool:
        return self._returned == {parameter} and parameter not in self._bound

    def append(self, other: Reader) -> None:
        """As if it had read the other's code next."""

        def moved(part: slice) -> slice:
            return slice(part.start + shift, part.stop + shift)

        shift = len(self.tokens)
        self.tokens += other.tokens
        self.differences += [(moved(whole), moved(taken)) for whole, taken in other.differences]
        for name, parts in other.flows.items():
            self.flows[name] += map(moved, parts)

    @property
    def _is_conditional(self) -> bool:
        return self._branches > 0 or "" in self.flows

    def _parts(self, node: ast.AST) -> None:
        fields = _FIELDS.get(type(node))
        if fields is None:
            fields = _FIELDS[type(node)] = tuple(f for f in node._fields if f not in _UNREAD)
        for name in fields:
            value = getattr(node, name)
            if type(value) is list:
                for each in value:
                    if type(each) is ast.Name and each.id not in self._constants:
                        self.tokens.append(each.id)
                    elif isinstance(each, ast.AST):
                        self.read(each)
            elif isinstance(value, ast.AST):
                self.read(value)

    def _dotted(self, node: Any) -> str:
        """It starts with a dot if it does not start with a name."""
        rest = ""
        while type(node) is ast.Attribute:
            rest, node = f".{node.attr}{rest}", node.value
        if type(node) is ast.Name:
            return node.id + rest
        self.read(node)
        return rest or "."

    def _call(self, node: ast.Call, ending: str = "(") -> None:
        callee, tokens, arguments = self._dotted(node.func), self.tokens, node.args
        name, start = callee.rpartition(".")[2], len(tokens)
        for each in arguments[:1] if callee == "isinstance" else arguments:
            self.read(each)
        for keyword in node.keywords:
            tokens += shapes.of_keyword(keyword, name, node, is_conditional=self._is_conditional)
            if not shapes.makes_it_on_the_host(keyword, name, node):
                self.read(keyword.value)
        if not name:
            tokens.append(
                "!launch calls_value" if type(node.func) is ast.Subscript else "!calls_value"
            )
        elif name in self._takes_a_device and arguments:
            tokens += shapes.of_device(arguments[0 if name == table.MOVE else -1])
        elif name in _FILLS:
            self._flow(callee.rpartition(".")[0], start)
        elif name == "getattr" and arguments[1:] and type(arguments[1]) is ast.Constant:
            tokens.append(f".{arguments[1].value!s}(".replace(" ", "_"))
        if not name and getattr(getattr(node.func, "func", None), "id", "") == "getattr":
            tokens.append("!joins")  # It may be any method.
        if name in (table.MOVE, table.COPY) and arguments[1:]:
            last = self._constants.get(getattr(arguments[-1], "id", ""), arguments[-1])
            is_flag = name == table.COPY or getattr(last, "value", None) is True
            tokens += ["!async_copy"] * is_flag
        if self._loops and name in python.GIVE_A_NUMBER:
            tokens.append("!reads_in_a_loop")
        tokens += ["!walks_parameters"] * bool(self._loops and _OF_A_GRADIENT in callee)
        if name in shapes.TELLING:
            tokens += ["!" + shapes.of_call(name, node, is_conditional=self._is_conditional)]
        tokens += ["!copies_into"] * (name == table.COPY and "!async_copy" in tokens[start:])
        is_of_a_string = callee.endswith(".join") and arguments  # Not of threads or streams.
        tokens.append("!calls_method" if is_of_a_string else callee + ending)

    def _statement(self, node: ast.Expr) -> None:
        if type(node.value) is ast.Call:
            self._call(node.value, "(;")
        elif type(node.value) in (ast.Name, ast.Attribute):
            self.tokens.append(self._dotted(node.value) + ";")
        else:
            self.read(node.value)

    def _assignment(self, node: Any) -> None:
        start, value = len(self.tokens), node.iter if hasattr(node, "iter") else node.value
        if type(value) is ast.Call and self._imports_by_a_call(node, value):
            return
        if value is not None:
            self.read(value)
        if ast.Sub is type(getattr(node, "op", None)) or shapes.is_negated(value):
            self.differences.append((slice(start, len(self.tokens)),) * 2)  # It may be either.
        for target in node.targets if type(node) is ast.Assign else [node.target]:
            self._target(target, start, is_number=shapes.gives_numbers(value))
            if not self._branches and shapes.makes_launches_block(target, value):
                self.tokens.append("!blocks_launches")
            if type(target) is ast.Name and shapes.may_be_data(
                value, self._results, as_an_index=True
            ):
                self._results.add(target.id)

    def _loop(self, node: Any) -> None:
        self._assignment(node)
        self.tokens.append(LOOP)
        self._loops += 1
        for each in node.ifs if type(node) is ast.comprehension else node.body + node.orelse:
            self.read(each)
        self._loops -= 1

    def _comprehension(self, node: Any) -> None:
        self._loops += 1
        self._parts(node)
        self._loops -= 1

    def _target(self, node: Any, start: int, *, is_number: bool = False) -> None:
        if type(node) in (ast.Tuple, ast.List, ast.Starred):
            for each in getattr(node, "elts", None) or [getattr(node, "value", None)]:
                self._target(each, start, is_number=is_number)
        elif type(node) is ast.Subscript:
            self.read(node)
            while type(node) is ast.Subscript:
                node = node.value
            self._flow(self._dotted(node), start)
        elif type(node) in (ast.Name, ast.Attribute):
            name = self._dotted(node)
            self._flow(name, start, is_bound=True)
            self._bound.add(name)
            self.numbers.update([name] * is_number)
            if type(node) is ast.Attribute and node.attr in frameworks.STOPS_THE_JOB:
                self.tokens.append("!stops_the_job")

    def _flow(self, name: str, start: int, *, is_bound: bool = False) -> None:
        if name:
            is_named = is_bound or "." in name or name in self.flows
            self.flows[name if is_named else f".{name}"].append(slice(start, len(self.tokens)))

    def _branch(self, node: Any) -> None:
        self._branches += 1
        self._parts(node) if type(node) is ast.BoolOp else self._test(node)
        self._branches -= 1
        self.tokens.append(BRANCH)

    def _test(self, node: Any) -> None:
        self.tests_data = self.tests_data or shapes.may_be_data(node.test, self._results)
        self._parts(node)

    def _subscript(self, node: ast.Subscript) -> None:
        """A mask or a slice's bound makes the host wait, as a test does."""
        self.tests_data = self.tests_data or shapes.may_be_data(
            node.slice, self._results, as_an_index=True
        )
        self._parts(node)

    def _result(self, node: Any) -> None:
        start = len(self.tokens)
        self._parts(node)
        self.flows[""].append(slice(start, len(self.tokens)))
        self._returned.add(getattr(node.value, "id", None) if type(node) is ast.Return else None)
        self.tokens += [YIELD] if type(node) is not ast.Return else ["!breaks"] * bool(self._loops)

    def _operation(self, node: ast.BinOp) -> None:
        start = len(self.tokens)
        self.read(node.left)
        middle = len(self.tokens)
        self.read(node.right)
        self.tokens += ["!compute"] * (type(node.op) is ast.MatMult)
        if type(node.op) is ast.Sub and ast.Constant not in (type(node.left), type(node.right)):
            self.differences.append((slice(start, middle), slice(middle, len(self.tokens))))

    def _comparison(self, node: ast.Compare) -> None:
        """A device that is only compared with is not chosen, and such a time is a deadline."""
        start, differences = len(self.tokens), len(self.differences)
        self._parts(node)
        del self.differences[differences:]
        self.tokens[start:] = ["!" if t in ("!gpu", "!host") else t for t in self.tokens[start:]]

    def _manager(self, node: ast.withitem) -> None:
        start = len(self.tokens)
        self.read(node.context_expr)
        self.tokens += ["!enter"] * (type(node.context_expr) is not ast.Call)
        self.tokens.append(".__enter__.__exit__")
        self._flow("with", start, is_bound=True)
        self._target(node.optional_vars, start)

    def _definition(self, node: Any) -> None:
        """It runs later, perhaps round code that is handed to it."""
        start = len(self.tokens)
        self._parts(node)
        self.tokens.append("!pauses")
        self._flow(getattr(node, "name", ""), start, is_bound=True)

    def _import(self, node: Any) -> None:
        is_from = type(node) is ast.ImportFrom
        prefix = "." * node.level + f"{node.module}." * bool(node.module) if is_from else ""
        for each in node.names:
            path = each.name if is_from or each.asname else each.name.partition(".")[0]
            self._bring_in(each.asname or path, prefix + path.strip("*"))
            if path in self._takes_a_device:
                self._takes_a_device.add(each.asname or path)

    def _imports_by_a_call(self, node: Any, call: ast.Call) -> bool:
        callee = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if type(node) not in (ast.Assign, ast.AnnAssign) or not naming.says_it_imports(callee):
            return False
        given = getattr(call.args[0], "value", None) if call.args else None
        path = naming.library_imported_by(callee, given)
        target = node.targets[0] if type(node) is ast.Assign else node.target
        target = [*getattr(target, "elts", ()), target][0]
        if is_bound := bool(path) and type(target) is ast.Name:
            self._bring_in(target.id, path)
        return is_bound

    def _bring_in(self, name: str, dotted: str) -> None:
        self.imported.append((name, dotted))
        self._imports[name].append(dotted)

    def _break(self, node: ast.Break) -> None:
        self.tokens.append("!breaks")

    def _global(self, node: ast.Global) -> None:
        self.declared += node.names

    def _capture(self, node: Any) -> None:
        self._parts(node)
        self._flow(node.name or "", len(self.tokens), is_bound=True)


_READERS: dict[type, Any] = {
    ast.Call: Reader._call,
    ast.Expr: Reader._statement,
    ast.BinOp: Reader._operation,
    ast.Compare: Reader._comparison,
    ast.Subscript: Reader._subscript,
    ast.withitem: Reader._manager,
    ast.Global: Reader._global,
    ast.Break: Reader._break,
    **dict.fromkeys((ast.If, ast.IfExp, ast.BoolOp), Reader._branch),
    **dict.fromkeys((ast.While, ast.Assert), Reader._test),
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr), Reader._assignment),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.comprehension), Reader._loop),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Reader._comprehension
    ),
    **dict.fromkeys((ast.Return, ast.Yield, ast.YieldFrom), Reader._result),
    **dict.fromkeys((ast.Import, ast.ImportFrom), Reader._import),
    **dict.fromkeys((ast.ExceptHandler, ast.MatchAs, ast.MatchStar), Reader._capture),
    **dict.fromkeys(
        (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda), Reader._definition
    ),
}

"""Lowers `ast` expressions to the operations that the LibCST visitor would give."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, TypeVar

from cudalint.syntax import operations as op
from cudalint.syntax.normal_forms import joined_string

NodeT = TypeVar("NodeT", bound=op.Node)

_DEEPEST = 200
"""Deeper code is left to LibCST, ahead of which the stated limit is checked."""
_UNARY: dict[type, Literal["-", "+", "~", "not"]] = {
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Not: "not",
}
OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.MatMult: "MatrixMultiply",
    ast.Pow: "Power",
    ast.LShift: "LeftShift",
    ast.RShift: "RightShift",
    ast.BitAnd: "BitAnd",
    ast.BitOr: "BitOr",
    ast.BitXor: "BitXor",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


class ExpressionSketcher:
    """Each `sketch_*` method returns its node's operation."""

    methods: ClassVar[dict[type, Callable[[Any, Any], op.Node]]]

    def __init__(self, origin: op.Origin) -> None:
        self._origin = origin
        self.saw_yield = False
        self._depth = 0

    def __init_subclass__(cls) -> None:
        cls.methods = {
            kind: method
            for name, kind in vars(ast).items()
            if (method := getattr(cls, f"sketch_{name}", None))
        }

    def lower(self, node: ast.AST) -> Any:
        lowered: op.Node
        if type(node) is ast.Name:  # The commonest, and it holds no other.
            lowered = op.Name(node.id)
        elif self._depth < _DEEPEST:
            self._depth += 1
            lowered = self.methods[type(node)](self, node)
            self._depth -= 1
        else:
            raise RecursionError
        lowered.origin = self._origin
        return lowered

    def owned(self, node: NodeT) -> NodeT:
        node.origin = self._origin
        return node

    def lower_all(self, nodes: Iterable[ast.AST]) -> list[Any]:
        return list(map(self.lower, nodes))

    def optional(self, node: ast.expr | None) -> op.Expression | None:
        return None if node is None else self.lower(node)

    def parameters(self, node: ast.arguments) -> list[op.Parameter]:
        positional = node.posonlyargs + node.args
        defaults = [None] * (len(positional) - len(node.defaults)) + node.defaults
        groups: dict[op.ParameterKind, Iterable[tuple[ast.arg | None, ast.expr | None]]] = {
            "positional": zip(positional, defaults, strict=True),
            "*": [(node.vararg, None)],
            "keyword": zip(node.kwonlyargs, node.kw_defaults, strict=True),
            "**": [(node.kwarg, None)],
        }
        optional = self.optional
        return [
            self.owned(op.Parameter(each.arg, kind, optional(default), optional(each.annotation)))
            for kind, group in groups.items()
            for each, default in group
            if each
        ]

    def sketch_Constant(self, node: ast.Constant) -> op.Expression:
        is_opaque = node.value is ... or type(node.value) is complex
        return op.Opaque() if is_opaque else op.Constant(node.value)

    def sketch_JoinedStr(self, node: ast.JoinedStr) -> op.Expression:
        return joined_string(self._format_parts(node.values))

    sketch_TemplateStr = sketch_JoinedStr

    def _format_parts(self, parts: list[Any]) -> list[str | op.Field]:
        lowered: list[str | op.Field] = []
        for part in parts:
            if type(part) is ast.Constant:
                lowered.append(str(part.value))
            else:
                lowered.append(self.owned(op.Field(self.lower(part.value))))
                in_spec = self._format_parts(getattr(part.format_spec, "values", []))
                lowered += [each for each in in_spec if isinstance(each, op.Field)]
        return lowered

    def sketch_Attribute(self, node: ast.Attribute) -> op.Expression:
        return op.Attribute(self.lower(node.value), node.attr)

    def sketch_Subscript(self, node: ast.Subscript) -> op.Expression:
        return op.Subscript(self.lower(node.value), self.lower(node.slice))

    def sketch_Slice(self, node: ast.Slice) -> op.Expression:
        return op.Slice(*map(self.optional, (node.lower, node.upper, node.step)))

    def sketch_Call(self, node: ast.Call) -> op.Expression:
        given: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
        if node.keywords and node.args and type(node.args[-1]) is ast.Starred:
            given.sort(key=lambda each: (each.lineno, each.col_offset))
        return op.Call(self.lower(node.func), list(map(self._argument, given)))

    def _argument(self, node: Any) -> op.Argument:
        if type(node) is ast.keyword:
            argument = op.Argument(self.lower(node.value), node.arg, "" if node.arg else "**")
        elif type(node) is ast.Starred:
            argument = op.Argument(self.lower(node.value), None, "*")
        else:
            argument = op.Argument(self.lower(node), None, "")
        return self.owned(argument)

    def sketch_Tuple(self, node: ast.Tuple | ast.List | ast.Set) -> op.Expression:
        return op.Display(self.lower_all(node.elts))

    sketch_List = sketch_Set = sketch_Tuple

    def sketch_Starred(self, node: ast.Starred) -> op.Expression:
        return op.Starred(self.lower(node.value))

    def sketch_Dict(self, node: ast.Dict) -> op.Expression:
        return op.DictDisplay(list(map(self._entry, node.keys, node.values)))

    def _entry(self, key: ast.expr | None, value: ast.expr) -> op.Entry:
        return self.owned(op.Entry(self.optional(key), self.lower(value)))

    def sketch_UnaryOp(self, node: ast.UnaryOp) -> op.Expression:
        return op.Unary(_UNARY[type(node.op)], self.lower(node.operand))

    def sketch_Await(self, node: ast.Await) -> op.Expression:
        return op.Unary("await", self.lower(node.value))

    def sketch_BinOp(self, node: ast.BinOp) -> op.Expression:
        symbol = OPERATORS[type(node.op)]
        return op.Binary(self.lower(node.left), symbol, self.lower(node.right))

    def sketch_BoolOp(self, node: ast.BoolOp) -> op.Expression:
        if len(node.values) > _DEEPEST:
            raise RecursionError
        left: op.Expression
        left, *others = self.lower_all(node.values)
        for right in others:
            left = op.ShortCircuit(left, "and" if type(node.op) is ast.And else "or", right)
            self.owned(left)
        return left

    def sketch_Compare(self, node: ast.Compare) -> op.Expression:
        operators = tuple([OPERATORS[type(each)] for each in node.ops])
        return op.Compare(self.lower_all([node.left, *node.comparators]), operators)

    def sketch_IfExp(self, node: ast.IfExp) -> op.Expression:
        return op.Conditional(*map(self.lower, (node.test, node.body, node.orelse)))

    def sketch_NamedExpr(self, node: ast.NamedExpr) -> op.Expression:
        return op.Walrus(self.lower(node.value), self.lower(node.target))

    def sketch_Lambda(self, node: ast.Lambda) -> op.Expression:
        return op.Lambda(self.parameters(node.args), self.lower(node.body))

    def sketch_Yield(self, node: ast.Yield | ast.YieldFrom) -> op.Expression:
        self.saw_yield = True
        return op.Yield(self.optional(node.value), delegates=type(node) is ast.YieldFrom)

    sketch_YieldFrom = sketch_Yield

    def sketch_ListComp(self, node: ast.ListComp | ast.SetComp) -> op.Expression:
        return op.Comprehension("list", self._clauses(node.generators), self.lower(node.elt))

    sketch_SetComp = sketch_ListComp

    def sketch_GeneratorExp(self, node: ast.GeneratorExp) -> op.Expression:
        clauses = self._clauses(node.generators)
        return op.Comprehension("generator", clauses, self.lower(node.elt))

    def sketch_DictComp(self, node: ast.DictComp) -> op.Expression:
        clauses = self._clauses(node.generators)
        return op.Comprehension("dict", clauses, self._entry(node.key, node.value))

    def _clauses(self, nodes: list[ast.comprehension]) -> list[op.Clause]:
        lower = self.lower
        return [
            self.owned(op.Clause(lower(each.iter), lower(each.target), self.lower_all(each.ifs)))
            for each in nodes
        ]

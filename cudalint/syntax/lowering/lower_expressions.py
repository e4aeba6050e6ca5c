"""The LibCST visitor that lowers expressions to operations."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, TypeVar

import libcst as cst

from cudalint.syntax import operations as op

NodeT = TypeVar("NodeT", bound=op.Node)

_KEYWORD_CONSTANTS = {"True": True, "False": False, "None": None}
_UNARY: dict[str, Literal["-", "+", "~", "not"]] = {
    "Minus": "-",
    "Plus": "+",
    "BitInvert": "~",
    "Not": "not",
}
_OPERATORS = {
    "Add": "+",
    "Subtract": "-",
    "Multiply": "*",
    "Divide": "/",
    "FloorDivide": "//",
    "Modulo": "%",
    "Equal": "==",
    "NotEqual": "!=",
    "LessThan": "<",
    "LessThanEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanEqual": ">=",
    "Is": "is",
    "IsNot": "is not",
    "In": "in",
    "NotIn": "not in",
}


def operator_symbol(operator: cst.CSTNode) -> str:
    """Operators that the analysis never computes keep LibCST's name."""
    name = type(operator).__name__.removesuffix("Assign")
    return _OPERATORS.get(name, name)


def _value_of(literal: str) -> object:
    """One with a faulty escape stands for itself."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(literal)
    except (SyntaxError, ValueError):
        return literal


def _unescaped(text: str, string: Any) -> str:
    if "\\" not in text or "r" in string.prefix:
        return text
    # The space keeps a last quote or backslash from meeting the closing quote.
    return str(_value_of(f"{string.quote}{text} {string.quote}"))[:-1]


def _joined(parts: list[str | op.Field]) -> op.Expression:
    """Text that is adjacent becomes one part, and text alone is a constant."""
    joined: list[str | op.Field] = []
    for part in parts:
        if joined and isinstance(part, str) and isinstance(joined[-1], str):
            joined[-1] += part
        elif part:
            joined.append(part)
    has_field = any(isinstance(part, op.Field) for part in joined)
    return op.FormatString(joined) if has_field else op.Constant(joined[0] if joined else "")


def _echo(field: Any) -> str:
    """The `x = ` of `{x = }`."""
    before, after = field.whitespace_before_expression, field.whitespace_after_expression
    return "".join(map(_code_of, (before, field.expression, after, field.equal)))


def _code_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


class ExpressionVisitor:
    """Each `visit_*` method returns its node's operation.

    `CSTNode.visit` is not used to descend: it rebuilds every node, whitespace included, and
    costs more than parsing does.
    """

    def __init__(self, origin: op.Origin) -> None:
        self._origin = origin
        self.saw_yield = False
        self.anchors: list[cst.CSTNode] = []
        """What each operation was made from."""

    @classmethod
    @cache
    def visit_for(cls, kind: type) -> Any:
        return getattr(cls, "visit_" + kind.__name__, None)

    def anchored(self, node: NodeT, concrete: cst.CSTNode) -> NodeT:
        node.origin = self._origin
        node.anchor = len(self.anchors)
        self.anchors.append(concrete)
        return node

    def expression(self, concrete: cst.CSTNode) -> op.Expression:
        visit = self.visit_for(type(concrete))
        node: op.Expression = visit(self, concrete) if visit else op.Opaque()
        return self.anchored(node, concrete)

    def optional(self, concrete: cst.CSTNode | None) -> op.Expression | None:
        return None if concrete is None else self.expression(concrete)

    def parameters(self, concrete: cst.Parameters) -> list[op.Parameter]:
        groups: dict[op.ParameterKind, Sequence[object]] = {
            "positional": [*concrete.posonly_params, *concrete.params],
            "*": [concrete.star_arg],
            "keyword": concrete.kwonly_params,
            "**": [concrete.star_kwarg],
        }
        lowered = []
        for kind, group in groups.items():
            for each in group:
                if type(each) is cst.Param:
                    annotation = self.optional(each.annotation and each.annotation.annotation)
                    default = self.optional(each.default)
                    parameter = op.Parameter(each.name.value, kind, default, annotation)
                    lowered.append(self.anchored(parameter, each))
        return lowered

    def visit_Name(self, node: cst.Name) -> op.Expression:
        if node.value in _KEYWORD_CONSTANTS:
            return op.Constant(_KEYWORD_CONSTANTS[node.value])
        return op.Name(node.value)

    def visit_Integer(self, node: cst.Integer) -> op.Expression:
        try:
            return op.Constant(int(node.value, 0))
        except ValueError:  # More digits than Python converts.
            return op.Opaque()

    def visit_Float(self, node: cst.Float) -> op.Expression:
        return op.Constant(float(node.value))

    def visit_SimpleString(self, node: cst.SimpleString) -> op.Expression:
        is_plain = "\\" not in node.value and "b" not in node.prefix
        return op.Constant(node.raw_value if is_plain else _value_of(node.value))

    def visit_FormattedString(self, node: cst.CSTNode) -> op.Expression:
        return _joined(self._string_parts(node))

    visit_TemplatedString = visit_FormattedString

    def visit_ConcatenatedString(self, node: cst.ConcatenatedString) -> op.Expression:
        if "b" in node.left.prefix:
            return op.Constant(_value_of(f"({_code_of(node)})"))
        return self.visit_FormattedString(node)

    def _string_parts(self, node: Any) -> list[str | op.Field]:
        if type(node) is cst.ConcatenatedString:
            return self._string_parts(node.left) + self._string_parts(node.right)
        parts = getattr(node, "parts", None)
        if parts is None:
            return [_unescaped(node.raw_value, node)]
        return self._format_parts(parts, node)

    def _format_parts(self, parts: Sequence[Any], string: Any) -> list[str | op.Field]:
        lowered: list[str | op.Field] = []
        for part in parts:
            if hasattr(part, "expression"):
                field = op.Field(self.expression(part.expression), part.equal is not None)
                lowered += [_echo(part) if field.echoes else "", self.anchored(field, part)]
                in_spec = self._format_parts(part.format_spec or (), string)
                lowered += [each for each in in_spec if isinstance(each, op.Field)]
            else:
                text = part.value.replace("{{", "{").replace("}}", "}")
                lowered.append(_unescaped(text, string))
        return lowered

    def visit_Attribute(self, node: cst.Attribute) -> op.Expression:
        return op.Attribute(self.expression(node.value), node.attr.value)

    def visit_Subscript(self, node: cst.Subscript) -> op.Expression:
        indices = [self._index(element.slice) for element in node.slice]
        is_tuple = type(node.slice[0].comma) is cst.Comma or type(indices[0]) is op.Starred
        index = self.anchored(op.Display(indices), node) if is_tuple else indices[0]
        return op.Subscript(self.expression(node.value), index)

    def _index(self, node: cst.BaseSlice) -> op.Expression:
        if not isinstance(node, cst.Index):
            return self.expression(node)
        value = self.expression(node.value)
        return self.anchored(op.Starred(value), node) if node.star else value

    def visit_Slice(self, node: cst.Slice) -> op.Expression:
        return op.Slice(*map(self.optional, (node.lower, node.upper, node.step)))

    def visit_Call(self, node: cst.Call) -> op.Expression:
        return op.Call(self.expression(node.func), [self._argument(each) for each in node.args])

    def _argument(self, node: cst.Arg) -> op.Argument:
        keyword = node.keyword.value if node.keyword else None
        return self.anchored(op.Argument(self.expression(node.value), keyword, node.star), node)

    def visit_Tuple(self, node: cst.Tuple | cst.List | cst.Set) -> op.Expression:
        elements = (e if type(e) is cst.StarredElement else e.value for e in node.elements)
        return op.Display([self.expression(element) for element in elements])

    visit_List = visit_Set = visit_Tuple

    def visit_StarredElement(self, node: cst.StarredElement) -> op.Expression:
        return op.Starred(self.expression(node.value))

    def visit_Dict(self, node: cst.Dict) -> op.Expression:
        return op.DictDisplay([self._entry(element) for element in node.elements])

    def _entry(self, node: cst.BaseDictElement | cst.DictComp) -> op.Entry:
        key = self.optional(getattr(node, "key", None))
        return self.anchored(op.Entry(key, self.expression(node.value)), node)

    def visit_UnaryOperation(self, node: cst.UnaryOperation) -> op.Expression:
        return op.Unary(_UNARY[type(node.operator).__name__], self.expression(node.expression))

    def visit_Await(self, node: cst.Await) -> op.Expression:
        return op.Unary("await", self.expression(node.expression))

    def visit_BinaryOperation(self, node: cst.BinaryOperation) -> op.Expression:
        symbol = operator_symbol(node.operator)
        return op.Binary(self.expression(node.left), symbol, self.expression(node.right))

    def visit_BooleanOperation(self, node: cst.BooleanOperation) -> op.Expression:
        left, right = self.expression(node.left), self.expression(node.right)
        return op.ShortCircuit(left, "and" if isinstance(node.operator, cst.And) else "or", right)

    def visit_Comparison(self, node: cst.Comparison) -> op.Expression:
        operands = [node.left, *(each.comparator for each in node.comparisons)]
        operators = tuple(operator_symbol(each.operator) for each in node.comparisons)
        return op.Compare([self.expression(operand) for operand in operands], operators)

    def visit_IfExp(self, node: cst.IfExp) -> op.Expression:
        return op.Conditional(*map(self.expression, (node.test, node.body, node.orelse)))

    def visit_NamedExpr(self, node: cst.NamedExpr) -> op.Expression:
        return op.Walrus(self.expression(node.value), self.expression(node.target))

    def visit_Lambda(self, node: cst.Lambda) -> op.Expression:
        return op.Lambda(self.parameters(node.params), self.expression(node.body))

    def visit_Yield(self, node: cst.Yield) -> op.Expression:
        self.saw_yield = True
        if isinstance(node.value, cst.From):
            return op.Yield(self.expression(node.value.item), delegates=True)
        return op.Yield(self.optional(node.value), delegates=False)

    def visit_ListComp(self, node: cst.ListComp | cst.SetComp) -> op.Expression:
        return op.Comprehension("list", self._clauses(node.for_in), self.expression(node.elt))

    visit_SetComp = visit_ListComp

    def visit_GeneratorExp(self, node: cst.GeneratorExp) -> op.Expression:
        return op.Comprehension("generator", self._clauses(node.for_in), self.expression(node.elt))

    def visit_DictComp(self, node: cst.DictComp) -> op.Expression:
        return op.Comprehension("dict", self._clauses(node.for_in), self._entry(node))

    def _clauses(self, node: cst.CompFor | None) -> list[op.Clause]:
        clauses = []
        while node is not None:
            filters = [self.expression(each.test) for each in node.ifs]
            clause = op.Clause(self.expression(node.iter), self.expression(node.target), filters)
            clauses.append(self.anchored(clause, node))
            node = node.inner_for_in
        return clauses

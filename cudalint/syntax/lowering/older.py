"""Respells syntax that is newer than the running Python, line for line, so that `ast` takes it."""

from __future__ import annotations

from typing import Any

import libcst as cst

from cudalint.syntax.lowering.tree import parse

_BRACKETS: dict[str, Any] = {"lpar": [cst.LeftParen()], "rpar": [cst.RightParen()]}


def respelled(text: str) -> str:
    """It uses the same names as the text, but need not mean the same."""
    return parse(text).visit(_Respeller()).code


def _line_breaks(node: cst.CSTNode) -> str:
    return "\n" * cst.Module([]).code_for_node(node).count("\n")


def _continued(node: cst.CSTNode) -> cst.SimpleWhitespace:
    return cst.SimpleWhitespace(_line_breaks(node).replace("\n", "\\\n"))


class _Respeller(cst.CSTTransformer):
    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        node, kind = updated_node, type(updated_node).__name__
        if getattr(node, "type_parameters", None) and kind != "TypeAlias":
            gap = _continued(node.type_parameters)
            return node.with_changes(type_parameters=None, whitespace_after_name=gap)
        if kind == "TypeAlias":
            return cst.parse_statement(f"({_line_breaks(node)})").body[0]  # type: ignore[index]
        if kind in ("FormattedString", "TemplatedString", "ConcatenatedString"):
            return self._as_a_tuple(original_node)
        if kind == "TryStar":
            handlers = [
                cst.ExceptHandler(
                    h.body, h.type, h.name, h.leading_lines, cst.SimpleWhitespace(" ")
                )
                for h in node.handlers
            ]
            return cst.Try(node.body, handlers, node.orelse, node.finalbody, node.leading_lines)
        if kind == "ExceptHandler" and isinstance(node.type, cst.Tuple) and not node.type.lpar:
            return node.with_changes(type=node.type.with_changes(**_BRACKETS))
        return node.with_changes(star=None) if kind == "Index" else node

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not type(node).__name__.endswith("String")

    def _as_a_tuple(self, string: cst.CSTNode) -> cst.BaseExpression:
        parts, queue = [], [string]
        for each in queue:
            if type(each).__name__.endswith("StringExpression"):
                field = cst.Module([]).code_for_node(each.expression.visit(self))  # type: ignore[attr-defined]
                parts.append(f"({field})")
            elif type(each).__name__.endswith("StringText"):
                parts.append(repr(each.value))  # type: ignore[attr-defined]
            else:
                queue += each.children
        items = "".join(f"{part}," for part in parts)
        return cst.parse_expression(f"({items}{_line_breaks(string)[items.count(chr(10)) :]})")

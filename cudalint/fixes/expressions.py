"""Edits inside one expression."""

from __future__ import annotations

import re

from cudalint.core.edits import Edit
from cudalint.syntax import operations as op

_PRIMARY = (op.Name, op.Attribute, op.Subscript, op.Call, op.Constant)


def as_receiver(node: op.Node) -> str:
    """Its text, fit to stand before a dot, on a line of its own too."""
    return node.text if isinstance(node, _PRIMARY) and "\n" not in node.text else f"({node.text})"


def replace(node: op.Node, text: str) -> Edit:
    return Edit(*node.span, text)


def add_argument(call: op.Call, argument: str) -> Edit:
    """It goes last, and keeps a trailing comma trailing."""
    end = call.span.end - 1
    if not call.arguments:
        return Edit.insert(end, argument)
    source, after = call.origin.source, call.arguments[-1].value.span.end
    # The last argument's own closing parentheses are not in its span.
    closing = re.compile(r"(?:(?:\s|#.*)*\))*").match(source, after, end)
    return Edit.insert(closing.end() if closing else after, f", {argument}")

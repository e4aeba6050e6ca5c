"""Edits inside one expression."""

from __future__ import annotations

import re
from collections.abc import Mapping

from cudalint.core.edits import Edit, apply_edits
from cudalint.syntax import operations as op

_IMPURE = (op.Call, op.Walrus, op.Yield, op.Comprehension, op.Lambda)
_PRIMARY = (op.Name, op.Attribute, op.Subscript, op.Call, op.Constant)


def is_pure(node: op.Node) -> bool:
    """Whether evaluating it once more changes nothing."""
    return not any(
        isinstance(part, _IMPURE) or (isinstance(part, op.Unary) and part.operator == "await")
        for part in node.walk()
    )


def copied(node: op.Node, renames: Mapping[str, str] | None = None) -> str:
    """Its text, fit to stand as an operand or on a line of its own."""
    start = node.span.start
    names = (
        part for part in node.walk() if isinstance(part, op.Name) and part.name in (renames or ())
    )
    edits = [Edit(n.span.start - start, n.span.end - start, (renames or {})[n.name]) for n in names]
    text = apply_edits(node.text, edits)
    return f"({text})" if "\n" in text else text


def as_receiver(node: op.Node, renames: Mapping[str, str] | None = None) -> str:
    text = copied(node, renames)
    return text if isinstance(node, _PRIMARY) or "\n" in text else f"({text})"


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

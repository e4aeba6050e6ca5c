"""The operations that take some working out, which both lowerings must do alike."""

from __future__ import annotations

from collections.abc import Iterable

from cudalint.syntax.operations import Constant, Expression, Field, FormatString, Import


def joined_string(parts: Iterable[str | Field]) -> Expression:
    """Text that is adjacent becomes one part, and text alone is a constant."""
    joined: list[str | Field] = []
    for part in parts:
        if joined and isinstance(part, str) and isinstance(joined[-1], str):
            joined[-1] += part
        elif part:
            joined.append(part)
    has_field = any(isinstance(part, Field) for part in joined)
    return FormatString(joined) if has_field else Constant(joined[0] if joined else "")


def import_of(modules: Iterable[tuple[str, str | None]]) -> Import:
    """Of dotted paths and their aliases. With no alias, it is the package that is bound."""
    paths = ((path if alias else path.partition(".")[0], alias) for path, alias in modules)
    return Import({alias or path: path for path, alias in paths})

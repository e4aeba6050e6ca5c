"""The code cells of a Jupyter notebook, and how to change one and no other byte."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cudalint.core.errors import NotAnalysedError

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Cell(NamedTuple):
    number: int
    """All cells count, from 1."""
    source: str


def code_cells(text: str) -> list[Cell]:
    try:
        notebook = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise NotAnalysedError(
            f"the notebook is not valid JSON: {error.msg}", error.lineno
        ) from None
    except (RecursionError, ValueError):
        raise NotAnalysedError(
            "the notebook's JSON is too deep, or has too long a number"
        ) from None
    cells = _get(notebook, "cells")
    if not isinstance(cells, list):
        raise NotAnalysedError("the notebook has no list of cells; only nbformat 4 is read")
    named = (
        _get(notebook, "metadata", *path)
        for path in (("kernelspec", "language"), ("language_info", "name"))
    )
    if not str(next(filter(None, named), "python")).lower().startswith(("python", "ipython")):
        return []
    code = ((n, cell) for n, cell in enumerate(cells, 1) if _get(cell, "cell_type") == "code")
    return [Cell(number, _joined(cell.get("source", ""), number)) for number, cell in code]


def with_sources(text: str, sources: dict[int, str]) -> str:
    """By the number of the cell."""
    cells = _spans(text, _member(text, _skip(text, 0), "cells")[0])
    spans = {
        n: _member(text, start, "source") for n, (start, _) in enumerate(cells, 1) if n in sources
    }
    for number, (start, end) in reversed(spans.items()):
        text = text[:start] + _encoded(text[start:end], sources[number]) + text[end:]
    return text


def _encoded(old: str, source: str) -> str:
    """In the old value's own layout, with each unchanged line spelled as it was."""
    is_ascii = old.isascii()
    spans = list(_spans(old, 0)) if old.startswith("[") else []
    if not spans:
        return json.dumps(source, ensure_ascii=is_ascii)
    spelled = {json.loads(old[start:end]): old[start:end] for start, end in spans}
    lines = (spelled.get(n) or json.dumps(n, ensure_ascii=is_ascii) for n in _LINE.findall(source))
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    separator = old[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
    return opening + separator.join(lines) + closing


def _spans(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """Of a list's items, or of an object's keys and values in turn. The text is valid JSON."""
    place = _skip(text, opening + 1)
    while text[place] not in "]}":
        end = _DECODER.raw_decode(text, place)[1]
        yield place, end
        place = _skip(text, end)


def _member(text: str, opening: int, key: str) -> tuple[int, int]:
    spans = list(_spans(text, opening))
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return {json.loads(text[start:end]): value for (start, end), value in pairs}[key]


def _skip(text: str, place: int) -> int:
    found = _BETWEEN.match(text, place)
    return found.end() if found else place


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _joined(source: object, number: int) -> str:
    lines: list[Any] = source if isinstance(source, list) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise NotAnalysedError(f"the source of the notebook's cell {number} is not text")
    return "".join(lines)

"""Reads `[tool.cudalint]`, and refuses what it cannot mean."""

from __future__ import annotations

import os
import re
import sys
from typing import Any, NamedTuple

from cudalint.core.errors import UsageError, suggest
from cudalint.engine.settings.selection import matching

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab")

_SELECTORS = ("select", "extend-select", "ignore")
_LISTS = (
    "exclude",
    "extend-exclude",
    "sync-functions",
    "device-setters",
    "device-contexts",
    "source-roots",
)
_FLAGS = (
    "fix",
    "unsafe-fixes",
    "diff",
    "strict",
    "affected",
    "assume-gpu",
    "force-exclude",
    "quiet",
    "exit-zero",
    "verbose",
    "statistics",
)
_TEXTS = ("extend", "output-format", "output-file", "baseline")
_NEVER_BLANK = ("select", "sync-functions", "device-setters", "device-contexts")
"""A blank there would silence every finding."""
KEYS = (*_SELECTORS, *_LISTS, *_FLAGS, *_TEXTS, "jobs", "per-file-ignores")


class Layer(NamedTuple):
    """The settings of one file, or of the command line."""

    values: dict[str, Any]
    root: str
    """The folder that its paths and patterns start from."""


def split_list(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,\n]", text) if part.strip()]


def load(path: str, *, is_required: bool, extending: tuple[str, ...] = ()) -> list[Layer]:
    """A file's layer, after those that it extends. Empty if it has no table and needs none."""
    table = _table(path, is_required)
    if table is None:
        return []
    try:
        layer = Layer(checked(table), os.path.dirname(os.path.abspath(path)))
        for folder in layer.values.get("source-roots", ()):
            if not os.path.isdir(os.path.join(layer.root, folder)):
                raise UsageError(f"'source-roots' names {folder!r}, which is not a folder")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if "extend" not in layer.values:
        return [layer]
    base = os.path.join(layer.root, os.path.expanduser(layer.values["extend"]))
    chain = (*extending, os.path.realpath(path))
    if os.path.realpath(base) in chain:
        raise UsageError(f"{path}: 'extend' leads back to {base}")
    return [*load(base, is_required=True, extending=chain), layer]


def checked(table: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for spelled, value in table.items():
        key = spelled.replace("_", "-")
        if key not in KEYS:
            raise UsageError(f"unknown setting {spelled!r}{suggest(spelled, KEYS)}")
        values[key] = _value(key, value)
    return values


def _value(key: str, value: object) -> object:
    texts = [v for v in (value if isinstance(value, (list, dict)) else [value]) if type(v) is str]
    if any("\0" in text for text in texts):
        raise UsageError(f"{key!r} holds a null character")
    if key in _NEVER_BLANK and not all(text.strip(", \t\n") for text in texts):
        raise UsageError(f"{key!r} holds an empty name")
    if key in _SELECTORS:
        return _selectors(key, value)
    if key in _LISTS:
        return _strings(key, value)
    if key == "per-file-ignores":
        _require(isinstance(value, dict), key, "a table of patterns and codes", value)
        assert isinstance(value, dict)
        return {pattern: _selectors(key, codes) for pattern, codes in value.items()}
    if key == "jobs":
        _require(type(value) is int and value > 0, key, "a whole number above 0", value)
    else:
        _require(
            type(value) is (bool if key in _FLAGS else str),
            key,
            "true or false" if key in _FLAGS else "a string",
            value,
        )
    if key == "output-format" and value not in FORMATS:
        raise UsageError(f"unknown output format {value!r}{suggest(str(value), FORMATS)}")
    return value


def _selectors(key: str, value: object) -> list[str]:
    selectors = [word for each in _strings(key, value) for word in each.replace(",", " ").split()]
    matching(selectors)
    return selectors


def _strings(key: str, value: object) -> list[str]:
    items = split_list(value) if isinstance(value, str) else value
    is_right = isinstance(items, list) and all(isinstance(item, str) for item in items)
    _require(is_right, key, "a list of strings", value)
    assert isinstance(items, list)
    return items


def _require(is_right: bool, key: str, kind: str, value: object) -> None:
    if not is_right:
        raise UsageError(f"{key!r} must be {kind}, not {value!r:.60}")


def _table(path: str, is_required: bool) -> dict[str, Any] | None:
    try:
        if os.path.exists(path) and not os.path.isfile(path) and not is_required:
            return None
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        if is_required or not isinstance(error, (FileNotFoundError, NotADirectoryError)):
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        return None
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    # Another tool's broken settings are not ours to report.
    if not is_required and "cudalint" not in text:
        return None
    document = _parse(path, text)
    tools = document.get("tool")
    table = tools.get("cudalint") if isinstance(tools, dict) else None
    if table is None and is_required:
        if os.path.basename(path) == "pyproject.toml" or tools is not None:
            raise UsageError(f"{path} has no [tool.cudalint] table")
        return document
    if table is not None and not isinstance(table, dict):
        raise UsageError(f"{path}: tool.cudalint must be a table")
    return table


def _parse(path: str, text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None

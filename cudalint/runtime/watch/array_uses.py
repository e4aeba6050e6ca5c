"""Which NumPy arrays a line is about to read or write. Finding out runs none of the user's code."""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
from types import FrameType
from typing import Any, NamedTuple

from cudalint.libraries import python
from cudalint.runtime.monitor.source import Source, last_name, source_of

_KEEP_OFF_THE_DATA = """shape dtype ndim size nbytes itemsize strides flags base data ctypes T view
    reshape ravel squeeze transpose len isinstance type id asarray ascontiguousarray expand_dims
    zeros_like ones_like empty_like full_like memoryview hasattr getattr setattr zip enumerate
    iter""".split()
_WRITE_THEIR_OWNER = ("fill", "sort", "put")
_UNKNOWN = object()


class Use(NamedTuple):
    array: Any
    is_write: bool


def on_line(frame: FrameType) -> list[Use | None]:
    source = source_of(frame.f_code.co_filename)
    nodes = source.by_line[frame.f_lineno]
    calls = [each for each in nodes if isinstance(each, ast.Call)]
    uses = []
    for node in nodes:
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)):
            owner = getattr(node, "value", None)
            is_first = owner is None or not _is_an_array(_value_of(owner, frame))
            if is_first and _is_an_array(array := _value_of(node, frame)):
                later = list(source.around(node))
                # Any other call may wait first.
                if all(each in later or _is_harmless(each, frame) for each in calls):
                    uses.append(of_expression(source, frame, node, array))
    return uses


def of_expression(source: Source, frame: FrameType, node: ast.AST, array: Any) -> Use | None:
    parent = source.parents[node]
    if any(isinstance(each, (ast.IfExp, ast.BoolOp, ast.Lambda)) for each in source.around(node)):
        return None
    if isinstance(parent, ast.Subscript) and parent.value is node:
        index = _value_of(parent.slice, frame)
        parts = index if type(index) is tuple else (index,)
        if not all(type(each) in (int, slice) for each in parts):
            return None
        try:
            part = array[(*parts, ...)]
        except (IndexError, TypeError):
            return None
        if isinstance(parent.ctx, ast.Store) or not part.ndim:
            return Use(part, isinstance(parent.ctx, ast.Store))
        return of_expression(source, frame, parent, part)
    if isinstance(parent, ast.Attribute):
        is_data = parent.attr not in _KEEP_OFF_THE_DATA
        return Use(array, parent.attr in _WRITE_THEIR_OWNER) if is_data else None
    if isinstance(parent, ast.keyword) and parent.arg == "out":
        return Use(array, True)
    if isinstance(parent, ast.Call):
        return _as_an_argument(parent, node, array, frame)
    if isinstance(parent, ast.AugAssign):
        return Use(array, parent.target is node)
    if isinstance(parent, ast.Compare):
        return None if isinstance(parent.ops[0], (ast.Is, ast.IsNot)) else Use(array, False)
    is_iterated = getattr(parent, "iter", None) is node
    is_handed_back = isinstance(parent, ast.Return) and isinstance(node, ast.Call)
    computes = isinstance(parent, (ast.BinOp, ast.UnaryOp, ast.FormattedValue))
    return Use(array, False) if is_iterated or is_handed_back or computes else None


def _as_an_argument(call: ast.Call, node: ast.AST, array: Any, frame: FrameType) -> Use | None:
    name = last_name(call.func)
    if name in python.READS_INTO or f"numpy.{name}" in python.WRITES_ITS_FIRST:
        return Use(array, call.args[0] is node)
    is_read = name not in _KEEP_OFF_THE_DATA and _is_harmless(call, frame)
    return Use(array, False) if is_read else None


def _is_harmless(call: ast.Call, frame: FrameType) -> bool:
    """A function of Python's or NumPy's, which keeps nothing and waits for nothing."""
    callee = _value_of(call.func, frame)
    if isinstance(call.func, ast.Name) and callee is getattr(builtins, call.func.id, None):
        return True
    root = call.func
    while isinstance(root, ast.Attribute):
        root = root.value
    return _value_of(root, frame) is sys.modules.get("numpy")


def _is_an_array(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


def _value_of(node: ast.AST | None, frame: FrameType) -> Any:
    if node is None or isinstance(node, ast.Constant):
        return node and node.value
    if isinstance(node, ast.Name):
        scopes = (frame.f_locals, frame.f_globals, frame.f_builtins)
        return next((each[node.id] for each in scopes if node.id in each), _UNKNOWN)
    if isinstance(node, ast.Attribute):
        owner = _value_of(node.value, frame)
        found = inspect.getattr_static(owner, node.attr, _UNKNOWN)
        return getattr(owner, node.attr, _UNKNOWN) if inspect.ismemberdescriptor(found) else found
    if isinstance(node, ast.Slice):
        ends = [_value_of(each, frame) for each in (node.lower, node.upper, node.step)]
        return slice(*ends) if all(e is None or type(e) is int for e in ends) else _UNKNOWN
    if isinstance(node, ast.Tuple):
        return tuple(_value_of(each, frame) for each in node.elts)
    if isinstance(node, ast.Subscript):
        return _item(_value_of(node.value, frame), _value_of(node.slice, frame))
    if isinstance(node, ast.Call) and last_name(node.func) == "len" and len(node.args) == 1:
        sized = _value_of(node.args[0], frame)
        return len(sized) if type(sized) in (list, tuple) or _is_an_array(sized) else _UNKNOWN
    return _UNKNOWN


def _item(holder: Any, index: object) -> Any:
    if type(holder) is dict and type(index) in (int, str):
        return holder.get(index, _UNKNOWN)
    is_listed = type(holder) in (list, tuple) and type(index) is int
    return holder[index] if is_listed and -len(holder) <= index < len(holder) else _UNKNOWN  # type: ignore[operator]

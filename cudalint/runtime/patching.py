"""Wraps torch's methods without changing what they do, or what `torch.compile` makes of them."""

from __future__ import annotations

import ctypes
import functools
import gc
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
_IMMUTABLE_TYPE = 1 << 8


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> bool:
    """`wrapper` gets the original first. False if there is no such method to wrap."""
    original = getattr(owner, name, None)
    if original is None:
        return False

    @functools.wraps(original)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    never_compiled(wrapped)
    if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE:
        # A subclass in its place would fail `isinstance` for the objects that torch itself makes.
        gc.get_referents(owner.__dict__)[0][name] = wrapped
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    else:
        setattr(owner, name, wrapped)
    return True


def never_compiled(function: F) -> F:
    """After a graph break, Dynamo would otherwise compile our frames and all that they call."""
    _skip(function.__code__)
    return function


def _skip(code: CodeType) -> None:
    frames = getattr(getattr(sys.modules["torch"]._C, "_dynamo", None), "eval_frame", None)
    if frames is not None and hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
    elif frames is not None and hasattr(frames, "skip_code"):
        frames.skip_code(code)

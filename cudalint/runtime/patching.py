"""Wraps torch's methods without changing what they do, or what `torch.compile` makes of them."""

from __future__ import annotations

import atexit
import ctypes
import functools
import gc
import os
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

Method = Callable[..., Any]
F = TypeVar("F", bound=Method)
_IMMUTABLE_TYPE = 1 << 8


def wrap(owner: Any, name: str, wrapper: Method) -> bool:
    """`wrapper` gets the original first. False if there is no such method to wrap."""
    original = getattr(owner, name, None) if owner is not None else None
    if original is None:
        return False

    @functools.wraps(original)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    put(owner, name, never_compiled(wrapped))
    return True


def before(owner: Any, name: str, hook: Method) -> bool:
    """`hook` gets the call's arguments."""

    def wrapper(original: Method, /, *arguments: Any, **keywords: Any) -> Any:
        hook(*arguments, **keywords)
        return original(*arguments, **keywords)

    return wrap(owner, name, wrapper)


def after(owner: Any, name: str, hook: Method) -> bool:
    """`hook` gets the call's result, and then its arguments."""

    def wrapper(original: Method, /, *arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        hook(result, *arguments, **keywords)
        return result

    return wrap(owner, name, wrapper)


def put(owner: Any, name: str, value: object) -> None:
    if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE:
        # A subclass in its place would fail `isinstance` for the objects that torch itself makes.
        gc.get_referents(owner.__dict__)[0][name] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    else:
        setattr(owner, name, value)


def at_exit(finish: Callable[[], None]) -> None:
    """A forked rank ends by `os._exit`, with no exit handlers."""
    atexit.register(finish)
    before(os, "_exit", lambda *_, **__: finish())


def in_each_fork(act: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=act)


class NeverFreedInAFork:
    """Holds a CUDA event. To free that would abort a forked child, such as a loader's worker.

    A weak set of the events would not do: torch 2.11 leaves weak references to them dangling.
    """

    def __init__(self) -> None:
        self._process = os.getpid()

    # The defaults outlive this module's globals.
    def __del__(self, process: Any = os.getpid, c: Any = ctypes) -> None:
        if self._process != process():
            c.pythonapi.Py_IncRef(c.py_object(self))
        else:
            vars(self).clear()  # In here, the trace's call cannot destroy an exception in flight.


def never_compiled(function: F) -> F:
    """After a graph break, Dynamo would otherwise compile our frames and all that they call."""
    _skip(function.__code__)
    return function


def _skip(code: CodeType) -> None:
    bindings = getattr(sys.modules.get("torch"), "_C", None)
    frames = getattr(getattr(bindings, "_dynamo", None), "eval_frame", None)
    if frames is not None and hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
    elif frames is not None and hasattr(frames, "skip_code"):
        frames.skip_code(code)

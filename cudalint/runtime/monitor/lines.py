"""Calls back before the next lines of the user's code, where it is safe to act or to raise."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from cudalint.runtime.monitor import stacks
from cudalint.runtime.patching import never_compiled

Listener = Callable[[FrameType], bool]
"""It says whether it wants the next line too."""


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.listeners: list[Listener] = []


_this = _ThisThread()


def listen(listener: Listener) -> None:
    """Where a debugger or coverage has the lines, it is called before the user's calls."""
    if listener not in _this.listeners:
        _this.listeners.append(listener)
    if sys.gettrace() in (None, _trace):
        for frame in stacks.user_frames():
            frame.f_trace = _trace
        sys.settrace(never_compiled(_trace))
    elif sys.getprofile() is None:
        sys.setprofile(never_compiled(_trace))


def _trace(frame: FrameType, event: str, _: object) -> Any:
    if stacks.role_of(frame.f_code.co_filename) != "user":
        return None
    for listener in list(_this.listeners) if event in ("line", "c_call") else ():
        _this.listeners.remove(listener)
        if listener(frame) and listener not in _this.listeners:
            _this.listeners.append(listener)
    if _this.listeners:
        return _trace
    for get, put in ((sys.gettrace, sys.settrace), (sys.getprofile, sys.setprofile)):
        if get() is _trace:
            put(None)
    return None

"""Where in the user's code something happens."""

from __future__ import annotations

import dis
import os
import sys
from functools import cache, lru_cache
from types import CodeType, FrameType

Place = tuple[str, int]
Stack = tuple[Place, ...]
"""Innermost first."""

_DEEPEST = 16
_OURS = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "")
# Not from `sysconfig`, which imports modules, while this is asked in the middle of an import.
_STANDARD = os.path.dirname(os.__file__)
_INSTALLED = tuple(os.path.join(os.path.realpath(root), "") for root in (_STANDARD, _OURS))
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def current(method: object = None) -> Stack:
    """If the program has put its own `method` round torch's, the place is where that is called."""
    wrapper = getattr(method, "__code__", None)
    frame: FrameType | None = sys._getframe(1)
    places: list[Place] = []
    while frame and len(places) < _DEEPEST:
        if frame.f_code is not wrapper and not _is_plumbing(frame.f_code.co_filename):
            places.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return tuple(places) or (("<unknown>", 1),)


@cache
def is_installed(path: str) -> bool:
    """Whether a file is Python's, a package's or ours, and so not the user's project's."""
    real = os.path.realpath(path)
    return real.startswith(_INSTALLED) or not _PACKAGE_FOLDERS.isdisjoint(real.split(os.sep))


def drops_result() -> bool:
    """Whether the user's call is a bare statement. A poll that nothing tests orders nothing."""
    frame = sys._getframe(1)
    while frame.f_back and _is_plumbing(frame.f_code.co_filename):
        frame = frame.f_back
    return _is_popped(frame.f_code, frame.f_lasti)


@lru_cache(maxsize=1024)
def _is_popped(code: CodeType, offset: int) -> bool:
    later = (each.opname for each in dis.get_instructions(code) if each.offset > offset)
    return next(later, "") == "POP_TOP"


def is_in_torch(place: Place) -> bool:
    return place[0].startswith(os.path.join(sys.modules["torch"].__path__[0], ""))


@cache
def _is_plumbing(path: str) -> bool:
    return path.startswith(_OURS) or path.endswith(os.path.join("torch", "cuda", "streams.py"))

"""Where in the user's code something happens."""

from __future__ import annotations

import dis
import os
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Literal, NamedTuple

Place = tuple[str, int]
Stack = tuple[Place, ...]
"""Innermost first."""
_DEEPEST = 16
_CALLERS_THAT_COUNT = 3
_OURS = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "")
# Not from `sysconfig`, which imports modules, while this is asked in the middle of an import.
_STANDARD = os.path.dirname(os.__file__)
_INSTALLED = tuple(os.path.join(os.path.realpath(root), "") for root in (_STANDARD, _OURS))
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_DO_AS_TOLD = ("torch/", "numpy/", "torchvision/")
_HAVE_THEIR_OWN_STREAMS = (
    *("torch/distributed/", "torch/nn/parallel/", "torch/cuda/graphs.py"),
    *("torch/_inductor/", "torch/_functorch/"),
)
COLLECTIVES = ("torch/distributed/distributed_c10d.py", "torch/distributed/c10d_logger.py")


class Origin(NamedTuple):
    place: Place | None
    """The innermost line of the user's, if the thread has one."""
    is_own: bool
    """Whether that line asked for the operation, and did not leave it to a package."""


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


def origin() -> Origin:
    is_own = True
    frame: FrameType | None = sys._getframe(1)
    while frame:  # Not by `frames`, since this runs for each operation.
        role = role_of(frame.f_code.co_filename)
        if role == "user":
            return Origin((frame.f_code.co_filename, frame.f_lineno), is_own)
        is_own, frame = is_own and role == "thin", frame.f_back
    return Origin(None, False)


def frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def user_frames() -> Iterator[FrameType]:
    return (each for each in frames() if role_of(each.f_code.co_filename) == "user")


def way() -> Stack:
    """The user's innermost lines. A helper's line is new whenever its caller is."""
    nearest = islice(user_frames(), _CALLERS_THAT_COUNT)
    return tuple([(each.f_code.co_filename, each.f_lineno) for each in nearest])


@cache
def role_of(path: str) -> Literal["user", "thin", "package"]:
    """A thin layer only does what its caller says, as `nn.Linear` or `torch.save` does."""
    if path.startswith(("<frozen", "<eval_with_key", "<timeit")):
        return "thin"
    inside = path.replace(os.sep, "/").rpartition("-packages/")[2]
    if "torch" in sys.modules and is_in_torch((path, 0)):  # It may be a checkout.
        inside = "torch" + path.removeprefix(sys.modules["torch"].__path__[0]).replace(os.sep, "/")
    elif not is_installed(path):
        return "package" if "torchinductor_" in path else "user"
    elif path.startswith(_OURS) or "-packages" not in path:
        return "thin"
    is_thin = inside.startswith(_DO_AS_TOLD) and not inside.startswith(_HAVE_THEIR_OWN_STREAMS)
    return "thin" if is_thin or inside in COLLECTIVES else "package"


@cache
def is_installed(path: str) -> bool:
    """Whether a file is Python's, a package's or ours, and so not the user's project's."""
    real = os.path.realpath(path)
    return real.startswith(_INSTALLED) or not _PACKAGE_FOLDERS.isdisjoint(real.split(os.sep))


def caller() -> FrameType:
    """Of the function of torch's that we have wrapped."""
    return next(each for each in frames() if not _is_plumbing(each.f_code.co_filename))


def drops_result() -> bool:
    """Whether the user's call is a bare statement. A poll that nothing tests orders nothing."""
    frame = caller()
    return _is_popped(frame.f_code, frame.f_lasti)


@lru_cache(maxsize=1024)
def _is_popped(code: CodeType, offset: int) -> bool:
    later = (each.opname for each in dis.get_instructions(code) if each.offset > offset)
    return next(later, "") == "POP_TOP"


def short(place: Place) -> str:
    return f"{os.path.basename(place[0])}:{place[1]}"


def is_in_torch(place: Place) -> bool:
    return place[0].startswith(os.path.join(sys.modules["torch"].__path__[0], ""))


@cache
def _is_plumbing(path: str) -> bool:
    return path.startswith(_OURS) or path.endswith(os.path.join("torch", "cuda", "streams.py"))

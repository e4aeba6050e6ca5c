"""The host's clocks, as values that know when they were read, so that a difference is seen."""

from __future__ import annotations

import datetime
import pickle
import sys
import time
import weakref
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor import stacks
from cudalint.runtime.patching import Method, never_compiled, put, wrap

CLOCKS = ("time", "perf_counter", "monotonic", "time_ns", "perf_counter_ns", "monotonic_ns")


class Mark:
    """What is known of one read of a clock."""

    def ends(self, opening: Mark) -> None:
        """The program has taken the other from this one."""


_alive: weakref.WeakSet[Mark] = weakref.WeakSet()


def _subtracted(later: Any, earlier: Any) -> None:
    if type(earlier) is type(later):
        later._mark.ends(earlier._mark)


def _as_plain(kind: type) -> Callable[..., Any]:
    return lambda self, *_: (kind, (kind(self),))


class _Seconds(float):
    __slots__ = ("_mark",)
    _mark: Mark
    __reduce_ex__ = _as_plain(float)

    def __sub__(self, other: float) -> float:
        _subtracted(self, other)
        return float.__sub__(self, other)

    def __rsub__(self, other: float) -> float:
        """As in `total -= clock()`, which a later `total += clock()` completes."""
        result = float.__rsub__(self, other)
        is_a_total = type(result) is float and other < self / 2
        return _marked(_Owed, result, self._mark) if is_a_total else result


class _Owed(float):
    __slots__ = ("_mark",)
    _mark: Mark
    __reduce_ex__ = _as_plain(float)

    def __add__(self, other: float) -> float:
        if type(other) is _Seconds:
            other._mark.ends(self._mark)
        return float.__add__(self, other)


class _Nanoseconds(int):
    __reduce_ex__ = _as_plain(int)

    def __sub__(self, other: int) -> int:
        _subtracted(self, other)
        return int.__sub__(self, other)


class _Moment(datetime.datetime):
    def plain(self) -> datetime.datetime:
        return datetime.datetime.combine(self.date(), self.timetz())

    def __sub__(self, other: Any) -> Any:
        if hasattr(self, "_mark") and hasattr(other, "_mark"):
            self._mark.ends(other._mark)
        return self.plain() - other

    def __repr__(self) -> str:
        return repr(self.plain())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.plain().__reduce_ex__(protocol)


_PLAIN: dict[type, Callable[[Any], Any]] = {
    _Seconds: float,
    _Owed: float,
    _Nanoseconds: int,
    _Moment: _Moment.plain,
}


def _marked(kind: type, value: Any, mark: Mark) -> Any:
    marked = _Moment.combine(value.date(), value.timetz()) if kind is _Moment else kind(value)
    marked._mark = mark  # type: ignore[union-attr]
    _alive.add(mark)
    return marked


class _Clock:
    """Unlike a function, and like the original, it does not become a method of a class."""

    __module__ = "time"
    is_compiling: Any = bool

    def __init__(self, original: Any, kind: type, mark: Callable[[], Mark | None]) -> None:
        self.__name__ = self.__qualname__ = original.__name__
        self._original, self._kind, self._mark = original, kind, mark

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.is_compiling():
            return self._original(*arguments, **keywords)
        path = sys._getframe(1).f_code.co_filename
        mark = self._mark() if stacks.role_of(path) == "user" or path == "<timeit-src>" else None
        value = self._original(*arguments, **keywords)
        return _marked(self._kind, value, mark) if mark else value

    def __reduce__(self) -> Any:
        if self._kind is _Moment:
            return getattr, (datetime.datetime, self.__name__)
        return self.__name__

    def __repr__(self) -> str:
        return repr(self._original)


def install(mark: Callable[[], Mark | None]) -> None:
    """`mark` is asked at each read in the user's code. With `None` the value is the plain one."""
    for name in CLOCKS:
        kind = _Nanoseconds if name.endswith("_ns") else _Seconds
        setattr(time, name, _Clock(getattr(time, name), kind, mark))
    if timeit := sys.modules.get("timeit"):
        vars(timeit)["default_timer"] = time.perf_counter
    for name in ("now", "utcnow"):
        put(datetime.datetime, name, _Now(name, mark))
    after_import("torch.serialization", lambda module: wrap(module, "_save", _save))
    after_import("torch", _hide_from_dynamo)
    after_import("yaml", _teach_yaml)


def _hide_from_dynamo(torch: ModuleType) -> None:
    never_compiled(_Clock.__call__)
    if hasattr(torch, "compiler"):
        _Clock.is_compiling = staticmethod(torch.compiler.is_dynamo_compiling)


class _Now:
    """A subclass of `datetime` keeps the original."""

    def __init__(self, name: str, mark: Callable[[], Mark | None]) -> None:
        self._original = vars(datetime.datetime)[name]
        self._clock = _Clock(getattr(datetime.datetime, name), _Moment, mark)

    def __get__(self, instance: object, owner: type) -> Any:
        return self._clock if owner is datetime.datetime else self._original.__get__(None, owner)


class _PlainPickler(pickle._Pickler):
    def save(self, value: Any, *rest: Any) -> None:
        plain = _PLAIN[type(value)](value) if type(value) in _PLAIN else value
        super().save(plain, *rest)  # type: ignore[misc]


def _save(original: Method, value: Any, file: Any, module: Any, *rest: Any, **named: Any) -> Any:
    """`torch.load` refuses a pickle that calls `float`, and a subclass can give no other."""
    if module is pickle and _alive:
        module = SimpleNamespace(**{**vars(pickle), "Pickler": _PlainPickler})
    return original(value, file, module, *rest, **named)


def _teach_yaml(yaml: ModuleType) -> None:
    def represent(dumper: Any, value: Any) -> Any:
        return dumper.represent_data(_PLAIN[type(value)](value))

    for kind in _PLAIN:
        for representer in (yaml.representer.SafeRepresenter, yaml.representer.Representer):
            representer.add_representer(kind, represent)

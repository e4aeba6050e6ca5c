"""Whom a thread's wait counts for: for the others, only once the thread may have told them."""

from __future__ import annotations

import dis
import threading
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from cudalint.runtime.monitor import stacks
from cudalint.runtime.patching import after, before

_SHARES = ("STORE_ATTR", "STORE_GLOBAL", "STORE_NAME", "STORE_DEREF", "STORE_SUBSCR", "YIELD_VALUE")
_TAKES_A_LOCK = ("SETUP_WITH", "BEFORE_WITH", "LOAD_SPECIAL")
_HANDS_OVER = frozenset(
    """release put put_nowait append appendleft add extend update setdefault send write
    call_soon_threadsafe submit map apply_async""".split()
)


class _ThisThread(threading.local):
    is_pythons = False


_this = _ThisThread()


def install(tell: Callable[[int], None]) -> None:
    """Queues, events, futures and barriers all notify a condition."""

    def tell_the_others(*_: Any, **__: Any) -> None:
        tell(threading.get_ident())

    def hear_from(_: Any, thread: threading.Thread, *__: Any, **___: Any) -> None:
        if thread.ident is not None and thread not in threading.enumerate():
            tell(thread.ident)

    _this.is_pythons = True
    before(threading.Thread, "_bootstrap_inner", lambda _: setattr(_this, "is_pythons", True))
    before(threading.Thread, "start", tell_the_others)
    before(threading.Condition, "notify", tell_the_others)
    for name in ("join", "is_alive"):
        after(threading.Thread, name, hear_from)


def is_main() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def reader() -> int | None:
    """`None` for a thread of autograd's, which its own means order after the others."""
    return threading.get_ident() if _this.is_pythons else None


def waiter() -> int | None:
    """`None` if the others may learn of the wait by a flag or a lock, which cannot be seen."""
    if threading.active_count() == 1 or not _this.is_pythons:
        return None
    for frame in stacks.frames():
        role = stacks.role_of(frame.f_code.co_filename)
        if role == "package" or (role == "user" and _may_tell(frame.f_code)):
            return None
        if role == "user" and frame.f_back and frame.f_back.f_code.co_name == "<module>":
            break  # What a script does once its function has returned comes too late.
    return threading.get_ident()


@lru_cache(maxsize=4096)
def _may_tell(code: CodeType) -> bool:
    operations = {each.opname for each in dis.get_instructions(code)}
    is_shared = not operations.isdisjoint((*_SHARES, *_TAKES_A_LOCK))
    return is_shared or not _HANDS_OVER.isdisjoint(code.co_names)

"""What instrumented statements run inside: it tells each finding's watcher of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.patching import never_compiled
from cudalint.runtime.verify import loading, probes, watchers
from cudalint.runtime.verify.watchers.watcher import Stage, Watcher

Roles = tuple[tuple[str, int], ...]
_WATCHED_VISITS = 64
_visits: Counter[str] = Counter()


@cache
def _watcher(key: str) -> Watcher:
    loader, monitor = loading.loader, probes.monitor()
    assert loader is not None
    site, forces = loader.sites[key], loader.plan["forces"]
    probe = all_rules()[site.code].probe
    assert probe is not None

    def report(fault: str, *, is_put_off: bool = False, doubt: str = "") -> None:
        if forces:
            _visits[key] += bool(fault)
            probes.write_visit(key, fault, is_put_off=is_put_off, doubt=doubt)
        elif fault:
            monitor.report(site.code, (site.path, site.line), fault, site.notes[0][:2])

    hold_back = partial(probes.hold_back, key, None) if forces else bool
    is_own_run = loader.plan["own_run"] == key
    stage = Stage(key, monitor, report, hold_back, forces, is_own_run, site.is_a_call)
    return watchers.prepared(probe.watcher)(stage)


class Around:
    @never_compiled
    def __init__(self, roles: Roles) -> None:
        self._watchers = [
            (_watcher(key), role) for key, role in roles if _visits[key] < _WATCHED_VISITS
        ]

    @never_compiled
    def __enter__(self) -> None:
        for watcher, role in self._watchers:
            watcher.enter(role)

    @never_compiled
    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        handled = [watcher.leave(role, error) for watcher, role in reversed(self._watchers)]
        return any(handled)


@never_compiled
def within(roles: Roles, evaluate: Callable[[], Any]) -> Any:
    """For an expression that no `with` can be put round."""
    with Around(roles):
        return evaluate()


@never_compiled
def calling(key: str, callee: Callable[..., Any]) -> Callable[..., Any]:
    @never_compiled
    def called(*arguments: Any, **keywords: Any) -> Any:
        return _watcher(key).call(callee, *arguments, **keywords)

    return called if _visits[key] < _WATCHED_VISITS else callee

"""What instrumented code calls: it forces a site's race, notes what happens, and goes on."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch

from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.monitor import excuses, hooks, stacks
from cudalint.runtime.monitor.monitor import Monitor, describe
from cudalint.runtime.patching import never_compiled
from cudalint.runtime.verify import loading
from cudalint.runtime.verify.observers import OBSERVERS, Visit

_DELAY_CYCLES = 60_000_000  # About 30 ms: far longer than the host needs to get to the read.
_DELAYED_VISITS = 8
_WRITTEN_VISITS = 8
_STAND_IN = 1.0
"""The milliseconds that an interval which cannot be read gives, so that the program goes on."""

_delays: Counter[str] = Counter()
_visits: Counter[tuple[str, bool]] = Counter()


@never_compiled
def delay(key: str, record: Callable[..., Any]) -> Callable[..., Any]:
    @never_compiled
    def delayed(*arguments: Any, **keywords: Any) -> Any:
        given = [getattr(record, "__self__", None), *arguments, *keywords.values()]
        hold_back(key, _stream_among(given))
        return record(*arguments, **keywords)

    return delayed if _delays[key] < _DELAYED_VISITS else record


@never_compiled
def watch(keys: tuple[str, ...], callee: Callable[..., Any]) -> Callable[..., Any]:
    @never_compiled
    def watched(*arguments: Any, **keywords: Any) -> Any:
        return _watch(keys, Visit(callee, arguments, keywords))

    return watched


def _stream_among(values: list[Any]) -> Any:
    """Where a record goes. CuPy's is lent to torch."""
    cuda = getattr(sys.modules.get("cupy"), "cuda", None)
    streams = (cuda.Stream, cuda.ExternalStream) if cuda else ()
    if cuda and any(isinstance(each, (cuda.Event, *streams)) for each in values):
        named = (each for each in values if isinstance(each, streams))
        handle = next(named, cuda.get_current_stream()).ptr
        return hooks.stream_of(torch.cuda.current_device(), handle)
    return next((each for each in values if isinstance(each, torch.Stream)), None)


def monitor() -> Monitor:
    assert hooks.installed is not None
    return hooks.installed


def hold_back(key: str, stream: Any) -> bool:
    """Other libraries' default stream is torch's too, so their work is held back as well."""
    with torch.cuda.stream(hooks.as_cuda_stream(stream)):
        if _delays[key] >= _DELAYED_VISITS or torch.cuda.is_current_stream_capturing():
            return False
        _delays[key] += 1
        torch.cuda._sleep(_DELAY_CYCLES)
    return True


def write_visit(
    key: str, fault: str, device: int = -1, *, is_put_off: bool = False, doubt: str = ""
) -> None:
    """With `is_put_off`, the fault can show only in a run of the site's own."""
    assert loading.loader is not None
    _visits[key, bool(fault) or is_put_off] += 1
    if _visits[key, bool(fault) or is_put_off] <= _WRITTEN_VISITS:
        visit = {"kind": "visit", "key": key, "fault": fault, "device": device}
        visit["process"] = os.getpid()
        loading.loader.write({**visit, "is_put_off": is_put_off, "doubt": doubt})


def _watch(keys: tuple[str, ...], visit: Visit) -> Any:
    assert loading.loader is not None
    thread, loader = monitor().thread, loading.loader
    rules = {key: all_rules()[loader.sites[key].code] for key in keys}
    for key, rule in rules.items():
        if rule.probe and rule.probe.delays == "here":
            hold_back(key, None)
    thread.faults, thread.device, waits = None, -1, thread.host_waits
    try:
        visit.result = visit.call()
    except Exception as error:
        visit.error = error
    visit.faults, visit.device = thread.faults, thread.device
    visit.has_waited = thread.host_waits > waits
    is_ours = is_expected = False
    if visit.error:
        # What the monitor saw and did not report, it has excused: a read in its own `try`, say.
        is_expected = visit.faults == {} or excuses.expects_error(stacks.current(), ())
    for key, rule in rules.items():
        assert rule.probe is not None
        visit.code, visit.home = rule.probe.same_as or rule.code, loader.plan["homes"].get(key)
        text = f"{type(visit.error).__name__}: {visit.error}"
        if visit.error and not is_expected and re.search(rule.probe.error or "(?!)", text):
            evidence, is_ours = describe(visit.error), True
        else:
            evidence = OBSERVERS[rule.probe.observes](visit)
        write_visit(key, evidence, visit.device)
    if visit.error is None:
        return visit.result
    if not is_ours and not visit.faults:
        raise visit.error
    result = _recover(visit)
    thread.faults = visit.faults  # A watched call in another file may have led here.
    return result


def _recover(visit: Visit) -> Any:
    for device in range(torch.cuda.device_count()):
        if torch._C._cuda_hasPrimaryContext(device):
            torch.cuda.synchronize(device)
    tensors = [each for each in visit.values if isinstance(each, torch.Tensor) and each.is_cuda]
    try:
        with torch.cuda.device(tensors[0].device if tensors else -1):
            return visit.call()
    except Exception:
        return _STAND_IN

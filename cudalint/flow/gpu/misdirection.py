"""Finds the work that a call concerns when it falls on the current device, and where that is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import devices
from cudalint.flow.gpu.observations.of_devices import DefaultedCall, Evidence, Kind, Stray
from cudalint.flow.gpu.observations.of_events import IntervalRead
from cudalint.flow.gpu.remedies.spelling import Names
from cudalint.flow.gpu.state.timeline import Work, between, follows
from cudalint.flow.gpu.state.values import Device, Placement, Record, Stream, Tensor
from cudalint.flow.language import predicates
from cudalint.flow.state.conditions import TRUE, Condition
from cudalint.flow.state.values import NONE, Const, Unknown, Value, is_none, text
from cudalint.libraries import naming, pytorch_tensors, registry
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation


def notice(
    m: Machine, call: Invocation, kind: Kind, subject: Record | Stream | None = None
) -> bool:
    """Observe a call if it omits its device. For a wait: whether it misses its work."""
    given = call.get("device") or call.get("stream")
    is_torch = call.library.package == pytorch_tensors.PACKAGE
    if not is_torch or call.library.has_one_device or call.is_open or not is_none(given):
        return False
    seen = _observe(m, call, kind)
    seen.subject = subject
    return kind == "device wait" and _judge_wait(m, seen)


def notice_wait_on(m: Machine, stream: op.Expression | None) -> bool:
    """`current_stream().synchronize()` is judged as a wait for the current device."""
    for seen in reversed(m.observations if isinstance(stream, op.Call) else []):
        if isinstance(seen, DefaultedCall) and seen.site.node is stream and seen.when & m.path:
            seen.kind = "device wait"
            return _judge_wait(m, seen)
    return False


def notice_launch(m: Machine, call: Invocation, tensors: list[Tensor]) -> None:
    seen = _observe(m, call, "launch")
    seen.concerns = seen.placement.device if tensors else None
    if tensors and not any(tensor.device.is_same(seen.placement.device) for tensor in tensors):
        tensor = tensors[0]
        seen.concerns = tensor.device
        if evidence := _evidence(m, tensor.device, seen.placement, seen.when):
            seen.stray = Stray(tensor.device, tensor.made or call.site, evidence)


def notice_benchmark(m: Machine, call: Invocation, began: int) -> None:
    """It records its events, and waits, on the current device."""
    if call.library.launches_on_torch:
        seen = _observe(m, call, "benchmark")
        seen.library = registry.DEFAULT
        _judge(m, seen, _between(m, began, seen.tick + 1))


def notice_capture(m: Machine, call: Invocation) -> Callable[[list[Work]], None]:
    """With no stream, it makes one on the current device. Gives what judges the captured work."""
    return partial(_judge, m, _observe(m, call, "capture"))


def surely_differ(m: Machine, first: Device, second: Device, when: Condition = TRUE) -> bool:
    return any(
        _evidence(m, one, Placement(other), m.path & when) in ("literal", "loop")
        for one, other in ((first, second), (second, first))
    )


def conclude(m: Machine) -> None:
    """Judge the calls that concern work which comes after them."""
    calls = [each for each in m.observations if isinstance(each, DefaultedCall)]
    windows = _timed_windows(m)
    for seen in calls:
        if seen.kind == "new stream":
            work = chain(m.timeline.work, *(each.work for each in m.replays.graphs))
            _judge(m, seen, [each for each in work if seen.subject in each.placement.streams])
        elif seen.kind == "record" and seen.subject in windows:
            _judge(m, seen, _between(m, *windows[seen.subject]))
        elif seen.kind == "record":
            _judge(m, seen, _latest(m, seen, with_records=False))
        elif seen.kind in ("event wait", "current stream"):
            _judge(m, seen, m.timeline.work)
        elif seen.kind == "device wait" and seen.stray and _is_made_up_for(m, seen):
            seen.stray = None
    if any(seen.stray for seen in calls) and _an_import_sets_the_device(m):
        for seen in calls:
            seen.stray = seen.stray if seen.placement.device.is_named else None
    stray_streams = [seen.subject for seen in calls if seen.stray and seen.kind == "new stream"]
    for seen in calls:
        if any(stream in stray_streams for stream in seen.placement.streams):
            seen.stray = None
        if isinstance(seen.subject, Record):
            seen.subject.is_misdirected = seen.stray is not None and not seen.is_a_guess
    meant_for = {seen.subject: seen.stray.device for seen in calls if seen.stray}
    for read in m.observations if meant_for else ():
        if isinstance(read, IntervalRead) and _was_awaited_elsewhere(m, read, meant_for):
            read.awaits = False, False


def _an_import_sets_the_device(m: Machine) -> bool:
    names, home = m.sight.project.names, m.module.index
    located = filter(None, (names.locate(home, path) for path in home.packages))
    files = dict.fromkeys(
        [*(each.index for each in m.module_scopes), *(file for file, _ in located)]
    )
    return any(file is not home and m.sight.sets_a_device_on_import(file) for file in files)


def _was_awaited_elsewhere(
    m: Machine, read: IntervalRead, meant_for: dict[Record | Stream | None, Device]
) -> bool:
    """The wait is right and the record is wrong, which is one fault."""
    return all(
        record in meant_for
        and any(
            record.tick < tick <= read.tick and device.may_be(meant_for[record])
            for tick, device in m.timeline.device_waits
        )
        for record in (read.start.pending, read.end.pending)
        if record
    )


def _observe(m: Machine, call: Invocation, kind: Kind) -> DefaultedCall:
    tick = m.timeline.tick
    seen = DefaultedCall(call.site, kind, call.library, m.here, tick, m.path, Names(m))
    m.observe(seen)
    return seen


def _judge_wait(m: Machine, seen: DefaultedCall) -> bool:
    if seen.placement.device.literal is None:
        return False
    covered = m.timeline.end_of_device(seen.placement.device)

    def is_missed(work: Work) -> bool:
        done = m.timeline.finished(work.stream, work.tick)
        return m.is_evident(work.when & ~done & ~_joined(work))

    def _joined(work: Work) -> Condition:
        if work.stream.device.may_be(seen.placement.device):
            return ~TRUE
        return follows(covered, work.stream, work.tick, surely=True)

    latest = _latest(m, seen, with_records=True)
    seen.concerns = latest[0].device if latest else None
    _judge(m, seen, [work for work in latest if is_missed(work)], with_records=True)
    if not seen.stray and (tested := m.handed.tested[0]) and _is_first_in_a_branch(seen.site.node):
        device = devices.as_device(tested, on_gpu=True)
        if evidence := _evidence(m, device, seen.placement, seen.when):
            seen.concerns, seen.stray = device, Stray(device, seen.site, evidence)
    if seen.stray:
        others = (
            w
            for w in LIMITS.recent_work.last(_between(m, 0, seen.tick + 1))
            if w.site.node is seen.stray.site.node
        )
        seen.spans_devices = any(
            not w.device.is_same(seen.stray.device) and _is_fresh(m, w) for w in others
        )
    return seen.stray is not None


def notice_test(m: Machine, kind: Value, subject: Value) -> None:
    """Code that asks whether a name has "cuda" in it expects it to have more, such as an index."""
    if text(kind) in pytorch_tensors.GPU_TYPES and type(subject) is Unknown:
        m.handed.tested = m.handed.tested[0], subject


def _is_first_in_a_branch(node: op.Node) -> bool:
    statement = op.statement_of(node)
    return isinstance(statement.parent, op.If) and statement.parent.body[0] is statement


def _is_fresh(m: Machine, work: Work) -> bool:
    """Whether no wait that the code spells out has come since."""
    return not m.timeline.device_waits or m.timeline.device_waits[-1][0] < work.tick


def _judge(
    m: Machine, seen: DefaultedCall, work: list[Work], *, with_records: bool = False
) -> None:
    """The call is misdirected if some of the work is elsewhere, and none may be here."""
    if seen.placement.device.literal is None:
        return
    block, stray = seen.placement.block, None
    for each in work:
        is_outside = block and not block.start <= each.tick <= block.end
        if (each.is_record and not with_records) or is_outside or not each.when & seen.when:
            continue
        seen.concerns = each.device
        evidence = _evidence(m, each.device, seen.placement, each.when & seen.when, each)
        if evidence is None:
            return
        if stray is None or stray.evidence == "caller":
            stray = Stray(each.device, each.site, evidence, each.source)
    seen.stray = stray
    seen.concerns = stray.device if stray else seen.concerns


def _evidence(
    m: Machine, device: Device, here: Placement, when: Condition, work: Work | None = None
) -> Evidence | None:
    """Why a device is, or may well be, another than the current one."""
    current, index = here.device, device.index
    if current.literal is None or index is None or device.is_same(current):
        return None
    if not isinstance(index, Unknown):
        return "literal"
    with_first = predicates.compare(m, index, "==", current.index or NONE)
    is_another = ~with_first & ~predicates.compare(m, index, "<", Const(0))
    if not m.is_evident(is_another & devices.has_several(m), when):
        return None
    if here.parent_device and here.parent_device.is_same(device) and here.parent_device.is_named:
        return "thread"
    if index.origin == "loop":
        return "loop"
    is_derived = index.origin == "rank" or (index.origin == "option" and current.is_named)
    if is_derived and "rank" in m.group.chosen:
        return None  # The paths that do not set it are those of a job with one rank.
    if index.origin == "rank":
        return "caller" if m.has_unseen_callers else "rank"
    if index.origin == "option":
        for name in pytorch_tensors.WITH_NO_INDEX:
            when &= ~m.symbols.equals(index.key, name)
        is_a_device = devices.is_gpu(device) or naming.DEVICE_NAME.search(index.label)
        return "option" if is_a_device and when else None
    if index.origin == "caller" and index.key in m.ranks:
        return "caller" if m.has_unseen_callers else "rank"
    inside = work.placement if work else None
    if inside and inside.block and inside.block is not here.block and inside.block.stream is None:
        if inside.device.is_same(device) and inside.device.is_named and index.origin:
            return "context"
    return "caller" if index.origin == "caller" else None


def _latest(m: Machine, seen: DefaultedCall, *, with_records: bool) -> list[Work]:
    """The last work before a call, on each of its paths."""
    found, left = [], seen.when
    for work in reversed(LIMITS.recent_work.last(_between(m, 0, seen.tick + 1))):
        is_elsewhere = not work.device.is_same(seen.placement.device)
        if left & work.when and (not work.is_record or (with_records and is_elsewhere)):
            found.append(work)
            left &= ~work.when
            if not left:
                break
    return found


def _between(m: Machine, start: int, end: int) -> list[Work]:
    return between(m.timeline.work, start, end)


def _timed_windows(m: Machine) -> dict[object, tuple[int, int]]:
    windows: dict[object, tuple[int, int]] = {}
    for read in m.observations:
        if isinstance(read, IntervalRead) and read.start.records and read.end.records:
            first, last = read.start.records[0], read.end.records[0]
            for record in (first, last):
                windows.setdefault(record, (first.tick, last.tick))
    return windows


def _is_made_up_for(m: Machine, seen: DefaultedCall) -> bool:
    """Whether the code goes on to wait for the other device, as when it waits for each in turn."""
    assert seen.stray is not None
    later = [work.tick for work in m.timeline.work if work.tick > seen.tick and not work.is_record]
    until = later[0] if later else m.timeline.tick + 1
    return any(
        seen.tick + 1 < tick < until
        and device.may_be(seen.stray.device)
        and not device.is_same(seen.placement.device)
        for tick, device in m.timeline.device_waits
    )

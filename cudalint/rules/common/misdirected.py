"""The report and the fix that CUD201, CUD204 and CUD206 share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from cudalint.rules.common.declaration import Report, fix_from
from cudalint.rules.common.wording import called, callers, device_name

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_devices import DefaultedCall
    from cudalint.flow.gpu.remedies.surroundings import Surroundings
    from cudalint.flow.outcome import Analysis

_WHAT_HAPPENS = {
    "device wait": ("waits for", "it returns before the work is done"),
    "record": ("records on", "the event does not follow the work"),
    "event wait": ("holds back a stream of", "the work does not wait"),
    "new stream": ("makes a stream on", "the work does not run on it"),
    "current stream": ("gives a stream of", "it does not order the work"),
    "capture": ("captures a stream of", "the graph misses the work"),
    "benchmark": ("times", "the figure leaves the work out"),
    "launch": ("launches on", "the kernel faults or reads the wrong memory"),
}
_WHY = {
    "literal": "",
    "rank": ", chosen by rank",
    "loop": ", chosen by index",
    "option": ", chosen by an option",
    "context": ", under a context that has ended",
    "thread": ", which a new thread does not inherit",
    "caller": ", chosen by the caller",
}


def reports(
    analysis: Analysis, fixer: Fixer, is_mine: Callable[[DefaultedCall, bool], bool]
) -> Iterator[Report]:
    """`is_mine` is also told whether the evidence is firm."""
    for visits in analysis.defaulted_calls():
        strays = [(visit, visit.stray) for visit in visits if visit.stray]
        firm = [each for each in strays if each[1].evidence != "caller"]
        if not strays or not is_mine(strays[0][0], bool(firm)):
            continue
        seen, stray = (firm or strays)[0]
        verb, outcome = _WHAT_HAPPENS[seen.kind]
        subject = "its tensors" if seen.kind == "launch" else "the work"
        being = (
            "may be" if stray.device.literal is None else "are" if seen.kind == "launch" else "is"
        )
        where = device_name(stray.device)
        message = (
            f"{called(seen.site)} {verb} the current device ({seen.placement.device.literal}), "
            f"but {subject} {being} on {where}{_WHY[stray.evidence]}: {outcome}"
        )
        note = "the tensor is made here" if seen.kind == "launch" else "the work is queued here"
        fix = _fix(analysis.around(seen.site), fixer, seen, visits)
        yield Report(seen.site, message, [(stray.site, note), *callers(seen.site)], fix)


def _fix(
    around: Surroundings, fixer: Fixer, seen: DefaultedCall, visits: list[DefaultedCall]
) -> Fix | None:
    node, namespace = seen.site.node, seen.library.namespace
    if seen.kind == "capture":
        return None  # Its replays need the context too.
    is_device_wait = seen.kind == "device wait" and seen.subject is None
    if is_device_wait and any(visit.spans_devices for visit in visits):
        count = around.library(seen.names, f"{namespace}.device_count")
        index = fixer.fresh_name("gpu_index")
        edits = fixer.repeat(node, f"for {index} in range({count}()):", index) if count else None
        return fix_from("unsafe", "wait for every device", edits)
    spellings = [around.devices(v.names, v.concerns or v.placement.device) for v in visits]
    device = next(
        (each for each in spellings[0] if all(each in others for others in spellings)), None
    )
    if device is None:
        return None
    takes_it = is_device_wait or seen.kind == "new stream"
    if takes_it or (
        seen.kind in ("current stream", "device wait")
        and seen.stray
        and seen.stray.device.literal is None
    ):
        if "device" in node.text.partition("(")[2] or (
            fixer.has_arguments(node) and seen.kind != "new stream"
        ):
            return None
        argument = f"device={device}" if seen.kind == "new stream" else device
        return fix_from(
            "unsafe", f"name the device: `{argument}`", fixer.add_argument(node, argument)
        )
    context = around.library(seen.names, seen.library.device_context)
    edits = fixer.wrap(node, f"{context}({device})") if context else None
    return fix_from("unsafe", f"wrap it in `with {context}({device})`", edits)

"""CUD203: a stream of a named device is used while another device is current."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import device_name, quoted

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.gpu.observations.of_devices import StreamUse
    from cudalint.flow.outcome import Analysis

_GIVES_A_STREAM = "make_stream current_stream default_stream"


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    strays = {v.site.node for visits in analysis.defaulted_calls() for v in visits if v.stray}
    for visits in analysis.stream_uses():
        outside = [use for use in visits if not use.stream.device.may_be(use.current)]
        if not outside or strays.intersection(visits[0].site.node.walk()):
            continue
        use = outside[0]
        yield Report(
            use.site,
            f"{quoted(use.node, 'the stream')} is on {device_name(use.stream.device)} while "
            f"{device_name(use.current)} is current; current PyTorch guards this one call, "
            "but not a call beside it that omits the device",
            [(use.stream.made, "the stream is made here")] if use.stream.made else [],
            _fix(analysis, fixer, use, visits),
        )


def _fix(analysis: Analysis, fixer: Fixer, use: StreamUse, visits: list[StreamUse]) -> Fix | None:
    around = analysis.around(use.site)
    context = around.library(use.names, use.stream.library.device_context)
    # A stream that is handed in by a caller may be `None` another time.
    is_made_here = bool(use.stream.made and use.stream.made.caller is use.site.caller)
    is_receiver = not use.is_argument and fixer.comes_first(use.site.node)
    is_reusable = use.node is not None and fixer.is_reusable(use.node)
    if use.node and is_reusable and (is_receiver or (is_made_here and around.holds(use.node.text))):
        device = f"{use.node.text}.device"
    elif all(each.stream.device.is_same(use.stream.device) for each in visits):
        device = str(use.stream.device.literal)
    else:
        return None
    edits = fixer.wrap(use.site.node, f"{context}({device})") if context else None
    is_safe = fixer.is_whole_statement(use.site.node) and device.endswith(".device")
    return fix_from(
        "safe" if is_safe else "unsafe", f"wrap it in `with {context}({device})`", edits
    )


RULE = Rule(
    "CUD203",
    "outside-device-context",
    "a stream of a literal device is used while another device is current",
    explanation="""
        This is a convention, not a proven fault. PyTorch selects the stream's own device for any
        call that is handed the stream, so this call is right. But a call beside it that omits the
        device, such as `event.record()`, falls on the current one. Working inside the device's
        context keeps them all together.
    """,
    wrong="""
        far = torch.cuda.Stream(device="cuda:1")
        far.synchronize()
    """,
    right="""
        far = torch.cuda.Stream(device="cuda:1")
        with torch.cuda.device(far.device):
            far.synchronize()
    """,
    fix="safe where it moves nothing else: wraps the call in `with torch.cuda.device(s.device)`",
    concerns=(
        Concern(_GIVES_A_STREAM, evidence=("other_gpu",)),
        Concern("", helpers=_GIVES_A_STREAM, own="other_gpu"),
    ),
    check=check,
    probe=Probe("stream device", gpus=2),
    severity="warning",
)

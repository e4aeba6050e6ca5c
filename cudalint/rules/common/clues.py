"""The triggers that several rules share."""

from __future__ import annotations

import re

from cudalint.core.triggers import Clue, Trigger

READS_AN_INTERVAL = Trigger(
    sites=(
        Clue("elapsed_time", after=r"\s*\((?!\s*\))", before=r"[.]\s*|\bget_|\b(?:get_)?event_"),
        Clue("EventElapsedTime"),
        Clue(".time_", after=r"(?:till|since)\("),
    ),
    settled_by="events",
)

_AS_A_DEVICE = (
    r"""(?:(?<![=!<>])=\s*|\b(?:to|device|type_as)\(\s*|\b(?:else|return)\s+|^\s*\w+\((?:.*,\s*)?"""
    r"""|\bfor\s.*\sin\s.*|=\s*[(\[].*|=\s*\w+\((?:.*,\s*)?)f?["']"""
)
"""What comes before a device's name where it is chosen, and not tested or looked up."""

_USES_A_GPU = (
    Clue(".cuda("),
    Clue(".xpu("),
    Clue("cuda.Stream("),
    Clue("CUDAGraph("),
    Clue("triton.jit", before=r"^\s*@"),
    Clue("cupy"),
    Clue("cp.", before=r"(?<![\w.])"),
    Clue("cuda.jit"),
    Clue("pycuda"),
    Clue("LaunchKernel"),
)
_CHOOSES_A_GPU = (
    *(
        Clue(kind, after=r"""["':](?! in |:)""", before=_AS_A_DEVICE)
        for kind in ("cuda", "xpu", "npu", "mtia")
    ),
    Clue("current_", after=r"device\(|accelerator\(", before=r"(?:device\s*=|\.to\()\s*[\w.]+"),
    Clue("device=", after=r"[\w.]*rank\b|\d"),
    Clue(".to(", after=r"[\w.]*rank\b|\d"),
)
_PLACES_A_TENSOR = (
    Clue(
        "torch.",
        after=r"(?:rand|ones|zeros|empty|full|arange|tensor|eye|lins|as_t)[^=]{1,160}(?:=[^=]{1,60}){0,3}?device\s*=",
    ),
    Clue("nn.", after=r"[A-Z]\w+\(.*device\s*="),
    Clue(".to(", after=r"(?!torch\.[a-ce-z]|dtype|tl\.)"),
    Clue("set_default_device("),
    Clue("with torch.device("),
)
PUTS_WORK_ON_A_GPU = (_USES_A_GPU + _CHOOSES_A_GPU, _USES_A_GPU + _PLACES_A_TENSOR)
SWITCHES_STREAMS = Trigger(
    sites=(
        Clue("stream(", after=r"(?!\))", before=r"(?:\.|(?<!\bdef)\s|\bset_)"),
        Clue("StreamContext("),
        Clue(
            "with ",
            after=r"[\w.\[\]]+(?<!lock)(?<!ctx)(?<!context):|[\w.]*Stream\(",
            before=r"(?<!async )",
        ),
    ),
    evidence=((Clue("Stream(", before=r"(?<!\w)"),),),
    has_rare_evidence=True,
    is_common=True,
)
_DOES_NOT_BLOCK = (
    Clue("non_blocking", after=r"\s*=\s*(?!False)"),
    Clue(".copy_(", after=r"[^=\n]*,\s*True\)"),
)
_ASKS_NOT_TO_BLOCK = (Clue("non_blocking", after=r"[^,)\n]{0,12}True"), _DOES_NOT_BLOCK[1])
_UPLOADED_AT_ONCE = r"(?:\(|=True,?\s*)\)\s*\.(?:to|cuda)\([^()]*non_blocking"
"""Such pinned memory has no name, so nothing can read it or overwrite it."""
_PINS = (
    Clue(
        "pin_memory",
        after=rf"(?!{_UPLOADED_AT_ONCE})(?:\(|\s*=\s*(?:True|torch\.|[A-Z_]+\b|use_cuda))",
    ),
)
_NAMES_THE_HOST = (Clue("cpu", after=r"""["'](?! in )""", before=_AS_A_DEVICE),)
_TO_THE_HOST = r"""\.to\(\s*(?:device\s*=\s*)?(?:[\w.]*(?i:cpu|host)|(?:torch\.device\()?\x01)"""
_MOVING_HELPER = 400


def unspaced_size(code: str) -> int:
    """In characters, so that a file's layout does not decide whether it is triggered."""
    return len("".join(code.split()))


def _may_download(code: str) -> bool:
    """Strings are masked, so any of them may name the host."""
    return unspaced_size(code) <= _MOVING_HELPER or re.search(_TO_THE_HOST, code) is not None


COPIES_WITHOUT_WAITING = (
    Trigger(_DOES_NOT_BLOCK, (_ASKS_NOT_TO_BLOCK, _PINS), is_common=True),
    Trigger(
        _DOES_NOT_BLOCK,
        (_ASKS_NOT_TO_BLOCK, _NAMES_THE_HOST),
        is_common=True,
        accepts=_may_download,
    ),
)

_NO_ARGUMENTS = r"\s*\(\s*(?:(?:priority|device)\s*=\s*[-\w]+\s*)?\)"
_NO_EVENT_OR_STREAM = r"^(?!.*(?:event|end|stream|_stream\([^()]+\))\.\Z).*"
OMITS_THE_DEVICE = (
    Clue("synchronize", after=r"\s*\(\s*\)", before=_NO_EVENT_OR_STREAM),
    Clue(".record", after=r"\s*\(\s*\)"),
    Clue("Stream", after=_NO_ARGUMENTS, before=r"(?<!\w)"),
    Clue("_stream", after=r"\s*\(\s*\)", before=r"\b(?:current|default)"),
    Clue(".wait", after=r"\s*\(\s*\)", before=r"(?i:event|ev|done|ready)\w*"),
)
LAUNCHES_A_KERNEL = (
    Clue("](", before=r"^\s*(?:\w+\s*=\s*)?[\w.]+\[(?:\(.*|\w*(?i:grid|block|lambda).*|.*,.*)"),
)

NAMES_A_SECOND_GPU = (
    Clue("cuda:", after=r"[1-9]"),
    Clue("xpu:", after=r"[1-9]"),
    Clue(
        "device", after=r"""(?:_index)?\s*[(=]\s*(?:["']cuda["']\s*,\s*(?:index\s*=\s*)?)?[1-9]"""
    ),
    Clue(".cuda(", after=r"[1-9]"),
    Clue(".to(", after=r"[1-9]"),
    Clue("tream(", after=r"[1-9]"),
)
_NOT_THE_CURRENT_DEVICE = r"(?![\w.]*current_device\(\)\})"
GOES_THROUGH_GPUS = (
    Clue("device_count(", after=r"(?!\)\s*[<>=!])"),
    Clue("cuda:{", after=_NOT_THE_CURRENT_DEVICE),
    Clue(
        "for ",
        after=r"(?P<index>\w+) in (?:range|[(\[]\d)(?s:.{0,200}?)"
        r"(?:device[(=]|\.cuda\(|\.to\(|tream\()(?P=index)\b",
    ),
)
_COMPUTES_A_GPU = (
    Clue("cuda:", after=r"""[%"']"""),
    Clue("device(", after=r"""\s*["']cuda["']\s*,(?!\s*(?:0\b|torch\.cuda\.current))"""),
    Clue(".cuda(", after=r"(?!\)|0\)|non_blocking)"),
    Clue(".to(", after=r"[\w.]*(?:rank|gpu)"),
    Clue("device=", after=r"[\w.]*(?:rank|gpu)"),
    Clue("LOCAL_RANK"),
    Clue("--", after=r"""[\w-]*(?:device|gpu)(?:[-_]id)?["']"""),
)
ENTERS_A_DEVICE = Clue("cuda.device(")


def on_another_gpu(sites: tuple[Clue, ...], context: Clue = ENTERS_A_DEVICE) -> tuple[Trigger, ...]:
    threads = (Clue("Thread", after=r"\w*\("),)
    return (
        Trigger(sites, (NAMES_A_SECOND_GPU,)),
        Trigger(sites, ((*GOES_THROUGH_GPUS, *_COMPUTES_A_GPU, context),), needs_first_device=True),
        Trigger(sites, (threads, (Clue("set_device"),))),
    )

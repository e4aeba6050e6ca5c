"""The triggers that several rules share."""

from __future__ import annotations

from cudalint.core.triggers import Clue, Trigger

READS_AN_INTERVAL = Trigger(
    sites=(Clue("elapsed_time", after=r"\s*\((?!\s*\))", before=r"[.]\s*|\bget_|\bevent_"),)
)

_NO_ARGUMENTS = r"\s*\(\s*(?:(?:priority|device)\s*=\s*[-\w]+\s*)?\)"
OMITS_THE_DEVICE = (
    Clue("synchronize", after=r"\s*\(\s*\)", before=r"(?<!event\.)(?<!end\.)"),
    Clue(".record", after=r"\s*\(\s*\)"),
    Clue("Stream", after=_NO_ARGUMENTS, before=r"(?<!\w)"),
    Clue("_stream", after=r"\s*\(\s*\)", before=r"\b(?:current|default)"),
    Clue(".wait", after=r"\s*\(\s*\)", before=r"(?i:event|ev|done|ready)\w*"),
)
LAUNCHES_A_KERNEL = (Clue("](", before=r"^\s*(?:\w+\s*=\s*)?[\w.]+\[.*"),)

NAMES_A_SECOND_GPU = (
    Clue("cuda:", after=r"[1-9]"),
    Clue("xpu:", after=r"[1-9]"),
    Clue('"cuda",', after=r"\s*(?:index\s*=\s*)?[1-9]", before=r"device\(\s*"),
    Clue("'cuda',", after=r"\s*(?:index\s*=\s*)?[1-9]", before=r"device\(\s*"),
    Clue("device", after=r"(?:_index)?\s*[(=]\s*[1-9]"),
    Clue(".cuda(", after=r"[1-9]"),
    Clue(".to(", after=r"[1-9]"),
)
COMPUTES_A_GPU = (
    Clue("cuda:", after=r"""[{%"']"""),
    Clue("device(", after=r"""\s*["']cuda["']\s*,"""),
    Clue(".cuda(", after=r"(?!\)|non_blocking)"),
    Clue("device_count("),
    Clue("RANK"),
    Clue("spawn("),
    Clue("cuda.device("),
    Clue("Thread"),
    Clue("init_process_group("),
    Clue("--", after=r"[\w-]*(?:device|gpu|rank)"),
)

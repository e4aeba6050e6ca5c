"""The ways in which a fault shows when it raises nothing. A rule's probe names one of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch


@dataclass
class Visit:
    callee: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any = None
    error: Exception | None = None
    faults: dict[str, str] | None = None
    """What the monitor saw; `None` if the call was none of torch's reads or waits."""
    has_waited: bool = False
    device: int = -1
    """That on which the call recorded or waited."""
    code: str = ""
    home: int | None = None
    """In the fixed run: the device on which the call fell before."""

    @property
    def values(self) -> list[Any]:
        return [getattr(self.callee, "__self__", None), *self.arguments, *self.keywords.values()]

    def call(self) -> Any:
        return self.callee(*self.arguments, **self.keywords)


def _ordering(visit: Visit) -> str:
    return (visit.faults or {}).get(visit.code, "")


def _sign(visit: Visit) -> str:
    is_negative = isinstance(visit.result, float) and visit.result < 0
    return f"reported {visit.result:.2f} ms" if is_negative else _ordering(visit)


def _host_wait(visit: Visit) -> str:
    if visit.has_waited or torch.cuda.is_current_stream_capturing():
        return ""
    is_busy = not torch.cuda.current_stream().query()
    return "nothing waited, and the GPU was still busy after the line" if is_busy else ""


def _device(visit: Visit) -> str:
    tensors = [each for each in visit.values if isinstance(each, torch.Tensor) and each.is_cuda]
    if isinstance(visit.result, torch.Stream):
        visit.device = visit.result.device_index
    elif visit.device < 0 or tensors:
        visit.device = torch.cuda.current_device()
    in_use = [n for n in range(torch.cuda.device_count()) if torch.cuda.memory_allocated(n)]
    others = [n for n in [t.device.index for t in tensors] or in_use if n != visit.device]
    if not others or visit.home not in (None, visit.device):
        return ""
    return f"the call fell on cuda:{visit.device}, and the data is on cuda:{others[0]}"


def _stream_device(visit: Visit) -> str:
    current = torch.cuda.current_device()
    for stream in visit.values:
        if isinstance(stream, torch.Stream) and stream.device_index != current:
            return f"the stream is on cuda:{stream.device_index}, and cuda:{current} was current"
    return ""


def _context(visit: Visit) -> str:
    stream, index = (getattr(visit.result, name, None) for name in ("stream", "idx"))
    if stream is not None:
        return "the stream did not become current" * bool(stream != torch.cuda.current_stream())
    is_other = isinstance(index, int) and index not in (-1, torch.cuda.current_device())
    return f"cuda:{index} did not become current" * is_other


def _first_gpu(visit: Visit) -> str:
    from torch.utils._pytree import tree_leaves

    made = {each.device.index for each in tree_leaves(visit.result) if torch.is_tensor(each)}
    others = (n for n in range(1, torch.cuda.device_count()) if _is_the_processes_own(n))
    own = next(others, None) if 0 in made else None
    return "" if own is None else f"the data went to cuda:0, in a process that chose cuda:{own}"


def _is_the_processes_own(device: int) -> bool:
    return bool(device == torch.cuda.current_device() or torch.cuda.memory_reserved(device))


def _stall(visit: Visit) -> str:
    return "the host waited for the GPU in every round" * visit.has_waited


OBSERVERS: dict[str, Callable[[Visit], str]] = {
    "ordering": _ordering,
    "sign": _sign,
    "host wait": _host_wait,
    "device": _device,
    "stream device": _stream_device,
    "context": _context,
    "first gpu": _first_gpu,
    "stall": _stall,
}

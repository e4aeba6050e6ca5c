"""Copies with `non_blocking`. Some of them block all the same, with no word to torch's trace."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.patching import Method, wrap

_has_storage, _past_every_mode = torch._C._has_storage, torch._C._DisableTorchDispatch
_STAGED_AT_ONCE = 64 * 1024
"""In bytes. The driver takes a pageable upload of this size without waiting for its stream."""


def install(monitor: Monitor, wait_for: Callable[[Any], None]) -> None:
    """`wait_for` notes that the host waits for the current stream of a tensor's device."""

    def move(original: Method, tensor: Any, /, *arguments: Any, **keywords: Any) -> Any:
        is_flagged = keywords.get("non_blocking") or (
            len(arguments) > 1 and any(each is True for each in arguments)
        )
        if not is_flagged or not is_plain(tensor):
            return original(tensor, *arguments, **keywords)
        for listener in monitor.listeners:
            listener.copying()
        result = original(tensor, *arguments, **keywords)
        source = arguments[0] if original.__name__ == "copy_" and arguments else tensor
        if is_plain(source) and is_plain(result) and monitor.captured is None:
            gpu, host = (source, result) if source.is_cuda else (result, source)
            if gpu.is_cuda and host.is_cpu:
                if is_pinned(host):
                    for listener in monitor.listeners:
                        listener.copied(source, result)
                elif host is result or host.nbytes > _STAGED_AT_ONCE:
                    wait_for(gpu)
        return result

    for name in ("to", "cuda", "copy_"):
        wrap(torch.Tensor, name, move)


def is_plain(value: Any) -> bool:
    """Whether it is a tensor that is laid out by strides in memory of its own."""
    if type(value) is not torch.Tensor and type(value) is not torch.nn.Parameter:
        return False
    return value.layout is torch.strided and not value.is_nested and _has_storage(value)


def is_pinned(tensor: Any) -> bool:
    """The GPU reaches a strided view only through a temporary."""
    is_dense = tensor.is_contiguous() or span(tensor.shape, tensor.stride()) == tensor.numel()
    with _past_every_mode():
        return bool(is_dense and tensor.is_pinned())


def span(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """From its first element to just past its last."""
    return 1 + sum([(size - 1) * stride for size, stride in zip(shape, strides, strict=True)])

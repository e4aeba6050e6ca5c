"""Marks the phases of every DDP step. DDP's own timers sample only one step in a hundred."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from cudalint.runtime.patching import never_compiled, wrap
from cudalint.runtime.session import Entry


def install(mark: Callable[[Entry, Any], None], cannot_see: Callable[[str], None]) -> None:
    steps, latest = count(1), {}

    def stamp(model: Any, step: int, phase: str, edge: str) -> None:
        is_on_gpu = model.device_type == "cuda"
        stream = torch.cuda.current_stream(model.device) if is_on_gpu else None
        mark({"mark": edge, "name": phase, "step": step}, stream)

    def before_forward(original: Callable[..., Any], model: Any, *inputs: Any, **named: Any) -> Any:
        if _is_training():
            latest[id(model)] = step = next(steps)
            stamp(model, step, "forward", "begin")
        return original(model, *inputs, **named)

    def after_forward(original: Callable[..., Any], model: Any, output: Any) -> Any:
        output = original(model, output)
        if _is_training() and (step := latest.pop(id(model), None)):
            stamp(model, step, "forward", "end")
            _watch_backward(output, lambda phase, edge: stamp(model, step, phase, edge))
        return output

    ddp = torch.nn.parallel.DistributedDataParallel
    if not (
        wrap(ddp, "_pre_forward", before_forward) and wrap(ddp, "_post_forward", after_forward)
    ):
        cannot_see("DDP's phases, as this torch lacks the methods that mark them")


def _is_training() -> bool:
    """One rank may evaluate alone, which must not put its steps out of line."""
    return bool(torch.is_grad_enabled()) and not torch.compiler.is_compiling()


def _watch_backward(output: Any, stamp: Callable[[str, str], None]) -> None:
    """Autograd runs its last callbacks in order. DDP's wait for the gradients is one of them."""
    later = torch.autograd.Variable._execution_engine.queue_callback
    begun: list[bool] = []

    @never_compiled
    def begin(_: object) -> None:
        if not begun:
            begun.append(True)
            stamp("backward", "begin")
            later(computed)

    @never_compiled
    def computed() -> None:
        stamp("backward", "end")
        stamp("communication", "begin")
        later(lambda: stamp("communication", "end"))

    for tensor in tree_leaves(output):
        if isinstance(tensor, torch.Tensor) and tensor.grad_fn is not None:
            tensor.register_hook(begin)

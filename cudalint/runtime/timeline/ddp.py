"""Marks the phases of every DDP step. DDP's own timers sample only one step in a hundred."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from itertools import count
from typing import Any

import torch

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
            tensors = [each for each in _tensors_in(output) if each.grad_fn is not None]
            if not tensors:
                cannot_see("the backward phase of a model whose output has no gradient in sight")
            _watch_backward(tensors, lambda phase, edge: stamp(model, step, phase, edge))
        return output

    ddp = torch.nn.parallel.DistributedDataParallel
    if not (
        wrap(ddp, "_pre_forward", before_forward) and wrap(ddp, "_post_forward", after_forward)
    ):
        cannot_see("DDP's phases, as this torch lacks the methods that mark them")


def _is_training() -> bool:
    """One rank may evaluate alone, which must not put its steps out of line."""
    return bool(torch.is_grad_enabled()) and not torch.compiler.is_compiling()


def _tensors_in(output: object) -> list[Any]:
    found: dict[int, Any] = {}
    queue = [output]
    for each in queue:
        if id(each) not in found:
            found[id(each)] = each
            queue += _parts(each)
    return [each for each in found.values() if isinstance(each, torch.Tensor)]


def _parts(holder: Any) -> list[object]:
    if isinstance(holder, torch.Tensor) or callable(holder):
        return []
    if isinstance(holder, (list, tuple, Mapping)):
        return list(holder.values() if isinstance(holder, Mapping) else holder)
    if is_dataclass(holder):
        return [getattr(holder, each.name, None) for each in fields(holder)]
    # Only its own tensors: an object may lead to the whole program.
    return [v for v in getattr(holder, "__dict__", {}).values() if isinstance(v, torch.Tensor)]


def _watch_backward(tensors: list[Any], stamp: Callable[[str, str], None]) -> None:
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

    for tensor in tensors:
        tensor.register_hook(begin)

"""Marks the phases of every step: by DDP, by FSDP, or else by the optimizer.

DDP's own timers sample only one step in a hundred.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from types import ModuleType
from typing import Any

import torch
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from cudalint.runtime.importing import after_import
from cudalint.runtime.monitor import hooks
from cudalint.runtime.patching import Method, after, before, never_compiled, wrap
from cudalint.runtime.session import Entry

_FSDP_1 = "torch.distributed.fsdp.fully_sharded_data_parallel"
_FSDP_2 = "torch.distributed.fsdp._fully_shard._fsdp_state"


class Steps:
    def __init__(self, mark: Callable[[Entry, Any], None], cannot_see: Callable[[str], None]):
        self._mark = mark
        self._cannot_see = cannot_see
        self._counts: Counter[str] = Counter()
        self._open: list[tuple[int, int]] = []
        """The outermost wrapper, while its forward pass runs, with its step."""
        self._optimizer = 0

    def install(self) -> None:
        ddp = torch.nn.parallel.DistributedDataParallel
        if not self._watch(ddp, "ddp"):
            self._cannot_see("DDP's phases, as this torch lacks the methods that mark them")
        after_import(
            _FSDP_2, lambda module: self._watch(getattr(module, "FSDPState", None), "fsdp")
        )
        after_import(_FSDP_1, self._watch_the_first_fsdp)
        wrap(torch.autograd, "backward", self._backward)
        register_optimizer_step_pre_hook(never_compiled(lambda it, *_: self._optimize(it, "begin")))
        register_optimizer_step_post_hook(never_compiled(lambda it, *_: self._optimize(it, "end")))

    def _watch(self, wrapper: Any, by: str) -> bool:
        def begin(model: Any, *_: Any, **__: Any) -> None:
            self._begin(model, by)

        def end(output: Any, model: Any, *_: Any, **__: Any) -> None:
            self._end(model, by, output)

        return before(wrapper, "_pre_forward", begin) and after(wrapper, "_post_forward", end)

    def _watch_the_first_fsdp(self, module: ModuleType) -> None:
        wrapper = module.FullyShardedDataParallel
        before(wrapper, "forward", lambda model, *_, **__: self._begin(model, "fsdp"))
        after(wrapper, "forward", lambda output, model, *_, **__: self._end(model, "fsdp", output))

    def _begin(self, model: object, by: str) -> None:
        if not _is_training():
            return
        if self._open and self._open[0][0] == id(model):
            self._open.clear()  # Its last forward pass raised.
        if not self._open:
            self._counts[by] += 1
            self._open.append((id(model), self._counts[by]))
            self._stamp(by, self._counts[by], "forward", "begin")

    def _end(self, model: object, by: str, output: Any) -> None:
        if self._open and self._open[0][0] == id(model) and _is_training():
            stamp = partial(self._stamp, by, self._open.pop()[1])
            stamp("forward", "end")
            tensors = [each for each in _tensors_in(output) if each.grad_fn is not None]
            if not tensors:
                self._cannot_see(
                    "the backward phase of a model whose output has no gradient in sight"
                )
            _watch_backward(tensors, stamp)

    @property
    def _is_unwrapped(self) -> bool:
        return self._counts.keys() <= {"optimizer"} and not torch.compiler.is_compiling()

    def _backward(self, original: Method, *arguments: Any, **keywords: Any) -> Any:
        if not self._is_unwrapped or _is_in_a_backward_pass():
            return original(*arguments, **keywords)
        stamp = partial(self._stamp, "optimizer", self._counts["optimizer"] + 1, "backward")
        stamp("begin")
        result = original(*arguments, **keywords)
        stamp("end")
        return result

    def _optimize(self, optimizer: object, edge: str) -> None:
        """Of several optimizers, the first gives the steps."""
        self._optimizer = self._optimizer or id(optimizer)
        if self._is_unwrapped and id(optimizer) == self._optimizer:
            self._stamp("optimizer", self._counts["optimizer"] + 1, "optimizer", edge)
            self._counts["optimizer"] += edge == "end"

    def _stamp(self, by: str, step: int, phase: str, edge: str) -> None:
        has_a_gpu = torch.cuda.is_initialized() and hooks.has_a_context()
        stream = torch.cuda.current_stream() if has_a_gpu else None
        self._mark({"mark": edge, "name": phase, "step": step, "by": by}, stream)


def _is_in_a_backward_pass() -> bool:
    return bool(getattr(torch._C, "_current_graph_task_id", lambda: -1)() != -1)


def _is_training() -> bool:
    """One rank may evaluate alone, which must not put its steps out of line."""
    is_real = not torch.compiler.is_compiling() and not _is_in_a_backward_pass()
    return bool(torch.is_grad_enabled()) and is_real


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

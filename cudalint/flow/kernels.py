"""Kernels that are launched with `kernel[grid](...)`, on the current device."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow import misdirection, tensors
from cudalint.flow.gpu_values import HOST, Kernel
from cudalint.flow.invocation import Invocation, action
from cudalint.flow.values import NONE, Function, Native, Unknown, Value
from cudalint.libraries import naming
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine


@action()
def make_kernel(m: Machine, call: Invocation) -> Value:
    function = call.get("function")
    if isinstance(function, Function):
        return Kernel(function.name, str(call.meaning.detail))
    return Native(lambda inner: make_kernel(m, replace(inner, meaning=call.meaning)) or NONE)


def launch(m: Machine, kernel: Kernel, call: Invocation) -> Value:
    found = [tensor for _, tensor in tensors.among(m, call.values) if tensor.device is not HOST]
    for _ in m.split(m.placement):
        if kernel.language == "triton":
            misdirection.notice_launch(m, call, found)
        tensors.launch(m, call.site, found[0].device if found else m.here.device)
    return Unknown()


def launch_unknown(m: Machine, callee: Unknown, call: Invocation) -> Value | None:
    """An imported kernel is known only by its name and the form of its launch."""
    node = call.site.node
    if isinstance(node, op.Call) and isinstance(node.callee, op.Subscript):
        source = callee.items.get("of")
        if (
            isinstance(source, Unknown)
            and source.dotted
            and naming.KERNEL_NAME.search(source.label)
        ):
            if source.label.islower() and not source.label.endswith(("kernels", "map", "cache")):
                return launch(m, Kernel(source.label, "triton"), call)
    return None

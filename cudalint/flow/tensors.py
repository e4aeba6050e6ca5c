"""Work on tensors: where it is queued, and when it makes the host wait."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow import devices, streams
from cudalint.flow.conditions import FALSE, Condition
from cudalint.flow.gpu_values import HOST, Device, Tensor, TensorKind
from cudalint.flow.paths import is_plain, merge
from cudalint.flow.timeline import Work
from cudalint.flow.values import (
    Choice,
    Const,
    Mapping,
    Sequence,
    Unknown,
    Value,
    any_of,
    key_of,
    known,
)

if TYPE_CHECKING:
    from cudalint.flow.invocation import Invocation
    from cudalint.flow.machine import Machine
    from cudalint.flow.observations import Site
    from cudalint.syntax import operations as op

_MOST_OPERANDS = 12


def among(m: Machine, values: list[Value], depth: int = 2) -> Iterator[tuple[Condition, Tensor]]:
    for each in values[:_MOST_OPERANDS]:
        if isinstance(each, Choice) and all(map(is_plain, any_of(each))):
            continue
        for when, option in m.options(each):
            value = known(option)
            if isinstance(value, Tensor):
                yield when, value
            elif depth and isinstance(value, (Sequence, Mapping)):
                inner = (
                    [i.value for i in value.items]
                    if isinstance(value, Sequence)
                    else [v for _, v in value.entries.values()]
                )
                yield from ((when & on, tensor) for on, tensor in among(m, inner, depth - 1))


def launch(m: Machine, site: Site, device: Device, *, is_presumed: bool = False) -> None:
    for _ in m.split(m.placement):
        here = m.here
        if here.capture:
            here.capture.captured.append(
                (m.path, partial(launch, m, device=device, is_presumed=is_presumed))
            )
        else:
            stream = streams.current(m, device=device)
            tick = m.timeline.enqueue(stream)
            m.timeline.work.append(Work(stream, device, tick, m.path, site, here, is_presumed))


def block(m: Machine, device: Device | None = None) -> None:
    """The host waits for the current stream of a device, or of a device that is not known."""
    for _ in m.split(m.placement):
        stream = streams.current(m, device=device or devices.unknown_device())
        # What is not known may be another library's array, on that library's stream.
        for each in {stream, *([] if device else m.here.streams[-1:])}:
            m.timeline.wait(m.timeline.end_of(each), m.path)


def compute(
    m: Machine, site: Site, operands: list[Value], kind: TensorKind, otherwise: Value | None = None
) -> Value | None:
    """Run a kernel where the first GPU tensor is. `None` if there is no tensor at all."""
    found = list(among(m, operands))
    if not found:
        return None
    on_gpu, results = FALSE, []
    for when, tensor in found:
        if tensor.device is not HOST and m.path & (here := when & ~on_gpu):
            on_gpu |= when
            is_presumed = otherwise is not None
            m.branch(here, partial(launch, m, site, tensor.device, is_presumed=is_presumed))
            results.append((here, Tensor(tensor.device, kind, site)))
    if m.path & ~on_gpu:
        is_all_known = not any(type(known(each)) in (Unknown, Choice) for each in operands)
        rest = otherwise or (Tensor(HOST, kind, site) if is_all_known else maybe_tensor(m))
        return merge([*results, (~on_gpu, rest)])
    return merge(results)


def maybe_tensor(m: Machine) -> Unknown:
    result = Unknown()
    result.timed_at = m.timeline.tick if m.timeline.records else None
    return result


def operate(
    m: Machine, node: op.Node, operands: list[Value], keeps_mask: bool = False
) -> Value | None:
    kinds = {tensor.kind for _, tensor in among(m, operands, 0)}
    if not kinds:
        return None
    kind: TensorKind = (
        "result"
        if kinds == {"result"}
        else "mask"
        if keeps_mask and kinds == {"mask"}
        else "tensor"
    )
    return compute(m, m.site(node), operands, kind, Unknown() if kind == "result" else None)


def compare(m: Machine, node: op.Node, left: Value, symbol: str, right: Value) -> Value | None:
    """`None` unless it gives a tensor. A value that may be one is read on the host at once."""
    if any(tensor.kind in ("tensor", "mask") for _, tensor in among(m, [left, right], 0)):
        mask = compute(m, m.site(node), [left, right], "mask")
        if isinstance(mask, Tensor):
            mask.key = m.symbols.key(symbol, key_of(left), key_of(right))
        return mask
    if not any(isinstance(each, Const) and isinstance(each.value, str) for each in (left, right)):
        read_on_host(m, left, node, is_certain=False)
        read_on_host(m, right, node, is_certain=False)
    return None


def index(m: Machine, tensor: Tensor, where: Value, node: op.Node) -> Value:
    kinds = {each.kind for _, each in among(m, [where])}
    if not kinds:
        return tensor.view(m.symbols.key("item", tensor.key, key_of(where)))
    result = compute(m, m.site(node), [tensor, where], tensor.view().kind) or Unknown()
    if "mask" in kinds:
        read_on_host(m, result, node)
    return result


def update_in_place(m: Machine, node: op.Node, target: Value, operands: list[Value]) -> bool:
    if not isinstance(target, Tensor) or target.kind == "result":
        return False
    compute(m, m.site(node), [target, *operands], "tensor")
    return True


def read_on_host(m: Machine, value: Value, node: op.Node, *, is_certain: bool = True) -> None:
    """The value is tested, converted or printed."""
    if not any(
        isinstance(each, Tensor) or getattr(each, "timed_at", None) for each in any_of(value)
    ):
        return
    for option in m.split(value):
        if isinstance(option, Tensor):
            if option.device is not HOST and option.kind != "module":
                block(m, option.device)
        elif isinstance(option, Unknown) and option.timed_at is not None:
            if m.timeline.records and m.timeline.records[-1].tick > option.timed_at:
                block(m)


def presume_work(m: Machine, call: Invocation, result: Unknown) -> Value:
    """Code out of sight that is handed GPU data is taken to compute on it."""
    computed = compute(m, call.site, call.values, "result", result) or result
    for option in m.possible(computed):
        if isinstance(option, Tensor):
            option.key, option.label = result.key, result.label
    return computed

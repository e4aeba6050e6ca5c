"""Work on tensors: where it is queued, and when it makes the host wait."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import graphs, streams
from cudalint.flow.gpu.races import buffers, inputs, memory, origins, outputs
from cudalint.flow.gpu.state.timeline import Work, WorkKind
from cudalint.flow.gpu.state.values import (
    HOST,
    SURE_KINDS,
    Device,
    Memory,
    Tensor,
    TensorKind,
    unknown_device,
)
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.paths import either, is_plain, merge
from cudalint.flow.state.values import (
    NONE,
    Choice,
    Const,
    Mapping,
    Range,
    Sequence,
    Unknown,
    Value,
    any_of,
    integer,
    is_none,
    key_of,
    known,
)
from cudalint.libraries import pytorch_tensors, registry
from cudalint.libraries.meaning import Library
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.races.memory import Operands
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.values import Moment
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.sites import Site

DATA: tuple[TensorKind, ...] = ("tensor", "mask", "array", "moved", "result")


def among(m: Machine, values: list[Value], depth: int = 2) -> list[tuple[Condition, Tensor]]:
    found = []
    for each in LIMITS.operands.first(values):
        if type(each) is Const or (type(each) is Unknown and each.role is None):
            continue
        if type(each) is Choice and all(map(is_plain, any_of(each))):
            continue
        for when, option in m.options(each):
            value = option.role or option
            if isinstance(value, Tensor):
                found.append((when, value))
            elif depth and isinstance(value, (Sequence, Mapping)):
                inner = (
                    [i.value for i in value.items]
                    if isinstance(value, Sequence)
                    else [v for _, v in value.entries.values()]
                )
                found += [(when & on, tensor) for on, tensor in among(m, inner, depth - 1)]
    return found


def on_a_gpu(m: Machine, values: list[Value], depth: int = 2) -> list[tuple[Condition, Tensor]]:
    return [each for each in among(m, values, depth) if each[1].device is not HOST]


def launch(
    m: Machine,
    site: Site,
    device: Device,
    kind: WorkKind,
    reads: Operands = (),
    writes: Operands = (),
    library: Library = registry.DEFAULT,
) -> None:
    for _ in m.split(m.placement):
        here = m.here
        if here.capture:
            again = partial(launch, m, device=device, kind=kind, reads=reads, writes=writes)
            here.capture.captured.append((m.path, again))
            on = streams.current(m, library, device)
            here.capture.work.append(Work(on, device, m.timeline.tick, m.path, site, here, kind))
            here.capture.captured_at = m.turn, len(m.timeline.host_calls)
            here.capture.inputs.update(t.memory for _, t in reads if t.memory.graph is None)
            continue
        if m.replays.graphs:
            buffers.notice_work(m, site, reads, writes)
        stream = streams.current(m, library, device)
        source = next((tensor.made for _, tensor in reads if tensor.device is not HOST), None)
        tick = m.timeline.enqueue(stream)
        m.timeline.work.append(Work(stream, device, tick, m.path, site, here, kind, source))
        m.timeline.heavy_work += m.timeline.work[-1:] * (kind == "heavy")
        if kind != "guess":
            memory.access(m, site, stream, reads, writes)


def block(m: Machine, device: Device | None = None, library: Library = registry.DEFAULT) -> None:
    """The host waits for the current stream of a device, or of a device that is not known."""
    for end in _current_ends(m, device, library):
        m.timeline.wait(end, m.path, is_implicit=True)


def may_block(m: Machine, device: Device | None = None) -> None:
    """Likewise, where it is in doubt. Even so, it is no wait for any other stream."""
    for end in _current_ends(m, device, registry.DEFAULT):
        m.timeline.doubt(m.path, end)


def _current_ends(m: Machine, device: Device | None, library: Library) -> Iterator[Moment]:
    for _ in m.split(m.placement):
        stream = streams.current(m, library, device or unknown_device())
        # What is not known may be another library's array, on that library's stream.
        for each in {stream, *([] if device else m.here.streams[-1:])}:
            yield m.timeline.possible_end_of(each)


def may_read(m: Machine, values: list[Value]) -> None:
    """Code out of sight may, which waits for the current stream. It may join what it is handed."""
    given = [each for _, each in among(m, values)]
    for _ in m.split(m.placement):
        stream = streams.current(m)
        is_plain = all(
            each.memory.library is stream.library
            and each.kind != "module"
            and (each.device is HOST or each.device.may_be(stream.device))
            and all(stream.may_be(access.stream) for access in each.memory.accesses)
            for each in given
        )
        m.timeline.doubt(m.path, m.timeline.possible_end_of(stream) if is_plain else None)


def compute(
    m: Machine,
    site: Site,
    operands: list[Value],
    work: WorkKind,
    kind: TensorKind = "tensor",
    *,
    otherwise: Value | None = None,
    target: Tensor | None = None,
) -> Value | None:
    """Run a kernel where the first GPU tensor is. `None` if there is no tensor at all.

    `otherwise` is the result where none is on a GPU, and `target` is written in place.
    """
    found = among(m, operands)
    if not found or any(not tensor.device.type for _, tensor in found):
        m.timeline.note_unknown_work()
    if not found and work != "heavy" and not target:
        return None
    if work != "guess":
        memory.access_on_host(m, site, found, [(TRUE, target)] if target else [])
    for _, tensor in found if work == "guess" or m.here.capture else ():
        tensor.escape()
    if target and target.device is HOST:
        for operand in operands:
            origins.notice_on_the_host(m, operand)  # Likewise, it is on the host.
        return target
    on_gpu, results = FALSE, []
    is_settled = not all(e.device is HOST and e.memory.is_a_parameter for _, e in found)
    for when, tensor in _by_place(found) if is_settled else _presumed(m, operands, work, kind):
        if tensor.device is not HOST and m.path & (here := when & ~on_gpu):
            on_gpu |= when
            result = target or Tensor(tensor.device, kind, site)
            library = result.memory.library = tensor.memory.library
            reads = [each for each in found if each[1].device is not HOST]
            origins.inherit(result, [each for _, each in reads])
            run = partial(launch, m, site, tensor.device, work, reads, [(TRUE, result)], library)
            if not target:
                memory.allocate(m, result)
            m.branch(here, run)
            results.append((here, result))
    if not found and not results:
        return None
    if m.path & ~on_gpu:
        is_all_known = not any(type(known(each)) in (Unknown, Choice) for each in operands)
        rest = otherwise or (Tensor(HOST, kind, site) if is_all_known else maybe_tensor(m))
        return merge([*results, (~on_gpu, rest)])
    return merge(results)


def _by_place(operands: Operands) -> Operands:
    """Neighbours in one place give one result, so that a variable's options do not multiply."""
    merged: list[tuple[Condition, Tensor]] = []
    for when, tensor in operands:
        if merged and merged[-1][1].is_beside(tensor):
            merged[-1] = merged[-1][0] | when, merged[-1][1]
        else:
            merged.append((when, tensor))
    return merged


def _presumed(m: Machine, operands: list[Value], work: WorkKind, kind: TensorKind) -> Operands:
    """Nobody opens a stream, or waits for a GPU, to multiply matrices on the host."""
    stream = streams.side_stream(m) if work == "heavy" else None
    if stream and any(type(each) is Unknown for each in operands):
        return [(TRUE, Tensor(stream.device))]
    is_timed = (work, kind) == ("heavy", "tensor") and m.clocks.readings and m.sight.assumes_gpu
    if is_timed and any(getattr(each, "origin", "") == "caller" for each in operands):
        if piece_of(m.clocks.readings[-1].site.node).shows("wait_for_device"):
            return [(TRUE, Tensor(Device(Unknown(), "", is_named=False)))]
    return ()


def maybe_tensor(m: Machine) -> Unknown:
    result = Unknown()
    result.timed_at = m.timeline.tick if m.timeline.records else None
    return result


def operate(
    m: Machine,
    node: op.Node,
    operands: list[Value],
    *,
    keeps_mask: bool = False,
    work: WorkKind = "light",
) -> Value | None:
    found = among(m, operands, 0)
    if not found and work != "heavy":
        return None
    kinds = {tensor.kind for _, tensor in found}
    if kinds == {"guess"} and work != "heavy":
        return compute(m, m.site(node), operands, "guess", "guess", otherwise=Unknown())
    if kinds and kinds <= {"result", "guess", "array"}:
        return compute(m, m.site(node), operands, work, "result", otherwise=Unknown())
    kind: TensorKind = "mask" if keeps_mask and kinds == {"mask"} else "tensor"
    return compute(m, m.site(node), operands, work, kind)


def compare(m: Machine, node: op.Node, left: Value, symbol: str, right: Value) -> Value | None:
    """`None` unless it gives a tensor. A value that may be one is read on the host at once."""
    if is_none(left) or is_none(right):
        return None
    is_a_threshold = symbol[0] in "<>" and isinstance(getattr(right, "value", None), (int, float))
    is_a_mask = is_a_threshold or isinstance(node.parent, op.Attribute)  # A `bool` has no `sum`.
    kinds = ("tensor", "mask", *("result", "moved") * is_a_mask)
    if any(tensor.kind in kinds for _, tensor in among(m, [left, right], 0)):
        mask = compute(m, m.site(node), [left, right], "light", "mask")
        if isinstance(mask, Tensor):
            mask.key = m.symbols.key(symbol, key_of(left), key_of(right))
        return mask
    if not any(type(each) is Const and isinstance(each.value, str) for each in (left, right)):
        read_on_host(m, left, node, if_any=("array",))
        read_on_host(m, right, node, if_any=("array",))
    return None


def attribute(m: Machine, tensor: Tensor, name: str) -> Tensor:
    member = tensor.view(m.symbols.key("part", tensor.key, name))
    if name not in pytorch_tensors.VIEWS:
        member.region = (*tensor.region, name)
    if name in pytorch_tensors.COMPANIONS:
        member.memory = Memory(tensor.memory.library)
    if name == pytorch_tensors.GRADIENT and member.kind == "module":
        member.kind = "tensor"
    return member


def part(m: Machine, tensor: Tensor, where: Value) -> Tensor:
    region = memory.region_of(where)
    view = tensor.view(m.symbols.key("item", tensor.key, key_of(where)), region)
    is_a_column = (
        isinstance(where, Sequence) and isinstance(where.items[0].value, Range) if region else False
    )
    view.is_strided |= is_a_column and any(region[1:])
    return view


def index(m: Machine, tensor: Tensor, where: Value, node: op.Node) -> Value:
    indices = [each for _, each in among(m, [where])]
    kinds, parts = {each.kind for each in indices}, getattr(where, "items", ())
    is_listed = isinstance(where, Sequence) and any(type(e.value) is Sequence for e in parts)
    if tensor.device is not HOST and (is_listed or any(each.device is HOST for each in indices)):
        block(m, tensor.device)  # The index is uploaded first.
    if not kinds:
        view = part(m, tensor, where)
        if tensor.kind != "array" or integer(where) is None:
            return view
        read_on_host(m, view, node)
        return Unknown()
    work: WorkKind = "guess" if tensor.kind == "guess" else "medium"
    result = compute(m, m.site(node), [tensor, where], work, tensor.view().kind) or Unknown()
    if "mask" in kinds:
        read_on_host(m, result, node, is_explicit=True)
    elif tensor.device is not HOST and not kinds.isdisjoint(("moved", "result")):
        may_block(m, tensor.device)  # It may be a mask.
    return result


def update_in_place(
    m: Machine, node: op.Node, target: Value, operands: list[Value], work: WorkKind = "light"
) -> bool:
    if not isinstance(target, Tensor) or target.is_opaque:
        return False
    compute(m, m.site(node), [target, *operands], work, target=target)
    return True


def read_on_host(
    m: Machine,
    value: Value,
    node: op.Node,
    *,
    if_any: tuple[TensorKind, ...] = DATA,
    is_explicit: bool = False,
) -> None:
    """The value is tested, converted or printed. It is read for certain if of these kinds."""
    for each in map(known, any_of(value)):
        if isinstance(each, Unknown) and (each.timed_at or each.may_be_data or each.is_data):
            break
    else:
        return
    for option in map(known, m.split(value)):
        if isinstance(option, Tensor):
            if (option.kind in SURE_KINDS and if_any) or (is_explicit and option.kind != "guess"):
                if option.device is not HOST:
                    graphs.notice_wait(m, m.site(node))
            is_a_download = bool(if_any) and option.kind == "moved" and option.device is HOST
            is_data = option.kind in if_any and (is_explicit or not _is_a_field(option))
            _read(m, option, m.site(node), is_certain=is_data or is_a_download)
        elif isinstance(option, Unknown) and option.may_be_data:
            inputs.notice_host_read(m, option, node)
            block(m)
        elif isinstance(option, Unknown) and option.timed_at is not None:
            if m.timeline.records and m.timeline.records[-1].tick > option.timed_at:
                block(m)


def _is_a_field(part: Tensor) -> bool:
    """Of what code out of sight has given, which may be a mere number."""
    return part.is_opaque and any(type(each) is str for each in part.region[-1:])


def notice_conversion(m: Machine, value: Value, call: op.Call) -> None:
    """Where even the device is a guess, an unknown that needs `float()` may well be a loss."""
    work = m.timeline.work
    if work and not work[-1].device.type and getattr(call.callee, "name", "") == "float":
        if any(type(each) is Unknown and not each.is_count for each in m.possible(value)):
            may_block(m)


def _read(m: Machine, tensor: Tensor, site: Site, *, is_certain: bool) -> None:
    if is_certain and m.replays.graphs:
        buffers.notice_host_read(m, site, tensor)
    if tensor.device is HOST:
        memory.access_on_host(m, site, [(TRUE, tensor)] * is_certain, [])
    elif tensor.kind != "module" and not tensor.memory.is_raw:
        library = tensor.memory.library
        for _ in m.split(m.placement) if is_certain else ():
            if not m.here.capture:
                stream = streams.current(m, library, tensor.device)
                memory.access(m, site, stream, [(TRUE, tensor)], [])
        block(m, tensor.device, library)


def presume_work(
    m: Machine, call: Invocation, result: Unknown, work: WorkKind, *, touches: bool
) -> Value:
    """Code out of sight that is handed GPU data may compute on it, or may read it on the host."""
    computes = work != "guess"
    kind: TensorKind = "result" if computes else "guess"
    queued = len(m.timeline.work)
    # Without `touches` nothing says that it uses the very data, so it gets tensors of its own.
    operands: list[Value] = call.values
    written: Operands = ()
    if not touches:
        operands = [either(when, Tensor(each.device), NONE) for when, each in among(m, operands)]
    elif computes:
        operands, written = outputs.of_a_kernel(m, call)
    computed = compute(m, call.site, operands, work, kind, otherwise=result) or result
    outputs.write(m, call.site, written)
    if not computes and len(m.timeline.work) > queued:
        may_read(m, call.values)
    for option in m.possible(computed):
        if isinstance(option, Tensor):
            option.key, option.label = result.key, result.label
            option.may_wait = result.may_wait
            is_fresh = computes and not streams.side_stream(m)
            option.memory = option.memory if touches or is_fresh else Memory()
    return computed

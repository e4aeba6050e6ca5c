"""What Python's operators and tests mean for tensors, devices, streams and times."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import device_tests
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import processes
from cudalint.flow.gpu.races import inputs, overwrites
from cudalint.flow.gpu.state.times import Duration, Time
from cudalint.flow.gpu.state.values import FIRST, Device, Event, Stream, Tensor
from cudalint.flow.gpu.timing import clocks, scaling, units
from cudalint.flow.language import containers, sequences
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import (
    NONE,
    Const,
    Context,
    Unknown,
    Value,
    integer,
    is_none,
    key_of,
    new_key,
    text,
)
from cudalint.libraries import naming, python, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_ORDERING = {naming.STREAM, naming.EVENT}


def operate(m: Machine, symbol: str, operands: list[Value], node: op.Node) -> Value | None:
    if symbol == "reduce":
        return scaling.summed_up(operands, may_add=True) or tensors.operate(m, node, operands)
    first, last = operands[0], operands[-1]
    if symbol == "int":
        return processes.as_a_number(m, first)
    if symbol == "next":
        m.timeline.note_host_call(node, m.path)
        return _next(m, first)
    if symbol == "update":
        overwrites.notice_update(m, first, node)
        return first if tensors.update_in_place(m, node, first, [last]) else None
    if symbol in _COMPARISONS:
        return _compare(m, first, symbol, last, node)
    if len(operands) == 2:
        return _binary(m, first, symbol, last, node)
    if symbol == "-" and isinstance(first, clocks.Instant):
        return clocks.Instant(first.reading, first.scale, is_negated=True)
    handle_sign(m, first)
    inputs.notice_operands(m, operands, node)
    inputs.notice_arithmetic(m, symbol, operands)
    return tensors.operate(m, node, operands, keeps_mask=True)


def _next(m: Machine, items: Value) -> Value | None:
    if type(items) is Unknown and items.label in pytorch_tensors.PARAMETERS:
        return sequences.element(m, items, Unknown())
    return items.view(part=(new_key(),)) if isinstance(items, Tensor) else None


def join(parts: list[Value]) -> Value | None:
    """A number that the code does not spell out keeps its identity in a device's name."""
    *start, last = parts or [NONE]
    prefix = "".join(str(part.value) if type(part) is Const else "?" for part in start)
    is_index = isinstance(last, Unknown) or getattr(last, "is_counted", False)
    is_index = is_index or last is FIRST.index
    if is_index and prefix[-1:] == ":" and prefix[:-1] in pytorch_tensors.GPU_TYPES:
        return Device(last, prefix[:-1], is_text=True)
    return None if prefix else device_tests.as_text(last)


def equal(m: Machine, left: Value, right: Value) -> Condition | None:
    if (is_that_rank := processes.is_spelled(m, left, right)) is not None:
        return is_that_rank
    if isinstance(left, Device) or type(left) is Unknown:
        return device_tests.equal(m, left, right)
    if isinstance(left, Stream) and isinstance(right, Stream) and not left.may_be(right):
        return FALSE
    is_something = isinstance(left, Time) or (isinstance(left, Tensor) and not left.is_opaque)
    return FALSE if is_something and is_none(right) else None


def contains(part: Value, whole: Value) -> Condition | None:
    if isinstance(whole, Device) and whole.type and (name := text(part)) is not None:
        return TRUE if name.rstrip(":") == whole.type else FALSE
    return None


def is_instance(m: Machine, value: Value, classes: Value) -> Condition | None:
    names = {getattr(each, "label", "") for each in containers.contents(m, classes)}
    if isinstance(value, Tensor) and value.memory.library.package != pytorch_tensors.PACKAGE:
        return _is_its_librarys_array(m, value, classes)
    if isinstance(value, Tensor) and value.kind == "tensor":
        wanted = pytorch_tensors.TENSOR
    elif isinstance(value, (Stream, Event)) and names <= {*_ORDERING, python.NO_CONTEXT}:
        wanted = naming.STREAM if isinstance(value, Stream) else naming.EVENT
    elif isinstance(value, Device) and not value.is_text:
        wanted = pytorch_tensors.DEVICE
    elif type(value) is Unknown and _is_a_captured_model(m, classes):
        return TRUE
    else:
        return FALSE if isinstance(value, Context) and names <= _ORDERING else None
    return TRUE if wanted in names else FALSE


def _is_a_captured_model(m: Machine, classes: Value) -> bool:
    """Code that runs either a module or another runtime's engine captures only the module."""
    is_captured = all(getattr(each, "capture", None) for each in m.possible(m.placement))
    named = (getattr(each, "dotted", "") for each in containers.contents(m, classes))
    return is_captured and pytorch_tensors.MODULE in named


def _is_its_librarys_array(m: Machine, array: Tensor, classes: Value) -> Condition | None:
    named = (getattr(each, "dotted", "") for each in containers.contents(m, classes))
    is_own = any(each.startswith(f"{array.memory.library.package}.") for each in named)
    return TRUE if is_own else None


def handle_sign(m: Machine, value: Value) -> None:
    for option in m.possible(value):
        for read in option.reads if isinstance(option, Duration) else ():
            read.sign_is_handled = True


def _compare(m: Machine, left: Value, symbol: str, right: Value, node: op.Node) -> Value | None:
    if m.clocks.intervals:
        clocks.notice_comparison(m, left, right)
        units.notice_meeting(m, [left, right], node)
    if integer(left) == 0 or integer(right) == 0:
        handle_sign(m, left)
        handle_sign(m, right)
    if not (is_none(left) or is_none(right)):
        inputs.notice_operands(m, [left, right], node)
    return tensors.compare(m, node, left, symbol, right)


def _binary(m: Machine, left: Value, symbol: str, right: Value, node: op.Node) -> Value | None:
    if symbol == "/" and (rate := scaling.rate_of(left, right, node)):
        return rate
    if isinstance(left, Duration) or isinstance(right, Duration):
        is_a_ratio = symbol == "/" and not isinstance(node.parent, op.Binary)  # It may be scaled.
        units.notice_meeting(m, [left, right] * (symbol in ("+", "-") or is_a_ratio), node)
        _handle_signs(m, left, symbol, right)
        return scaling.calculated(m, left, symbol, right, node)
    inputs.notice_operands(m, [left, right], node)
    for operand in (left, right) if symbol == "MatrixMultiply" else ():
        inputs.notice_use(m, operand, node)
    if inputs.are_followed(m) and type(left) is Unknown and left.role is None:
        inputs.notice_result(m, m.symbols.key(symbol, key_of(left), key_of(right)), node, left)
    inputs.notice_arithmetic(m, symbol, [left, right])
    return clocks.arithmetic(m, left, symbol, right, node) or tensors.operate(
        m,
        node,
        [left, right],
        keeps_mask=symbol.startswith("Bit"),
        work="heavy" if symbol == "MatrixMultiply" else "light",
    )


def _handle_signs(m: Machine, left: Value, symbol: str, right: Value) -> None:
    factors = [each.value for each in (left, right) if type(each) is Const]
    if any(isinstance(factor, (int, float)) and factor < 0 for factor in factors):
        handle_sign(m, left)
        handle_sign(m, right)
    elif symbol == "-":
        handle_sign(m, right)

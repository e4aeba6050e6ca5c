"""Which calls into the project are followed, and what one that is not followed may have done."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices, graphs, unresolved
from cudalint.flow.gpu.state.values import Device, Event, Graph, Stream, Tensor
from cudalint.flow.language import definitions, objects
from cudalint.flow.state import reach
from cudalint.flow.state.values import (
    Context,
    Function,
    Generator,
    Instance,
    Unknown,
    Value,
    key_of,
    text,
)
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation

_TRACKED = (Event, Stream, Device, Graph, Tensor, Function, Context, Generator)


def is_worth_following(m: Machine, function: Function, invocation: Invocation) -> bool:
    piece, references = function.piece, function.scope.module.references
    assert piece is not None
    if m.is_spent or (m.is_hurried and not references.reaches(piece, m.sites)):
        m.budget.hit()
        return False
    return (
        references.size(piece) <= 200
        or piece.name == "__init__"
        or references.reaches(piece, m.sites)
        or definitions.uses_gpu(function.scope.module, piece)
        or _is_tracked(invocation.values)
    )


def _is_tracked(values: list[Value]) -> bool:
    return any(
        isinstance(value, _TRACKED)
        or (text(value) or "").startswith(pytorch_tensors.DEFAULT_TYPE)
        or (isinstance(value, Unknown) and value.origin in ("rank", "option"))
        for value in reach.within(values, plain=True)
    )


def apply(m: Machine, function: Function, invocation: Invocation) -> Value:
    """Whatever its words allow that would hide a finding is taken to happen."""
    piece, references = function.piece, function.scope.module.references
    if piece is None or references.reaches(piece, naming.WAITING_CODE):
        m.timeline.wait(None, m.path)
    elif references.reaches(piece, naming.JOINING_CODE):
        m.timeline.doubt(m.path)
    if piece and references.reaches(piece, naming.DEVICE_SETTING_CODE):
        devices.lose(m)
    if piece is None or references.reaches(piece, naming.CAPTURE_ENDING_CODE):
        graphs.end_any_capture(m)
    if piece is None or references.reaches(piece, naming.RECORDING_CODE):
        m.trail.has_gaps = True
    receiver = invocation.positional[0] if invocation.positional else None
    if piece and isinstance(receiver, Instance):
        objects.forget_assigned(receiver, function.scope, piece)
    is_imported = function.scope.module.is_imported
    if is_imported:
        # What it calls in a third file has not been read.
        unresolved.by_its_name(m, Unknown(function.name), invocation)
    result = Unknown(
        function.name, m.symbols.key("call", function, *map(key_of, invocation.values))
    )
    return unresolved.unseen_effects(m, invocation, result, is_read=not is_imported)

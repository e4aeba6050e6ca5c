"""The methods of lists, dicts, strings and context managers."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cudalint.flow.language import containers, objects, operators, sequences, special
from cudalint.flow.language.invocation import Invocation, perform
from cudalint.flow.state.values import (
    Const,
    Context,
    Generator,
    Mapping,
    Sequence,
    Unknown,
    Value,
    known,
    text,
)
from cudalint.libraries import pytorch_tensors, registry
from cudalint.libraries.meaning import means

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


def call(m: Interpreter, method: Unknown, invocation: Invocation) -> Value | None:
    """`None` if its owner is none of those."""
    assert method.owner is not None
    owner, receiver, name = method.owner, known(method.owner), method.label
    if isinstance(receiver, (Sequence, Mapping)) and name in pytorch_tensors.OF_EACH_LAYER:
        for layer in containers.contents(m, receiver):
            each = objects.attribute(m, layer, name, invocation.site.node)
            m.call(each, replace(invocation, is_discarded=True))
        return owner
    if isinstance(receiver, Sequence):
        return containers.sequence_method(m, receiver, name, invocation)
    if isinstance(receiver, Mapping):
        return containers.mapping_method(m, receiver, name, invocation)
    if isinstance(receiver, Context) and name in ("__enter__", "__exit__"):
        meaning = means("enter_by_hand", "context", name)
        return perform(m, registry.DEFAULT, meaning, invocation.on(owner, name))
    if isinstance(receiver, Const):
        return of_text(m, receiver, text(receiver), name, invocation)
    return None


def of_text(
    m: Interpreter, receiver: Value, start: str | None, name: str, call: Invocation
) -> Value:
    """`start` is as much of the receiver's text as is known."""
    for value in call.values if name in ("format", "format_map") else ():
        special.show(m, value, call.site.node)
    if name == "join" and call.values and isinstance(call.values[0], Generator):
        sequences.of(m, call.values[0])
    if name == "format":
        m.gpu.notice_formatted(receiver, call)
        if start is not None and len(call.values) == 1:
            return operators.fill_in(m, start, call.values[0]) or Unknown()
    if name == "startswith" and call.values and (prefix := text(call.values[0])) is not None:
        if start is not None:
            return Const(start.startswith(prefix))
    if name in ("lower", "strip") and (start is None or start == start.lower().strip()):
        return receiver
    return operators.derived(m, name, [receiver, *call.values])

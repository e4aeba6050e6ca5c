"""Python's functions that look into objects and make classes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import containers, objects, predicates, scopes
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.gpu_values import Device, Event, Stream, Tensor
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    NONE,
    YES,
    Class,
    Const,
    Context,
    Instance,
    Sequence,
    Super,
    Unknown,
    Value,
    key_of,
    text,
)
from cudalint.libraries import naming, python, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.machine import Machine

_ORDERING = {naming.STREAM, naming.EVENT}


@action()
def get_attribute(m: Machine, call: Invocation) -> Value:
    name, owner = text(call["name"]), call["owner"]
    if name is not None:
        return objects.attribute(m, owner, name, call.site.node)
    if isinstance(owner, Instance):
        m.skipped_records = True
    return objects.part_of(m, owner, "", key_of(call["name"]))


@action()
def set_attribute(m: Machine, call: Invocation) -> None:
    if (name := text(call["name"])) is not None:
        objects.set_attribute(m, call["owner"], name, call["value"])


@action()
def has_attribute(m: Machine, call: Invocation) -> Value:
    owner, name = call["owner"], text(call["name"])
    is_true = m.symbols.fact("hasattr", key_of(owner), key_of(call["name"]))
    if name in pytorch_tensors.GPU_ATTRIBUTES:
        m.assume(is_true)
    if isinstance(owner, Instance) and name in owner.attributes:
        return YES
    return boolean(is_true)


@action()
def super_(m: Machine, call: Invocation) -> Value:
    function = m.frame.function
    return Super(m.frame.receiver, function.owner) if function and function.owner else Unknown()


@action()
def make_record(m: Machine, call: Invocation) -> Value:
    made = Instance(Class("", scopes.Scope("class", m.module), [], fields=[]))
    made.attributes = dict(call.keywords)
    return call.keywords.get("default") or made


@action()
def named_tuple(m: Machine, call: Invocation) -> Value:
    names = " ".join(text(part) or "" for part in containers.contents(m, call["fields"]))
    fields = names.replace(",", " ").split()
    return Class("", scopes.Scope("class", m.module), [], is_record=True, fields=fields)


@action()
def is_instance(m: Machine, call: Invocation) -> Value:
    value, classes = call["value"], containers.contents(m, call["classes"])
    names = {getattr(each, "label", "") or getattr(each, "name", "") for each in classes}
    if isinstance(value, Const):
        return Const(
            type(value.value).__name__ in names
            or (value.value is not None and "int" in names and isinstance(value.value, int))
        )
    if isinstance(value, Tensor) and value.kind == "tensor":
        return Const(pytorch_tensors.TENSOR in names)
    if isinstance(value, Sequence) and names.isdisjoint(python.SEQUENCE_CLASSES):
        return Const(False)
    if isinstance(value, (Stream, Event)) and names <= {*_ORDERING, python.NO_CONTEXT}:
        return Const((naming.STREAM if isinstance(value, Stream) else naming.EVENT) in names)
    if isinstance(value, Context) and names <= _ORDERING:
        return Const(False)
    if isinstance(value, Device) and not value.is_text:
        return Const(pytorch_tensors.DEVICE in names)
    is_one = m.symbols.fact("isinstance", key_of(value), frozenset(names))
    return boolean(is_one & ~predicates.compare(m, value, "is", NONE))

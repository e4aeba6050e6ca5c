"""The parameters and buffers of a model, all of which a call of that model reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.flow.gpu import streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import memory, origins
from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import objects
from cudalint.flow.state.values import Unknown, Value, known
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation
    from cudalint.syntax import operations as op

_LISTINGS = table.WEIGHTS | table.SUBMODULES
_OWN = {f"{each}()" for each in _LISTINGS} | table.WEIGHTS_OF_A_LAYER
"""The attributes through which an unknown model is seen to hold them."""
_INNER = _OWN | table.VIEWS


def is_listed_by(m: Machine, method: str) -> bool:
    """Only a search for races needs a model's buffers and layers to be the same each time."""
    return method in table.PARAMETERS or (method in _LISTINGS and m.gpu.may_overlap())


def listing(m: Machine, model: Unknown, method: str) -> Value:
    """Of a model out of sight: the same each time that it is asked for."""
    name = f"{method}()"
    made = objects.part_of(m, model, method, name)
    made.owner = model
    return model.attributes.setdefault(name, made)


def notice_change(m: Machine, target: Value, node: op.Node) -> None:
    """One that a side stream writes is a tensor from now on, so that the write is kept."""
    labels = {each.label for each in origins.wholes(target)}
    is_a_weight = not labels.isdisjoint(table.WEIGHTS | table.WEIGHTS_OF_A_LAYER)
    if is_a_weight and table.GRADIENT not in labels and streams.side_stream(m):
        handed.as_tensor(m, target, node)


def notice_call(m: Machine, callee: Unknown, call: Invocation) -> None:
    """Unless a hook may wait for each, just before its layer runs."""
    model = callee.owner if callee.label == table.FORWARD else callee
    held = list(_held_by(model)) if isinstance(model, Unknown) else []
    found = [each for part in held for each in tensors.on_a_gpu(m, [part], 0)]
    if found and not m.here.capture and not _may_be_hooked(m):
        for _ in m.split(m.placement):
            memory.access(m, call.site, streams.current(m), found, [])


def _held_by(model: Unknown) -> Iterator[Value]:
    if isinstance(module := known(model), Tensor) and module.kind == "module":
        yield from filter(None, [module.memory.weights])
    for name in sorted(_OWN.intersection(model.attributes)) if type(model) is Unknown else ():
        yield from _parts(model.attributes[name])


def _parts(whole: Value) -> Iterator[Value]:
    """It and its items and views, or what has been put in their place."""
    yield whole
    if type(whole) is Unknown:
        items = (item for key, item in whole.items.items() if key != "of")
        named = (part for name, part in whole.attributes.items() if name in _INNER)
        for part in (*items, *named):
            is_its_own = type(part) is Unknown and whole in (part.owner, part.items.get("of"))
            yield from _parts(part) if is_its_own else [part]


def _may_be_hooked(m: Machine) -> bool:
    code = m.frame.scope.module.index.runnable()
    is_named = any(not table.HOOKS.isdisjoint(each.attributes.split()) for each in code)
    return is_named or m.callbacks.may_run_unseen

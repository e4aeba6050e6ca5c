"""The methods by which a module of the project goes through its layers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.gpu.state.values import Tensor
from cudalint.flow.language import containers, objects, sequences
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state.values import NONE, Instance, Mapping, Sequence, Unknown, Value, text
from cudalint.libraries import pytorch_tensors as table

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def call(m: Machine, method: Unknown, given: Invocation) -> Value | None:
    """`None` unless it has layers in sight. A constructor only goes through them for weights."""
    module, name = method.owner or NONE, method.label
    if name == table.ADDS_A_LAYER and isinstance(module, Instance) and len(given.positional) == 2:
        label, layer = given.positional
        objects.set_attribute(m, module, text(label) or f"{len(module.attributes)}", layer)
        return NONE
    if name not in table.THROUGH_LAYERS or getattr(m.frame.function, "name", "") == "__init__":
        return None
    own = [each for each in _all_within(m, module) if isinstance(each, Instance)]
    if own in ([], [module]):
        return None
    if name == table.APPLY:
        for layer in own if given.values else ():
            m.call(given.values[0], Invocation(given.site, [layer]))
        return module
    layers: list[Value] = _children(m, module) if name in table.CHILDREN else [*own]
    if name in table.GIVE_NAMES:
        layers = [sequences.make(m, [Unknown(), each]) for each in layers]
    return sequences.make(m, layers, is_sampled=True)


def _all_within(m: Machine, module: Value) -> list[Value]:
    found = [module] * _is_a_layer(module)
    for each in found:
        found += [child for child in _children(m, each) if child not in found]
    return found


def _children(m: Machine, module: Value) -> list[Value]:
    held = containers.contents(m, module) if isinstance(module, (Sequence, Mapping)) else []
    held += module.attributes.values() if isinstance(module, Instance) else ()
    return list(filter(_is_a_layer, map(m.narrow, held)))


def _is_a_layer(value: Value) -> bool:
    if isinstance(value, Instance):
        return objects.derives_from(value.of, table.LAYERS)
    is_a_librarys = isinstance(value, Tensor) and value.kind == "module"
    return is_a_librarys or isinstance(value, (Sequence, Mapping))

"""What a callable that is out of sight is taken for, by its name and by how it is called."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from cudalint.flow.gpu import devices, streams
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.races import host_reads, outputs
from cudalint.flow.gpu.unseen import handed
from cudalint.flow.language import predicates
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import (
    NONE,
    Class,
    Instance,
    Unknown,
    Value,
    is_none,
    known,
)
from cudalint.index.units import Unit
from cudalint.libraries import frameworks, naming, python, pytorch_tensors
from cudalint.libraries.tables import jax
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.language.invocation import Invocation


class Guess(NamedTuple):
    name: str
    stores: list[Unit]
    """Where the class of its owner sets the attribute that is called."""
    may_wait: bool
    is_a_value: bool
    """Whether it is called by no name of its own, as a model or a kernel is."""
    is_named_so: bool
    is_a_kernel: bool
    is_a_model: bool
    computes: bool
    """If it is handed GPU data."""


def guess(m: Machine, callee: Unknown, invocation: Invocation) -> Guess:
    values, spelled = invocation.values, getattr(invocation.site.node, "callee", None)
    name, stores = _name_and_stores(m, callee, spelled)
    is_a_pipeline = bool(naming.PIPELINE.search(f"{_owner_name(callee)}.{name}"))
    is_a_pipeline = is_a_pipeline or callee.dotted.startswith(frameworks.MAKE_MODELS_THAT_WAIT)
    may_wait = callee.may_wait or is_a_pipeline or _may_build_what_waits(m, spelled)
    is_a_value = not name or bool(stores) or name == pytorch_tensors.FORWARD
    is_a_value = is_a_value or isinstance(callee, Instance) or _is_picked_or_built(callee)
    is_a_value = is_a_value and not moves_data(values) and not host_reads.may_only_keep(m, values)
    is_a_value = is_a_value and not _is_optional(m, callee)
    is_named_so = naming.says_it_computes(name) or _is_a_method_of_a_model(callee)
    is_named_so = is_named_so or _is_a_layer(m, callee, invocation)
    is_named_so = is_named_so or _is_a_model_of_jax(m, name, values)
    is_a_kernel = _is_a_kernel(m, callee, invocation)
    computes = is_a_value or is_named_so or is_a_kernel or _is_benchmarked(m, callee, invocation)
    firsts = (known(each) for first in values[:1] for each in m.possible(first))
    is_a_routine = any(getattr(each, "kind", "") == "module" for each in firsts)
    computes = computes and not is_a_routine  # It is handed the model, and may do anything with it.
    is_a_model = is_a_value and not is_a_routine and handed.is_a_model(m, callee, spelled)
    return Guess(name, stores, may_wait, is_a_value, is_named_so, is_a_kernel, is_a_model, computes)


def _name_and_stores(
    m: Machine, callee: Unknown, spelled: op.Node | None
) -> tuple[str, list[Unit]]:
    stores = _stores_of(m, callee.owner, callee.label)
    if not (callee.is_lost and isinstance(spelled, op.Attribute)):
        # A parameter that defaults to a library's function is handed something like it.
        return callee.label or getattr(callee.default, "dotted", "").rpartition(".")[2], stores
    if isinstance(spelled.owner, op.Name):
        stores = _stores_of(m, m.evaluate(spelled.owner), spelled.name)
    return spelled.name, stores


def _may_build_what_waits(m: Machine, callee: op.Node | None) -> bool:
    """It is a method of another package's registry, which the project's classes are put in."""
    owner = callee.owner if m.is_careful and isinstance(callee, op.Attribute) else None
    if not isinstance(owner, op.Name):
        return False
    uses, piece = m.sight.uses, piece_of(owner)
    tables = (e for e in uses.named(piece) if e.kind == "statement" and owner.name in e.binds)
    registered = (e for table in tables for e in m.sight.project.callers.registered(table))
    return any(each.kind == "class" and uses.may_wait(each) for each in registered)


def _is_optional(m: Machine, callee: Unknown) -> bool:
    """It is only called if it is given, as a filter or a callback is."""
    if callee.default is None or not is_none(callee.default):
        return False
    return not m.path.meets(predicates.compare(m, callee, "is", NONE))


def _is_picked_or_built(callee: Unknown) -> bool:
    """From a table or by a factory, whose key or name is all that its label says."""
    is_no_function = callee.is_a_result or "of" in callee.items
    return is_no_function and not naming.HELPS_A_MODEL.search(callee.label)


def _is_a_method_of_a_model(callee: Unknown) -> bool:
    """As in `self.vae.decode(latents)`."""
    owner = callee.owner
    if type(owner) is not Unknown or owner.owner is None:
        return False
    return callee.label in naming.HALVES_OF_A_MODEL and naming.says_it_computes(owner.label)


def _is_a_layer(m: Machine, callee: Unknown, invocation: Invocation) -> bool:
    """An object of another package's class, which a module keeps and calls in its `forward`."""
    function, spelled = m.frame.function, getattr(invocation.site.node, "callee", None)
    is_kept = isinstance(spelled, (op.Attribute, op.Subscript)) and callee.owner is None
    is_an_object = is_kept and callee.label[:1].isupper() and not callee.dotted
    return is_an_object and function is not None and function.name == pytorch_tensors.FORWARD


def _is_a_model_of_jax(m: Machine, method: str, values: list[Value]) -> bool:
    arrays = tensors.among(m, values) if method == jax.RUNS_A_MODEL else ()
    return any(each.memory.library is jax.LIBRARY for _, each in arrays)


def _is_benchmarked(m: Machine, callee: Unknown, invocation: Invocation) -> bool:
    """A timed loop that only repeats one imported function, with the same arguments, times it."""
    if not (m.clocks.readings and callee.dotted and naming.may_compute(callee.label)):
        return False
    is_on_the_host = callee.dotted.startswith(python.HOST_LIBRARIES)
    is_on_the_host = is_on_the_host or bool(naming.NOT_A_GPU_TIME.search(callee.label))
    return not is_on_the_host and is_repeated(invocation)


def is_repeated(invocation: Invocation) -> bool:
    """It is all that a loop does, and the same in each round."""
    node = invocation.site.node
    loop = op.statement_of(node).parent
    if not isinstance(loop, op.For) or [getattr(each, "value", 0) for each in loop.body] != [node]:
        return False
    return not op.names_in(node) & op.names_in(loop.target)


def _is_a_kernel(m: Machine, callee: Unknown, invocation: Invocation) -> bool:
    """Nobody opens a stream, or waits and starts a clock, to keep or to print their tensors."""
    is_for_its_effect = bool(callee.dotted and invocation.is_discarded)
    if is_for_its_effect and streams.side_stream(m):
        return True
    if naming.is_an_extensions_kernel(callee.dotted or f"{_owner_name(callee)}.{callee.label}"):
        return bool(tensors.on_a_gpu(m, invocation.values, 0))
    if streams.side_stream(m):
        is_to_fill = invocation.is_discarded and naming.may_compute(callee.label)
        is_to_fill = is_to_fill and bool(outputs.blank_among(m, invocation.values))
        return is_to_fill or has_operands(m, callee.label, invocation)
    is_timed = is_for_its_effect and handed.follows_a_wait_and_a_clock(m)
    is_timed = is_timed and not callee.dotted.startswith(python.HOST_LIBRARIES)
    return is_timed and has_operands(m, callee.label, invocation)


def has_operands(m: Machine, name: str, invocation: Invocation) -> bool:
    on_a_gpu = {each for _, each in tensors.on_a_gpu(m, invocation.positional, 0)}
    verb = name.strip("_").partition("_")[0]  # What only handles its data says so first.
    is_a_reader = naming.READS_ON_HOST.search(name)
    return len(on_a_gpu) > 1 and naming.may_compute(verb) and not is_a_reader


def _owner_name(callee: Unknown) -> str:
    owner = callee.owner
    return owner.name if isinstance(owner, Class) else getattr(owner, "label", "")


def moves_data(values: list[Value]) -> bool:
    labels = (getattr(each, "label", "") for each in values)
    return any(map(devices.named_by, values)) or pytorch_tensors.DEVICE in labels


def takes_data(invocation: Invocation) -> bool:
    values = invocation.values
    is_data = bool(values) and type(values[0]) is Unknown and values[0].origin != "loop"
    return is_data or (invocation.is_open and not values)


def _stores_of(m: Machine, owner: Value | None, name: str) -> list[Unit]:
    of = owner.of.scope.piece if isinstance(owner, Instance) else None
    return m.sight.uses.names.members(of).get(name, []) if of else []

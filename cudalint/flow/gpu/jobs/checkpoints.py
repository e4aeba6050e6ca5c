"""Files that rank 0 saves from its GPU, and that every rank then loads onto that same one."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.data import tensors
from cudalint.flow.gpu.jobs import first_gpu, ranks
from cudalint.flow.gpu.jobs.rank_guards import (
    calls_of,
    is_for_some_ranks,
    is_under_a_test_of_the_rank,
    names_the_rank,
)
from cudalint.flow.gpu.observations.of_devices import DroppedMap, OnTheFirstGpu
from cudalint.flow.gpu.state.machine import Saved
from cudalint.flow.gpu.state.values import HOST, Tensor
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import Unknown, Value, is_none, key_of
from cudalint.index.units import FileIndex, Unit
from cudalint.libraries import naming
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine


def notice_save(m: Machine, data: Value, file: Value, site: Site) -> None:
    """What is on a GPU on only some paths has mostly been through a helper that moves it off."""
    sure = (each for when, each in tensors.among(m, [data]) if m.path.implies(when))
    gpus = [each.device for each in sure if each.device.type in table.GPU_TYPES]
    for is_first in filter(m.path.implies, ranks.tests_for_the_first_rank(m) if gpus else ()):
        m.group.saved[key_of(file)] = Saved(site, gpus[0], is_first)


@action
def load(m: Machine, call: Invocation) -> Value:
    """Tensors come back on the device that they were saved from."""
    if call.is_open or not is_none(call["map_location"]):
        return load_onto(m, call)
    saved = m.group.saved.get(key_of(call["file"]))
    is_first = saved.is_first if saved else m.group.is_first
    has_its_own = m.here.device.is_named and m.here.device.literal is None
    has_its_own = has_its_own or (saved is not None and first_gpu.is_a_ranks(m, saved.device))
    is_a_rank = m.path.meets(~is_first) if is_first else first_gpu.is_a_ranks(m, m.here.device)
    if _drops_its_map(call.site.node):
        m.observe(DroppedMap(call.site))
    elif not saved and (entry := _checkpoint_resumed_from(m, call)):
        m.observe(OnTheFirstGpu(call.site, "resume", entry))
    elif has_its_own and is_a_rank:
        m.observe(OnTheFirstGpu(call.site, "load", saved.site if saved else None))
    return load_onto(m, call)


@action
def load_onto(m: Machine, call: Invocation) -> Value:
    """Whatever the file holds is then on that device."""
    tensors.may_block(m)
    if devices.named_by(given := call["map_location"]) in (None, HOST):
        return Unknown()
    loaded = Tensor(devices.resolve(m, given), "result", call.site)
    first_gpu.notice_data(m, call.site, given, loaded.device)
    return loaded


def _drops_its_map(load: op.Node) -> bool:
    function = op.scope_of(load)
    is_given = any(each.name == table.LOADS_ONTO for each in getattr(function, "parameters", ()))
    return is_given and table.LOADS_ONTO not in op.names_in(function)


def _checkpoint_resumed_from(m: Machine, call: Invocation) -> Site | None:
    """It was saved by an earlier job, so it is known only by how its source file saves it."""
    module, node = call.site.module, call.site.node
    if m.group.is_on_the_host or module.may_have_blocking_collectives or not m.sight.assumes_gpu:
        return None
    targets = node.parent.targets if isinstance(node.parent, op.Assign) else ()
    names = set(filter(None, map(op.dotted_name, targets)))
    if any(_is_mapped_into(each, names) for each in m.sight.beside(node)) and _may_be_unmapped(
        node
    ):
        return None
    loader = piece_of(node)
    savers = [each for each in loader.file.code() if table.GIVES_ITS_STATE in each.attributes]
    saved = [part for each in savers for part in m.sight.nodes(each)]
    keyed = (e for e in _with_its_keys(m, node, names, saved) if _is_of_one_job(m, e, loader))
    for state in chain(keyed, _of_its_twin(m, node, names, saved)):
        if _is_a_state_on_a_gpu(m, state) and is_for_some_ranks(m, state):
            is_shared = not (is_for_some_ranks(m, node) or names_the_rank(m, node))
            return Site(state, module, call.site.caller) if is_shared else None
    return None


def _may_be_unmapped(load: op.Node) -> bool:
    """Its author has kept this branch for a run that needs no map, unless it is the GPU's."""
    branch = op.statement_of(load).parent
    if not isinstance(branch, op.If) or op.statement_of(load) not in branch.body:
        return True
    return not naming.GPU_FLAG.fullmatch(
        getattr(getattr(branch.test, "callee", branch.test), "name", "")
    )


def _with_its_keys(
    m: Machine, load: op.Node, names: set[str], saved: list[op.Node]
) -> Iterator[op.Expression]:
    """The values of each table that has two of the keys which are read. One is no resumption."""
    reads = (each for each in m.sight.beside(load) if isinstance(each, op.Subscript))
    indices = (each.index for each in reads if op.dotted_name(each.owner) in names)
    keys = set(filter(None, map(_key, indices)))
    for display in saved if len(keys) > 1 else ():
        shared = [value for key, value in _entries(display) if key in keys]
        yield from shared * (len(shared) > 1)


def _of_its_twin(
    m: Machine, load: op.Node, names: set[str], saved: list[op.Node]
) -> Iterator[op.Expression]:
    """One helper saves an object's whole state, another loads it, and one file calls both."""
    loader = piece_of(load)
    calls = (each for each in m.sight.beside(load) if _is_a_call_of(each, table.LOADS_WEIGHTS))
    filled = {
        _object_of(each)
        for each in calls
        for given in getattr(each, "arguments", [])[:1]
        if given.value is load or op.dotted_name(given.value) in names
    }
    for save in (each for each in saved if filled and _is_a_call_of(each, table.SAVES_A_FILE)):
        saver = piece_of(save)
        if saver is not loader and _are_used_together(m, saver, loader):
            states = (each for each in _written_by(m, save) if _object_of(each) in filled)
            yield from (each for each in states if _has_tensors(m, each))


def _has_tensors(m: Machine, state: op.Expression) -> bool:
    """Its file uses the object as a model or an optimizer. A scheduler's state is mere numbers."""
    code = (
        e
        for e in piece_of(state).file.code()
        if not table.HAVE_TENSORS.isdisjoint(e.attributes.split())
    )
    used = (e for each in code for e in m.sight.nodes(each) if isinstance(e, op.Attribute))
    owners = {op.dotted_name(each.owner) for each in used if each.name in table.HAVE_TENSORS}
    return _object_of(state) in owners


def _written_by(m: Machine, save: op.Node) -> Iterator[op.Expression]:
    for data in (each.value for each in getattr(save, "arguments", [])[:1]):
        yield data
        for each in m.sight.beside(save) if isinstance(data, op.Name) else ():
            if isinstance(each, op.Assign) and each.value:
                yield from [each.value] * (
                    op.dotted_name(data) in map(op.dotted_name, each.targets)
                )


def _is_of_one_job(m: Machine, state: op.Node, loader: Unit) -> bool:
    """A library's loader may never run in the job that another file's calls of its saver are in."""
    saver = piece_of(state)
    is_plain = _files_that_call(m, saver) <= {saver.file} or is_under_a_test_of_the_rank(m, state)
    return is_plain or _are_used_together(m, saver, loader)


def _are_used_together(m: Machine, saver: Unit, loader: Unit) -> bool:
    """In one file, by every rank in the loader's case, and with no file of a rank's own."""
    files = _files_that_call(m, saver)
    loads = (each for each in calls_of(m, loader) if piece_of(each).file in files)
    return any(not (is_for_some_ranks(m, each) or names_the_rank(m, each)) for each in loads)


def _files_that_call(m: Machine, function: Unit) -> set[FileIndex]:
    return {piece_of(each).file for each in calls_of(m, function)}


def _is_a_call_of(node: op.Node, name: str) -> bool:
    return isinstance(node, op.Call) and getattr(node.callee, "name", "") == name


def _object_of(call: op.Node) -> str:
    """Whose method it is, with no wrapper for data parallelism."""
    owner = getattr(getattr(call, "callee", None), "owner", None)
    return op.dotted_name(owner).removesuffix(f".{table.WRAPPED}") if owner else "?"


def _key(node: op.Expression | None) -> object:
    """A constant, or the name of one."""
    name = op.dotted_name(node) if node else ""
    return name if name.rpartition(".")[2].isupper() else getattr(node, "value", None)


def _is_mapped_into(node: op.Node, names: set[str]) -> bool:
    if not isinstance(node, op.Assign) or names.isdisjoint(map(op.dotted_name, node.targets)):
        return False
    arguments = getattr(node.value, "arguments", [])
    return len(arguments) > 1 and arguments[1].keyword in (None, table.LOADS_ONTO)


def _entries(node: op.Node) -> Iterator[tuple[object, op.Expression]]:
    if isinstance(node, op.DictDisplay):
        yield from ((_key(each.key), each.value) for each in node.entries)
    elif isinstance(node, op.Call) and op.dotted_name(node.callee) == "dict":
        yield from ((each.keyword, each.value) for each in node.arguments)


def _is_a_state_on_a_gpu(m: Machine, value: op.Expression) -> bool:
    """That of a model which is not brought to the host first."""
    method = getattr(value, "callee", None)
    if not isinstance(method, op.Attribute) or method.name != table.GIVES_ITS_STATE:
        return False
    model = op.dotted_name(method.owner) or None
    moves = (
        each for each in m.sight.beside(value) if isinstance(each, op.Call) and _downloads(each)
    )
    moved = ((each, op.dotted_name(getattr(each.callee, "owner", each))) for each in moves)
    return not any(each is method.owner or name == model for each, name in moved)


def _downloads(call: op.Call) -> bool:
    given = (getattr(each.value, "value", None) for each in call.arguments)
    return getattr(call.callee, "name", "") == table.MOVE_TO_HOST or table.HOST_TYPE in given

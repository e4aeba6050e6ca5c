"""Files that rank 0 saves from its GPU, and that every rank then loads onto that same one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu import devices, first_gpu, ranks, tensors
from cudalint.flow.gpu.observations.of_devices import DroppedMap, OnTheFirstGpu
from cudalint.flow.gpu.state.machine import Saved
from cudalint.flow.gpu.state.values import HOST, Tensor
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.sites import Site
from cudalint.flow.state.values import Unknown, Value, is_none, key_of
from cudalint.index.units import Unit, walk
from cudalint.libraries import frameworks
from cudalint.libraries import pytorch_tensors as table
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine

_READS_THE_RANK = {*frameworks.TELLS_THE_RANK, table.GIVES_THE_RANK}
_RANK_VARIABLES = table.RANK_VARIABLE, table.LOCAL_RANK_VARIABLE


def notice_save(m: Machine, data: Value, file: Value, site: Site) -> None:
    gpus = [e.device for _, e in tensors.among(m, [data]) if e.device.type in table.GPU_TYPES]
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
    """It was saved by an earlier job, so it is known by its keys. One key is no resumption."""
    module, node = call.site.module, call.site.node
    is_on_the_host = m.group.is_on_the_host or module.may_have_blocking_collectives
    keys = _keys_read(m, node) if m.sight.assumes_gpu and not is_on_the_host else set()
    if len(keys) < 2 or _is_for_some_ranks(m, node) or _names_the_rank(m, node):
        return None
    savers = (each for each in _code_of(node) if table.GIVES_ITS_STATE in each.attributes)
    for display in (part for each in savers for part in _parts(m, each)):
        shared = [value for key, value in _entries(display) if key in keys]
        state = next((each for each in shared if _is_a_state_on_a_gpu(m, each)), None)
        if state and len(shared) > 1 and _is_for_some_ranks(m, display):
            return Site(state, module, call.site.caller)
    return None


def _keys_read(m: Machine, load: op.Node) -> set[object]:
    targets = load.parent.targets if isinstance(load.parent, op.Assign) else ()
    names = set(filter(None, map(op.dotted_name, targets)))
    if any(_is_mapped_into(each, names) for each in _beside(m, load)):
        return set()  # Its author has kept this branch for a run that needs no map.
    reads = (each for each in _beside(m, load) if isinstance(each, op.Subscript))
    indices = (each.index for each in reads if op.dotted_name(each.owner) in names)
    return {each.value for each in indices if isinstance(each, op.Constant)}


def _is_mapped_into(node: op.Node, names: set[str]) -> bool:
    if not isinstance(node, op.Assign) or names.isdisjoint(map(op.dotted_name, node.targets)):
        return False
    arguments = getattr(node.value, "arguments", [])
    return len(arguments) > 1 and arguments[1].keyword in (None, table.LOADS_ONTO)


def _entries(node: op.Node) -> Iterator[tuple[object, op.Expression]]:
    if isinstance(node, op.DictDisplay):
        yield from ((getattr(each.key, "value", None), each.value) for each in node.entries)
    elif isinstance(node, op.Call) and op.dotted_name(node.callee) == "dict":
        yield from ((each.keyword, each.value) for each in node.arguments)


def _is_a_state_on_a_gpu(m: Machine, value: op.Expression) -> bool:
    """That of a model which is not brought to the host first."""
    method = getattr(value, "callee", None)
    if not isinstance(method, op.Attribute) or method.name != table.GIVES_ITS_STATE:
        return False
    model = op.dotted_name(method.owner) or None
    moves = (each for each in _beside(m, value) if isinstance(each, op.Call) and _downloads(each))
    moved = ((each, op.dotted_name(getattr(each.callee, "owner", each))) for each in moves)
    return not any(each is method.owner or name == model for each, name in moved)


def _downloads(call: op.Call) -> bool:
    given = (getattr(each.value, "value", None) for each in call.arguments)
    return getattr(call.callee, "name", "") == table.MOVE_TO_HOST or table.HOST_TYPE in given


def _is_for_some_ranks(m: Machine, node: op.Node, *, through_callers: bool = True) -> bool:
    """A test of the rank is round it, leaves before it, or is round each call of its function."""
    inner, piece = node, cast("Unit", node.origin.piece)
    while outer := inner.parent:
        block = getattr(outer, "body", ())
        earlier = block[: block.index(inner)] if inner in block else ()
        exits = (e for e in earlier if isinstance(e, op.If) and isinstance(e.body[-1], op.Return))
        tests = [*exits, outer] if isinstance(outer, op.If) else exits
        if any(_names_the_rank(m, each.test) for each in tests):
            return True
        inner = outer
    if piece.kind != "def" or not through_callers:
        return False
    users = (each for each in _code_of(node) if piece in m.sight.uses.named(each))
    calls = (part for each in users for part in _parts(m, each) if isinstance(part, op.Call))
    own = [each for each in calls if getattr(each.callee, "name", "") == piece.name]
    return bool(own) and all(_is_for_some_ranks(m, each, through_callers=False) for each in own)


def _names_the_rank(m: Machine, expression: op.Node, seen: frozenset[str] = frozenset()) -> bool:
    """Itself, or through a getter or a variable."""
    if any(_is_the_rank(m, part) for part in expression.walk()):
        return True
    variables = op.names_in(expression) - seen
    for part in _beside(m, expression) if variables else ():
        if isinstance(part, op.Assign) and part.value:
            is_its_source = any(op.dotted_name(each) in variables for each in part.targets)
            if is_its_source and _names_the_rank(m, part.value, seen | variables):
                return True
        elif isinstance(part, op.Argument) and part.keyword in frameworks.HOLDS_THE_RANK:
            if op.dotted_name(part.value) in variables:
                return True
    return False


def _is_the_rank(m: Machine, node: op.Node) -> bool:
    if not isinstance(node, (op.Name, op.Attribute)):
        return isinstance(node, op.Constant) and node.value in _RANK_VARIABLES
    is_a_member = isinstance(node, op.Attribute) or isinstance(node.parent, op.Call)
    if is_a_member and node.name in _READS_THE_RANK:
        return True
    piece, uses = cast("Unit", node.origin.piece), m.sight.uses
    own = uses.names.members(piece.owner).get(node.name, ()) if piece.owner else ()
    named = (each for each in uses.named(piece) if each in own or node.name in each.binds)
    values = filter(None, (each.result if each.kind == "def" else each for each in named))
    near = (uses.summary(each, LIMITS.helper_depth.value) for each in values)
    return any(each & signs("rank named_rank") for each in near)


def _beside(m: Machine, node: op.Node) -> Iterator[op.Node]:
    """All of its function or, outside any, of its file's statements."""
    if isinstance(scope := op.scope_of(node), op.FunctionDef):
        return scope.walk()
    return (part for each in _code_of(node) if each.kind != "def" for part in _parts(m, each))


def _code_of(node: op.Node) -> Iterator[Unit]:
    """The functions and statements of its file."""
    return (e for e in walk(cast("Unit", node.origin.piece).file.pieces) if e.kind != "class")


def _parts(m: Machine, unit: Unit) -> Iterator[op.Node]:
    module = m.sight.module(unit.file)
    return (part for top in (module.program.lower(unit) if module else ()) for part in top.walk())

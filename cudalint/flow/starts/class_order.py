"""The order in which to call the methods of a class that has no user in sight."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.language import objects
from cudalint.flow.state.values import Unknown
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.state.values import Class
    from cudalint.index.units import Unit
    from cudalint.project.uses import Uses

SETS_UP, MAKES, STARTS, RECORDS, RECORDS_AND_WAITS, WAITS, READS = range(7)
_RECORDS = "record record_on_stream replay"
_OFFERS_A_WAIT = f"""{_RECORDS} wait_for_event wait_for_stream wait_for_device wait_for_everything
    poll_event order_after_event order_after_stream"""
_SHARED = "make_event make_stream make_graph record_on_stream async_copy pin async_collective"
_MAKES_AN_OBJECT = ("__init__", "__post_init__", "__new__", "__del__")


def preparations(uses: Uses, of: Unit, targets: list[Unit], goal: int) -> list[tuple[int, Unit]]:
    """The methods that a user would call before reading, each with its phase, in order."""
    members = uses.names.members(of)
    methods = {name: units[0] for name, units in members.items() if units[0].kind == "def"}
    state = set().union(*(_state(each, methods) for each in targets))
    if not goal & signs("read_interval"):  # An event may have come from anywhere.
        state = {
            n
            for n in state
            if any(uses.values(each) & signs(_SHARED) for each in members.get(n, ()))
        }
    inner = {name for each in methods.values() for name in own_attributes(each) - {each.name}}
    has_threads = any(each.shows("make_thread make_pool submit") for each in targets)
    setters = [each for each in methods.values() if has_threads and each.shows("set_device")]
    phases = [
        (phase, piece)
        for name, piece in methods.items()
        if name not in _MAKES_AN_OBJECT and (piece in targets or name not in inner)
        if (state or piece in targets or piece in setters)
        and (phase := _phase(uses, piece)) != READS
        if piece.owner is of or not _is_private(name)
        # A method that only waits, or sets the device, needs no attribute to matter.
        if piece in (*targets, *setters)
        or _state(piece, methods) & state
        or (state and phase in (SETS_UP, WAITS) and not piece.stores and not piece.result)
    ]
    return [] if LIMITS.methods.is_passed(len(phases)) else sorted(phases, key=lambda each: each[0])


def _is_private(name: str) -> bool:
    """Such a method of a base class, if nothing calls it, is there for some other subclass."""
    return name.startswith("_") and not name.endswith("__")


def consumers(of: Class, targets: list[Unit], in_flight: set[str]) -> list[Unit]:
    """The other public methods that use what is in flight, unless the class offers a wait."""
    if not in_flight or of.scope.piece is None:
        return []
    for each in objects.lineage(of):
        pieces = each.scope.piece.children if each.scope.piece else ()
        is_open = any(
            isinstance(b, Unknown) and b.label not in pytorch_tensors.PLAIN_BASES
            for b in each.bases
        )
        if is_open or any(piece.shows(_OFFERS_A_WAIT) for piece in pieces):
            return []
    methods = {piece.name: piece for piece in of.scope.piece.children if piece.kind == "def"}
    return LIMITS.methods.first(
        [
            piece
            for piece in of.scope.piece.children
            if piece.kind == "def" and piece not in targets and not piece.name.startswith("_")
            if not in_flight.isdisjoint(_state(piece, methods))
        ]
    )


def ends_a_timer(method: Unit) -> bool:
    """Its users call it after their work, even if a sibling calls it too."""
    return method.shows("interval") and method.name in naming.ENDS_OF_A_TIMER


def own_attributes(method: Unit) -> set[str]:
    return {name[1:] for name in method.references if name[0] == "."}.union(method.stores)


def _phase(uses: Uses, piece: Unit) -> int:
    near = uses.summary(piece, LIMITS.helper_depth.value)
    waits, is_start = near & signs("blocks"), naming.STARTS.search(piece.name)
    if near & signs(_RECORDS):
        waits_after = (
            piece.shows("waits_last") if piece.shows(_RECORDS) and piece.shows("blocks") else waits
        )
        return STARTS if is_start else RECORDS_AND_WAITS if waits_after else RECORDS
    if piece.shows("async_collective") and not piece.shows("order_after_event blocks"):
        return RECORDS
    if near & signs("set_device set_stream"):
        return SETS_UP
    if any(
        each.shows("make_event make_stream make_graph")
        for each in (piece, *uses.used(piece))
        if each.kind == "def"
    ):
        return MAKES
    is_open = piece.shows("open_copy") or (near & signs("open_copy") and not piece.shows("blocks"))
    return WAITS if waits and not is_start and not is_open else READS


def _state(method: Unit, methods: dict[str, Unit]) -> set[str]:
    """The attributes of `self` that a method touches, itself or through its siblings."""
    found: set[str] = set()
    queue = [method]
    for each in queue:
        fresh = own_attributes(each) - found
        found |= fresh
        queue += [methods[name] for name in fresh if name in methods]
    return found - methods.keys()

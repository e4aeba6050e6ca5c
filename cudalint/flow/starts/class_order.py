"""The order in which to call the methods of a class that has no user in sight."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import objects
from cudalint.flow.state.values import Unknown
from cudalint.libraries import naming, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.state.values import Class
    from cudalint.syntax.outline import Piece
    from cudalint.syntax.references import References

SETS_UP, MAKES, STARTS, RECORDS, RECORDS_AND_WAITS, WAITS, READS = range(7)
MAX_PREPARATIONS = 12
_SHORT_METHOD = 600


def preparations(of: Class, targets: list[Piece]) -> list[tuple[int, Piece]]:
    """The methods that a user would call before reading, each with its phase, in order."""
    methods: dict[str, tuple[References, Piece]] = {}
    for each in objects.lineage(of):
        for piece in each.scope.piece.children if each.scope.piece else ():
            if piece.kind == "def":
                methods.setdefault(piece.name, (each.scope.module.references, piece))
    shared = {name for name, (refs, piece) in methods.items() if piece in targets}
    state = set().union(*(_attributes(*methods[name], methods) for name in shared))
    inner = {
        called
        for name, (references, piece) in methods.items()
        for called in references.matches(piece, naming.OWN_CALL)
        if called != name
    }
    phases = [
        (_phase(references, piece), piece)
        for name, (references, piece) in methods.items()
        if name not in ("__init__", "__post_init__", "__new__", "__del__")
        and (piece in targets or name not in inner)
        and (piece in targets or _shares_state(references, piece, methods, state))
    ]
    ordered = sorted((each for each in phases if each[0] != READS), key=lambda each: each[0])
    return ordered if len(ordered) <= MAX_PREPARATIONS else []


def consumers(of: Class, targets: list[Piece], in_flight: set[str]) -> list[Piece]:
    """The other public methods that use what is in flight, unless the class offers a wait."""
    if not in_flight or of.scope.piece is None:
        return []
    for each in objects.lineage(of):
        code = each.scope.module.references.code
        pieces = each.scope.piece.children if each.scope.piece else ()
        is_open = any(
            isinstance(b, Unknown) and b.label not in pytorch_tensors.PLAIN_BASES
            for b in each.bases
        )
        if is_open or any(naming.OFFERS_A_WAIT.are_in(code(piece)) for piece in pieces):
            return []
    code = of.scope.module.references.code
    return [
        piece
        for piece in of.scope.piece.children
        if piece.kind == "def" and piece not in targets and not piece.name.startswith("_")
        if not in_flight.isdisjoint(naming.OWN_ATTRIBUTE.findall(code(piece)))
    ][:MAX_PREPARATIONS]


def _phase(references: References, piece: Piece) -> int:
    waits = references.reaches(piece, naming.WAITING_CODE)
    if references.reaches(piece, naming.RECORDING_CODE):
        if naming.STARTS.search(piece.name):
            return STARTS
        code = references.code(piece)
        last_record = naming.RECORDING_CODE.last_end(code)
        waits_after = naming.WAITING_CODE.are_in(code, last_record) or (waits and not last_record)
        return RECORDS_AND_WAITS if waits_after else RECORDS
    if references.reaches(piece, naming.DEVICE_SETTING_CODE):
        return SETS_UP
    if references.reaches(piece, naming.MAKING_CODE):
        return MAKES
    return WAITS if waits and not naming.STARTS.search(piece.name) else READS


def _attributes(
    references: References, piece: Piece, methods: dict[str, tuple[References, Piece]]
) -> set[str]:
    """The attributes of `self` that a method touches, itself or through its siblings."""
    found: set[str] = set()
    queue = [(references, piece)]
    for refs, each in queue:
        fresh = set(refs.matches(each, naming.OWN_ATTRIBUTE)) - found
        found |= fresh
        queue += [methods[name] for name in sorted(fresh) if name in methods]
    return found - methods.keys()


def _shares_state(
    references: References,
    piece: Piece,
    methods: dict[str, tuple[References, Piece]],
    state: set[str],
) -> bool:
    """A method that only waits, or sets the device, needs no attribute to matter."""
    is_short = piece.end - piece.start < _SHORT_METHOD
    if state and is_short and _phase(references, piece) in (SETS_UP, WAITS):
        return True
    return bool(_attributes(references, piece, methods) & state)

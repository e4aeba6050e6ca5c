"""What a project does with the stream that one of its objects or modules keeps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cudalint.flow.state import reach
from cudalint.flow.state.modules import piece_of
from cudalint.flow.state.values import Instance, Unknown, Value
from cudalint.index.units import Unit
from cudalint.libraries import naming, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.values import Stream
    from cudalint.flow.state.modules import Sight

_NEITHER = ("", "len", naming.ENTERS_A_STREAM, pytorch_tensors.RECORD_STREAM)
_MAKE_IT_WAIT = tuple(f".{name}" for name in naming.MAKE_A_STREAM_WAIT)
_MARKS, _JOINS = ".record_event", "wait_stream"
_JOIN_IT = (_MARKS, _JOINS, naming.RECORD, f".{naming.WAIT}", ".query")
_MAY_ORDER = "joins blocks order_after_event order_after_stream record record_on_stream"
_ENTERS = "stream_context set_stream"
_MAY_USE = f"{_MAY_ORDER} {_ENTERS}"
_READ_NO_DATA = {"", "len", "isinstance", "clear", *naming.ADDS, *pytorch_tensors.METADATA}
_READ_NO_DATA.remove(pytorch_tensors.GIVES_ITS_ADDRESS)


def of(m: Machine, stream: Stream) -> Kept | None:
    """`None` unless the running method's object, a module or a getter has one name for it."""
    keeper = m.frame.receiver if isinstance(m.frame.receiver, Instance) else m.handed.receiver
    held = {n: _streams_in(each) for n, each in getattr(keeper, "attributes", {}).items()}
    names = [name for name in held if stream in held[name] and keeper not in held[name]]
    if not names:
        return _by_its_maker(m.sight, stream)
    if len(names) > 1 or not isinstance(keeper, Instance) or not keeper.of.scope.piece:
        return None
    kept = _KeptByAnObject(m.sight, keeper.of.scope.piece, names[0])
    # A class that joins a stream which it was given has taken the ordering upon itself.
    return kept if stream.made or kept.joins_it() else None


def _by_its_maker(sight: Sight, stream: Stream) -> Kept | None:
    maker = piece_of(stream.made.node) if stream.made else None
    if maker is None or maker.owner or stream.is_local:
        return None
    if maker.kind == "def":
        return _KeptByAGetter(sight, maker, maker.name) if _only_gives_it(sight, maker) else None
    return _KeptByAModule(sight, maker, maker.binds[0]) if len(maker.binds) == 1 else None


def _only_gives_it(sight: Sight, function: Unit) -> bool:
    """It returns a stream which it keeps in variables that no other code names."""
    if not function.result or sight.uses.may(function, _MAY_USE):
        return False
    variables = (each for each in sight.uses.named(function) if each.kind == "statement")
    return all(sight.project.callers.users(each) == [function] for each in variables)


def _streams_in(value: Value) -> Collection[Value]:
    items = value.items if type(value) is Unknown else {}
    return reach.within([value, *(each for key, each in items.items() if key != "of")])


@dataclass(frozen=True, slots=True)
class Kept(ABC):
    sight: Sight
    owner: Unit
    """The class, the statement of a module, or the getter."""
    name: str

    def may_be_joined(self) -> bool:
        """Anything counts but entering it, making it wait, and marking one's own work on it."""

        def may_join(use: str, method: Unit) -> bool:
            is_a_mark = use == _MARKS and method.shows("stream_context")
            return not is_a_mark and use not in (*_NEITHER, *_MAKE_IT_WAIT)

        return self._may_be_ordered(may_join, self._neighbours())

    def may_be_made_to_wait(self) -> bool:
        return self._may_be_ordered(lambda use, _: use not in (*_NEITHER, *_JOIN_IT), self._own())

    def joins_it(self) -> bool:
        return any(use == _JOINS for each in self._own() for use in self._uses(each))

    def has_a_method_to_make_it_wait(self) -> bool:
        """One that neither enters it nor serves one that does, and so is called beforehand."""
        inside = self._blocks_and_their_helpers()
        methods = (e for e in self._own() if e.kind == "def" and not e.name.startswith("__"))
        public = (each for each in methods if each not in inside or not each.name.startswith("_"))
        apart = (each for each in public if not each.shows("stream_context"))
        return any(use in _MAKE_IT_WAIT for each in apart for use in self._uses(each))

    def has_a_user_beside_it(self, attribute: str) -> bool:
        """Of the data in that attribute: a method that no block of a stream leads to."""
        inside = self._blocks_and_their_helpers()
        users = (e for e in self._own() if e not in inside and f".{attribute}" in e.references)
        uses = (_use_of(node) for each in users for node in self._attributes(each, attribute))
        return any(each.lstrip(".") not in _READ_NO_DATA for each in uses)

    @abstractmethod
    def _own(self) -> list[Unit]:
        """The code that answers for it."""

    def _neighbours(self) -> list[Unit]:
        """The code whose wait for the whole device may be meant for it."""
        return self._own()

    @abstractmethod
    def _is_named_by_others(self) -> bool: ...

    @abstractmethod
    def _mentions(self, unit: Unit) -> Sequence[op.Node] | None:
        """`None` if the index shows none."""

    def _blocks_and_their_helpers(self) -> list[Unit]:
        inside = [each for each in self._own() if each.shows(_ENTERS)]
        for each in inside:
            inside += [used for used in self.sight.uses.named(each) if used not in inside]
        return inside

    def _may_be_ordered(self, orders: Callable[[str, Unit], bool], waiters: list[Unit]) -> bool:
        if any(orders(use, unit) for unit in self._own() for use in self._uses(unit)):
            return True
        return self._is_named_by_others() or any(map(self._waits_for_the_device, waiters))

    def _attributes(self, unit: Unit, name: str) -> list[op.Attribute]:
        return [e for e in self.sight.nodes(unit) if isinstance(e, op.Attribute) and e.name == name]

    def _uses(self, unit: Unit) -> list[str]:
        if (mentions := self._mentions(unit)) is None:
            return []
        entries = {each.name for each in self.sight.uses.named(unit) if self._only_enters(each)}
        uses = (use for each in mentions for use in _uses_of(each))
        return [naming.ENTERS_A_STREAM if each in entries else each for each in uses] or ["?"]

    def _only_enters(self, helper: Unit) -> bool:
        return helper.shows("gives_a_stream") and not self.sight.uses.may(helper, _MAY_ORDER)

    def _waits_for_the_device(self, method: Unit) -> bool:
        """A `synchronize` on a variable is an event's, or the stream would have been named."""
        waits = self._attributes(method, naming.WAIT) if method.shows("blocks") else []
        owners = (each.owner for each in waits if not isinstance(each.owner, op.Name))
        return not all(map(self._is_a_stream, owners)) or method.shows("barrier")

    def _is_a_stream(self, spelled: op.Node) -> bool:
        """This one, or another that the same class makes."""
        name = getattr(spelled, "name", "")
        stores = [each.stores[name] for each in self._own() if name in each.stores]
        return name == self.name or any(each.shows("make_stream") for each in stores)


class _KeptByAnObject(Kept):
    def _own(self) -> list[Unit]:
        members = self.sight.uses.names.members(self.owner)
        return [each for units in members.values() for each in units if each.kind == "def"]

    def _is_named_by_others(self) -> bool:
        names, callers, own = self.sight.uses.names, self.sight.project.callers, self._own()
        known_to = (*names.lineage(self.owner), *callers.users(self.owner))
        code = (e for file in dict.fromkeys(e.file for e in known_to) for e in file.runnable())
        others = (each for each in code if self.name in each.attributes.split() and each not in own)
        return not all(map(self._has_a_namesake, others))

    def _mentions(self, unit: Unit) -> Sequence[op.Node] | None:
        return self._attributes(unit, self.name) if self.name in unit.attributes.split() else None

    def _has_a_namesake(self, method: Unit) -> bool:
        """It is another class's, and names the attribute only on its own object."""
        if not method.owner or self.owner in self.sight.uses.names.lineage(method.owner):
            return False
        named = filter(_use_of, self._attributes(method, self.name))
        owners = {op.dotted_name(each.owner) for each in named}
        return f".{self.name}" in method.references and len(owners) <= 1


class _KeptByAModule(Kept):
    def _own(self) -> list[Unit]:
        return [
            each for each in self.sight.project.callers.users(self.owner) if each.kind != "class"
        ]

    def _neighbours(self) -> list[Unit]:
        return self.owner.file.code()

    def _is_named_by_others(self) -> bool:
        return any(each.file is not self.owner.file for each in self._own())

    def _mentions(self, unit: Unit) -> Sequence[op.Node]:
        return [e for e in self.sight.nodes(unit) if isinstance(e, op.Name) and e.name == self.name]


class _KeptByAGetter(_KeptByAModule):
    def _mentions(self, unit: Unit) -> Sequence[op.Node]:
        names = super()._mentions(unit)
        return [
            e.parent if getattr(e.parent, "callee", None) is e and e.parent else e for e in names
        ]


def _uses_of(stream: op.Node, aliases: frozenset[str] = frozenset()) -> list[str]:
    """Of it, or of the streams in it, also through the variables that they are put in."""
    parent = stream.parent
    if isinstance(parent, op.Conditional) and parent.test is stream:
        return [""]
    if isinstance(parent, op.Conditional) or (
        isinstance(parent, op.Subscript) and parent.owner is stream
    ):
        return _uses_of(parent, aliases)
    target: op.Node | None = None
    if isinstance(parent, op.For) and parent.iterable is stream:
        target = parent.target
    elif isinstance(parent, op.Assign) and parent.value is stream and len(parent.targets) == 1:
        target = parent.targets[0]
    elif isinstance(parent, op.Display):
        target = _unpacked_into(parent, stream)
    if not isinstance(target, op.Name):
        return [_use_of(stream)]
    function = op.scope_of(stream)
    if target.name in aliases or any(isinstance(each, op.Declare) for each in function.walk()):
        return ["?"]
    names = (e for e in function.walk() if isinstance(e, op.Name) and e.name == target.name)
    return [use for each in names for use in _uses_of(each, aliases | {target.name})]


def _unpacked_into(row: op.Display, item: op.Node) -> op.Node | None:
    """As in `side, main = self.side, current_stream()`."""
    statement = row.parent
    is_unpacked = isinstance(statement, op.Assign) and statement.value is row
    targets = getattr(getattr(statement, "targets", [row])[-1], "items", ()) if is_unpacked else ()
    pairs = zip(row.items, targets, strict=True) if len(targets) == len(row.items) else ()
    return next((target for each, target in pairs if each is item), None)


def _use_of(stream: op.Node) -> str:
    """`.name` for its method, `name` for what it is handed to, and `?` if it may go anywhere."""
    parent = stream.parent
    if isinstance(parent, op.Call) and parent.callee is stream:
        return ""  # The back end's function of the same name.
    if isinstance(parent, op.Attribute):
        return f".{parent.name}"
    if isinstance(parent, op.Argument):
        return getattr(getattr(parent.parent, "callee", None), "name", "?")
    whole = parent if isinstance(parent, op.Display) else stream
    is_set = whole in (*getattr(whole.parent, "targets", ()), getattr(whole.parent, "target", None))
    return "" if is_set or isinstance(parent, (op.Compare, op.If, op.WithItem)) else "?"

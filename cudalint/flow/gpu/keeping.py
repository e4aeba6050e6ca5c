"""What a project does with the stream that one of its objects keeps."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from cudalint.flow.state import reach
from cudalint.flow.state.values import Instance
from cudalint.libraries import naming, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.gpu.state.values import Stream
    from cudalint.flow.state.modules import Sight
    from cudalint.index.units import Unit

_NEITHER = ("", "len", naming.ENTERS_A_STREAM, pytorch_tensors.RECORD_STREAM)
_MAKE_IT_WAIT = tuple(f".{name}" for name in naming.MAKE_A_STREAM_WAIT)
_MARKS = ".record_event"
_JOIN_IT = (_MARKS, "wait_stream", naming.RECORD, f".{naming.WAIT}", ".query")
_MAY_ORDER = "joins blocks order_after_event order_after_stream record record_on_stream"


def of(m: Machine, stream: Stream) -> Kept | None:
    """`None` unless the running method's object made it, and has one name for it."""
    keeper = m.frame.receiver if isinstance(m.frame.receiver, Instance) else m.handed.receiver
    if stream.made is None or not isinstance(keeper, Instance) or not keeper.of.scope.piece:
        return None
    held = {name: reach.within([value]) for name, value in keeper.attributes.items()}
    names = [name for name in held if stream in held[name] and keeper not in held[name]]
    return Kept(m.sight, keeper.of.scope.piece, names[0]) if len(names) == 1 else None


class Kept(NamedTuple):
    sight: Sight
    owner: Unit
    attribute: str

    def may_be_joined(self) -> bool:
        """Anything counts but entering it, making it wait, and marking one's own work on it."""

        def may_join(use: str, method: Unit) -> bool:
            is_a_mark = use == _MARKS and method.shows("stream_context")
            return not is_a_mark and use not in (*_NEITHER, *_MAKE_IT_WAIT)

        return self._may_be_ordered(may_join)

    def may_be_made_to_wait(self) -> bool:
        return self._may_be_ordered(lambda use, _: use not in (*_NEITHER, *_JOIN_IT))

    def has_a_method_to_make_it_wait(self) -> bool:
        """A public one that does not enter it, and so is for users to call first."""
        public = (each for each in self._methods() if not each.name.startswith("_"))
        apart = (each for each in public if not each.shows("stream_context"))
        return any(use in _MAKE_IT_WAIT for each in apart for use in self._uses(each))

    def _may_be_ordered(self, orders: Callable[[str, Unit], bool]) -> bool:
        names, callers, own = self.sight.uses.names, self.sight.project.callers, self._methods()
        known_to = (*names.lineage(self.owner), *callers.users(self.owner))
        for file in dict.fromkeys(each.file for each in known_to):
            for unit in (e for e in file.runnable() if self.attribute in e.attributes.split()):
                if unit not in own and not self._has_a_namesake(unit):
                    return True
                if unit in own and any(orders(use, unit) for use in self._uses(unit)):
                    return True
        return any(map(self._waits_for_the_device, own))

    def _has_a_namesake(self, method: Unit) -> bool:
        """It is another class's, and names the attribute only on its own object."""
        if not method.owner or self.owner in self.sight.uses.names.lineage(method.owner):
            return False
        named = filter(_use_of, self._attributes(method, self.attribute))
        owners = {op.dotted_name(each.owner) for each in named}
        return f".{self.attribute}" in method.references and len(owners) <= 1

    def _methods(self) -> list[Unit]:
        members = self.sight.uses.names.members(self.owner)
        return [each for units in members.values() for each in units if each.kind == "def"]

    def _attributes(self, method: Unit, name: str) -> list[op.Attribute]:
        module = self.sight.module(method.file)
        nodes = (e for top in module.program.lower(method) for e in top.walk()) if module else ()
        return [each for each in nodes if isinstance(each, op.Attribute) and each.name == name]

    def _uses(self, method: Unit) -> list[str]:
        if self.attribute not in method.attributes.split():
            return []
        entries = {each.name for each in self.sight.uses.named(method) if self._only_enters(each)}
        uses = (use for e in self._attributes(method, self.attribute) for use in _uses_of(e))
        return [naming.ENTERS_A_STREAM if each in entries else each for each in uses] or ["?"]

    def _only_enters(self, helper: Unit) -> bool:
        return helper.shows("gives_a_stream") and not self.sight.uses.may(helper, _MAY_ORDER)

    def _waits_for_the_device(self, method: Unit) -> bool:
        """A `synchronize` on a variable is an event's, or the stream would have been named."""
        waits = self._attributes(method, naming.WAIT) if method.shows("blocks") else []
        owners = (each.owner for each in waits if not isinstance(each.owner, op.Name))
        is_another = any(getattr(each, "name", "") != self.attribute for each in owners)
        return is_another or method.shows("barrier")


def _uses_of(stream: op.Node, aliases: frozenset[str] = frozenset()) -> list[str]:
    """Of it, or of the streams in it, also through the variables that they are put in."""
    parent = stream.parent
    if isinstance(parent, op.Subscript) and parent.owner is stream:
        return _uses_of(parent, aliases)
    target = None
    if isinstance(parent, op.For) and parent.iterable is stream:
        target = parent.target
    elif isinstance(parent, op.Assign) and parent.value is stream and len(parent.targets) == 1:
        target = parent.targets[0]
    if not isinstance(target, op.Name):
        return [_use_of(stream)]
    function = op.scope_of(stream)
    if target.name in aliases or any(isinstance(each, op.Declare) for each in function.walk()):
        return ["?"]
    names = (e for e in function.walk() if isinstance(e, op.Name) and e.name == target.name)
    return [use for each in names for use in _uses_of(each, aliases | {target.name})]


def _use_of(stream: op.Node) -> str:
    """`.name` for its method, `name` for what it is handed to, and `?` if it may go anywhere."""
    parent = stream.parent
    if isinstance(parent, op.Call) and parent.callee is stream:
        return ""  # The back end's function of the same name.
    if isinstance(parent, op.Attribute):
        return f".{parent.name}"
    if isinstance(parent, op.Argument):
        return getattr(getattr(parent.parent, "callee", None), "name", "?")
    is_set = stream in (*getattr(parent, "targets", ()), getattr(parent, "target", None))
    return "" if is_set or isinstance(parent, (op.Compare, op.If, op.WithItem)) else "?"

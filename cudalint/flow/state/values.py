"""What the analysis knows of Python's own values."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Literal, final

if TYPE_CHECKING:
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.language.scopes import Scope
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.modules import Module
    from cudalint.index.units import Unit
    from cudalint.syntax import operations as op

Origin = Literal["", "rank", "loop", "option", "caller"]
new_key = count().__next__


class Value:
    __slots__ = ()

    role: Value | None = None
    """What its use has shown an unknown to be: an event, a stream, a list, a module on a device."""
    is_data = False
    """Whether it is an array, which a test or a conversion reads."""

    is_setting = False
    """Whether it is a mere flag or number, which a method may well replace."""

    def escape(self) -> None:
        """Code out of sight has got hold of it."""

    def outlive(self) -> None:
        """It is kept in an attribute or a global."""

    def is_like_its_neighbours(self) -> bool:
        """Whether an entry of a table that holds it may stand for any other."""
        return False

    def blurred(self, others: list[Value]) -> Value | None:
        """What is left of all of them, where a bound no longer tells them apart."""
        return None

    def stand_in(self, others: list[Value]) -> Value | None:
        """Something new that is like each of them, for when it is not known which one is meant."""
        return None


@final
class Const(Value):
    __slots__ = ("from_last", "is_counted", "value")

    def __init__(self, value: object, from_last: int | None = None, *, is_counted: bool = False):
        self.value = value
        self.is_counted = is_counted
        """Whether a loop counted up to it, and the code does not spell it out."""
        self.from_last = from_last
        """For an index: its distance from that of a loop's last round."""


NONE, YES, NO = Const(None), Const(True), Const(False)
UNBOUND = Value()


@final
class Choice(Value):
    """One value on some paths and another on others. The conditions never overlap."""

    __slots__ = ("last_path", "on_last_path", "options")

    def __init__(self, options: list[tuple[Condition, Value]], met: Condition | None = None):
        """`met` is a path that all the options are known to meet."""
        self.options = self.on_last_path = options
        self.last_path = met
        """A value is mostly read several times before the path changes."""


class Unknown(Value):
    """An object out of sight. It still has an identity, attributes and items.

    Two unknowns with one `key` are equal in every test; `offset` is added to it for numbers.
    """

    # Python reads a slot faster than a default that is left to the class.
    __slots__ = (
        *("attributes", "default", "dotted", "from_last", "importer", "is_count", "is_handed"),
        *("items", "key", "label", "offset", "origin", "owner", "remainder", "role", "timed_at"),
        *("is_a_result", "is_lost", "is_sized", "may_be_data", "may_wait"),
    )

    def __init__(self, label: str = "", key: Hashable = None, origin: Origin = "") -> None:
        self.label = label
        self.key = new_key() if key is None else key
        self.origin = origin
        self.attributes: dict[str, Value] = {}
        self.items: dict[Hashable, Value] = {}
        self.offset = 0
        self.from_last: int | None = None
        self.dotted = ""
        """The path by which it was imported."""
        self.importer: Module | None = None
        """The file that imported it, if it may be the project's own."""
        self.owner: Value | None = None
        """What it is an attribute or an item of."""
        self.role = None
        self.default: Value | None = None
        """What it is unless a caller or a user says otherwise."""
        self.remainder: tuple[Hashable, int] | None = None
        self.is_count = False
        self.is_a_result = False
        """Whether a function of another package gave it."""
        self.is_lost = False
        """Whether it stands for values that a bound gave up."""
        self.is_sized = False
        """Whether its length has been taken."""
        self.may_be_data = False
        """Whether it is the result of an operation on arrays, and so is read if it is tested."""
        self.may_wait = False
        """Whether it may be the project's own object, not followed, whose calls wait."""
        self.is_handed = False
        """Whether it came in through a parameter of a function with no caller in sight."""
        self.timed_at: int | None = None
        """When code out of sight made it, if that was after a record: it may be a GPU tensor."""


@dataclass(slots=True, eq=False)
class Item:
    when: Condition
    value: Value


@dataclass(slots=True, eq=False)
class Sequence(Value):
    items: list[Item]
    is_sampled: bool = False
    """Whether `items` are only the first, the last and a few between."""
    is_open: bool = False
    """Whether code out of sight may have added to it."""
    length: Value | None = None
    sampling_depth: int = 0
    picked: dict[Hashable, Item] = field(default_factory=dict)
    """What was found at the indices that match no item."""
    is_callable: bool = False
    """Whether a call of it calls each item in turn."""
    origin: Origin = ""
    """That of the items that are out of sight."""


@dataclass(slots=True, eq=False)
class Range(Value):
    start: Value
    stop: Value
    step: Value


@dataclass(slots=True, eq=False)
class Mapping(Value):
    entries: dict[Hashable, tuple[Value, Value]] = field(default_factory=dict)
    is_open: bool = False
    factory: Value | None = None
    declared_by: Unit | None = None
    """For a module's empty table, until it is first looked in: the statement that made it."""
    may_wait: bool = False
    """Whether a class or a function that is registered in it, and was not followed, waits."""
    origin: Origin = ""
    """That of the entries that are out of sight."""


@dataclass(slots=True, eq=False)
class Function(Value):
    """A function of a module or a class has a `piece`, and is parsed only if it is followed."""

    name: str
    scope: Scope
    piece: Unit | None = None
    node: op.FunctionDef | op.Lambda | None = None
    marks: frozenset[str] = frozenset()
    """`static`, `class`, `property`, `context`, `cached` or `compiled`."""
    owner: Class | None = None
    defaults: dict[str, Value] = field(default_factory=dict)
    """Those that were evaluated where it was defined."""
    setter: Value | None = None
    """A property's."""


@dataclass(slots=True, eq=False)
class Partial(Value):
    """Also a bound method."""

    function: Value
    positional: list[Value]
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Native(Value):
    """A callable that the analysis itself implements."""

    run: Callable[[Invocation], Value]
    methods: dict[str, Native] | None = None


@dataclass(slots=True, eq=False)
class Generator(Value):
    """Runs when it is consumed, handing each item to its consumer."""

    run: Callable[[Callable[[Value], None]], object]
    function: Function | None = None
    leftovers: Sequence | None = None
    """Its remaining items, once `next` has been called on it."""


@dataclass(slots=True, eq=False)
class Context(Value):
    """`enter` gives the value of `as`, and what to do on the way out."""

    enter: Callable[[], tuple[Value, Callable[[], object]]]
    leave: Callable[[], object] | None = None
    """Set while it is entered by hand."""


@dataclass(slots=True, eq=False)
class Class(Value):
    name: str
    scope: Scope
    bases: list[Value]
    is_record: bool = False
    """Whether its annotated fields are its constructor's parameters."""
    fields: list[str] | None = None


class Instance(Unknown):
    __slots__ = ("of",)

    def __init__(self, of: Class) -> None:
        super().__init__(of.name)
        self.of = of


@dataclass(slots=True, eq=False)
class Super(Value):
    instance: Value
    after: Class


def key_of(value: Value) -> Hashable:
    """Equal keys mean equal values."""
    if type(value) is Const:
        return ("constant", value.value)
    if isinstance(value, Unknown):
        return (value.key, value.offset) if value.offset else value.key
    return value


def integer(value: Value | None) -> int | None:
    return value.value if type(value) is Const and type(value.value) is int else None


def text(value: Value | None) -> str | None:
    return value.value if type(value) is Const and isinstance(value.value, str) else None


def is_none(value: Value | None) -> bool:
    """Whether an argument is omitted, or `None`."""
    return value is None or (type(value) is Const and value.value is None)


def is_false(value: Value | None) -> bool:
    return type(value) is Const and value.value is False


def any_of(value: Value) -> list[Value]:
    """Its options on all paths."""
    return [option for _, option in value.options] if type(value) is Choice else [value]


def known(value: Value) -> Value:
    """The best that is known of a value."""
    return value.role or value

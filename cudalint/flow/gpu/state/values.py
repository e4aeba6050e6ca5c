"""What the analysis knows of devices, streams, events, graphs and tensors."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Literal

from cudalint.core.limits import LIMITS
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.values import Const, Unknown, Value, key_of
from cudalint.libraries import pytorch_tensors, registry

if TYPE_CHECKING:
    from cudalint.core.vector_clock import VectorClock
    from cudalint.flow.gpu.observations.of_races import Race
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.timeline import Work
    from cudalint.flow.language.invocation import Invocation
    from cudalint.flow.state.conditions import Condition
    from cudalint.flow.state.sites import Site
    from cudalint.libraries.meaning import Library
    from cudalint.syntax import operations as op

    Moment = dict[Condition, VectorClock]
    """A point in the queues: what comes before it, on which paths."""


@dataclass(slots=True, eq=False)
class Device(Value):
    index: Value | None
    """`None` for a plain "cuda", which is whichever device is current where it is used."""
    type: str = pytorch_tensors.DEFAULT_TYPE
    """Empty if the run may have chosen the CPU."""
    is_text: bool = False
    is_named: bool = True
    """False for the device that is current only because nothing has changed it."""
    library: Library | None = None
    """For a library's own handle, which has methods."""

    @property
    def literal(self) -> object:
        return self.index.value if isinstance(self.index, Const) else None

    def is_same(self, other: Device) -> bool:
        if self.index is None or other.index is None:
            return self.index is other.index and self.type == other.type
        return key_of(self.index) == key_of(other.index)

    def may_be(self, other: Device) -> bool:
        return self.literal is None or other.literal is None or self.literal == other.literal


class _Host(Device):
    is_setting = True


HOST: Device = _Host(None, pytorch_tensors.HOST_TYPE)
FIRST = Device(Const(0), is_named=False)


@dataclass(slots=True, eq=False)
class Stream(Value):
    library: Library
    device: Device
    kind: Literal["default", "new", "blocking", "unknown"]
    made: Site | None = None
    follows: Moment = field(default_factory=dict)
    is_handed: bool = False
    """Whether it came from a caller out of sight."""
    is_foreign: bool = False
    """Whether it was made out of sight, and so may be any stream but the default one."""
    is_ambient: bool = False
    """Whether it stands for whichever stream a caller out of sight has made current."""
    is_local: bool = False
    """Whether the run made it and nothing has kept it, so that no such caller has it."""
    entries: list[int] = field(default_factory=list)
    """For a side stream: when it was made the current one."""
    holder: Value | None = None
    """What has it under a name. The other streams that this names are other streams."""

    def outlive(self) -> None:
        self.is_local = False

    def may_be(self, other: Stream) -> bool:
        """Whether waiting for one may also complete the other."""
        if (self.is_ambient and other.is_local) or (self.is_local and other.is_ambient):
            return False
        kinds = {self.kind, other.kind}
        may_share = "unknown" in kinds or ("default" in kinds and "new" not in kinds)
        are_siblings = self.holder is not None and self.holder is other.holder
        is_foreign = (self.is_foreign or other.is_foreign) and not are_siblings
        may_share |= is_foreign and "default" not in kinds
        return self is other or (may_share and self.device.may_be(other.device))


NEVER, UNSEEN = Value(), Value()
"""An event's latest record, when there is none, and when there may be one out of sight."""


@dataclass(slots=True, eq=False)
class Untimed:
    """How an event came to have its timing off."""

    call: Invocation
    names: Names
    by_stream: bool
    """Whether a stream made it, when asked to record with no event."""


@dataclass(slots=True, eq=False)
class Event(Value):
    library: Library
    made: Site | None = None
    untimed: Untimed | None = None
    latest: Value = UNSEEN
    is_shared: bool = False
    """Whether code out of sight may record it."""
    is_kept: bool = False
    """Whether it outlives a call, in an attribute or a global."""
    turn: int = 0
    is_external: bool = True
    """Whether a graph's replay records it for the host to see."""
    is_only_captured: bool = False
    is_dropped: bool = False
    """For a collective's handle: whether nothing can wait for it any more."""

    def escape(self) -> None:
        self.is_shared = True

    def outlive(self) -> None:
        self.is_kept = True


@dataclass(slots=True, eq=False)
class Record(Value):
    event: Event
    stream: Stream
    tick: int
    when: Condition
    site: Site
    moment: Moment
    turn: int
    """Records of different turns come from calls whose order is a guess."""
    is_sampled: bool
    may_follow: list[Moment]
    """What each stream that may be its own has been told to follow."""
    host_calls: int
    is_misdirected: bool = False


@dataclass(slots=True, eq=False)
class Graph(Value):
    library: Library
    captured: list[tuple[Condition, Callable[[Site], object]]] = field(default_factory=list)
    """What a replay does again."""
    work: list[Work] = field(default_factory=list)
    """The same, as it would have been queued."""
    begun: Site | None = None
    device: Device | None = None
    inputs: set[Memory] = field(default_factory=set)
    replays: int = 0
    replayed: Site | None = None
    captured_at: tuple[int, int] | None = None
    """The turn of its last captured work, and how many calls out of sight had been made."""
    is_relaxed: bool = False
    """Whether its capture allows waits for what is outside it."""

    def is_like_its_neighbours(self) -> bool:
        return True


@dataclass(slots=True, eq=False)
class Block:
    """The stretch of a run that one device or stream context covers."""

    start: int
    end: float = float("inf")
    stream: Stream | None = None
    call: Site | None = None
    """That of the function which entered it."""
    is_one_launch: bool = False
    """Whether a call is only handed the stream, which so is not current on the line before."""


@dataclass(frozen=True, slots=True, eq=False)
class Placement(Value):
    """What is current in the running thread."""

    device: Device
    streams: tuple[Stream, ...] = ()
    default_device: Device = HOST
    block: Block | None = None
    capture: Graph | None = None
    parent_device: Device | None = None
    """In a new thread: what was current in the thread that started it."""

    def blurred(self, others: list[Value]) -> Value:
        return common_to(others)


_PARTS_OF_A_PLACEMENT = [each.name for each in fields(Placement)]


def unknown_device() -> Device:
    return Device(Unknown(), is_named=False)


def any_placement() -> Placement:
    device = unknown_device()
    return Placement(device, (Stream(registry.DEFAULT, device, "unknown"),))


def common_to(places: Iterable[Value]) -> Placement:
    """What they do not agree on is unknown."""
    known = [each if isinstance(each, Placement) else any_placement() for each in places]
    parts = {name: {getattr(each, name) for each in known} for name in _PARTS_OF_A_PLACEMENT}
    return replace(any_placement(), **{k: v.pop() for k, v in parts.items() if len(v) == 1})


def unknown_placement(*, ambient: bool = False) -> Placement:
    """With `ambient`, the current stream is unknown too."""
    device = unknown_device()
    stream = Stream(registry.DEFAULT, device, "unknown", is_ambient=True)
    return Placement(device, (stream,) if ambient else ())


@dataclass(slots=True, eq=False)
class Kernel(Value):
    name: str
    library: Library
    stream: Value | None = None
    """That of its launch, if it names one."""
    spins: bool = False
    """Whether it waits for a flag, by which another stream orders the two."""


TensorKind = Literal["tensor", "mask", "array", "module", "moved", "result", "guess"]
SURE_KINDS: tuple[TensorKind, ...] = ("tensor", "mask", "array")
Region = tuple[Hashable, ...]
"""The indices that lead from a whole tensor to a part of it. `None` is a whole dimension."""


@dataclass(slots=True, eq=False)
class Access:
    """A stream reads or writes a part of some memory."""

    stream: Stream
    tick: int
    when: Condition
    site: Site
    region: Region
    is_write: bool
    turn: int
    spares_the_sender: bool = False
    """For a write that is a read on the rank that sends."""


@dataclass(slots=True, eq=False)
class Memory:
    """What a tensor and its views share."""

    library: Library = registry.DEFAULT
    pinned: Condition = FALSE
    is_pageable: bool = False
    """For certain. What is not known to be pinned may still be."""
    is_a_parameter: bool = False
    """Whether it moves with its module, which code out of sight may move."""
    is_empty: bool = False
    """For a module with no weights, such as a loss."""
    is_handed: bool = False
    is_raw: bool = False
    """Whether it has no values that the host could read, so that `int()` gives its address."""
    is_accounted_for: bool = False
    """Whether it was allocated unfilled, and `accesses` shows all that has touched it since."""
    kernels: dict[Site, bool] = field(default_factory=dict)
    """The calls that are taken to have written some of it, and whether each may only have read."""
    origins: frozenset[Hashable] = frozenset()
    """If it is only taken to be on a GPU: the keys of the unknowns that are wherever it is."""
    filled_by: op.Node | None = None
    """For the host's: the latest blocking copy into it."""
    weights: Tensor | None = None
    """For a module on a GPU: its parameters, once it has handed them out."""
    trained: Sequence[tuple[Condition, Tensor]] = ()
    """For an optimizer: what its `step()` writes."""
    graph: Graph | None = None
    """The graph in whose capture it was made, and whose every replay overwrites it."""
    stale_from: Graph | None = None
    """The graph whose output it was computed from, before any replay had written that."""
    home: Stream | None = None
    """The stream whose next allocation may reuse it once it is freed."""
    accesses: list[Access] = field(default_factory=list)
    recorded: list[tuple[Condition, Stream]] = field(default_factory=list)
    """The streams that `record_stream` has told the allocator about."""


class Tensor(Unknown):
    """Data on a device.

    An `array` is NumPy's view of a host tensor. A `moved` one is anything that had `.to(device)`
    called on it. A `result` is whatever code out of sight computed from such data, and a `guess`
    what it returned where nothing says that it computes.
    """

    __slots__ = ("device", "early_read", "is_strided", "kind", "made", "memory", "placed", "region")
    is_data = True

    def __init__(self, device: Device, kind: TensorKind = "tensor", made: Site | None = None):
        super().__init__()
        self.device = device
        self.kind = kind
        self.made = made
        self.memory = Memory()
        self.region: Region = ()
        self.is_strided = False
        self.placed = TRUE
        """For a module, which moves in place: the paths on which it has."""
        self.early_read: Race | None = None
        """For an array that was made while its download was in flight."""

    @property
    def is_opaque(self) -> bool:
        return self.kind in ("result", "guess")

    def escape(self) -> None:
        self.memory.is_accounted_for = False

    outlive = escape

    def is_like_its_neighbours(self) -> bool:
        return self.memory.graph is not None

    def view(self, key: Hashable = None, part: Region = ()) -> Tensor:
        """The same memory, or a part of the same object."""
        view = Tensor(self.device, "result" if self.kind == "moved" else self.kind, self.made)
        view.key = view.key if key is None else key
        view.memory, view.region = self.memory, (*self.region, *part)
        if LIMITS.indices.is_passed(len(view.region)):
            view.region = (*view.region[: LIMITS.indices.value - 1], view.key)
        view.early_read, view.is_strided = self.early_read, self.is_strided
        return view

    def stand_in(self, others: list[Value]) -> Value | None:
        if self.kind not in ("tensor", "array") or not all(map(self._is_like, others)):
            return None
        made = Tensor(self.device, self.kind, self.made)
        made.memory.library, made.memory.pinned = self.memory.library, self.memory.pinned
        return made

    def is_beside(self, other: Tensor) -> bool:
        mine, its = self.device, other.device
        is_one_device = mine is its or (mine.is_same(its) and mine.type == its.type)
        return is_one_device and self.memory.library is other.memory.library

    def _is_like(self, other: Value) -> bool:
        if not isinstance(other, Tensor) or other.kind != self.kind:
            return False
        return other.device.is_same(self.device) and other.memory.pinned is self.memory.pinned

    def has_tensor_attribute(self, name: str, *, is_a_method: bool) -> bool:
        is_a_batch = self.kind == "moved" and any(
            each.stream.kind == "new" for each in self.memory.accesses
        )
        if self.is_opaque or (is_a_batch and not is_a_method):
            return name not in pytorch_tensors.METADATA and not name.startswith("is_")
        return name in pytorch_tensors.VIEWS or name in pytorch_tensors.COMPANIONS

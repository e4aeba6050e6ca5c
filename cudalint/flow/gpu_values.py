"""What the analysis knows of devices, streams, events, graphs and tensors."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from cudalint.flow.values import Const, Unknown, Value, key_of
from cudalint.libraries import pytorch_tensors

if TYPE_CHECKING:
    from cudalint.core.vector_clock import VectorClock
    from cudalint.flow.conditions import Condition
    from cudalint.flow.invocation import Invocation
    from cudalint.flow.observations import IntervalRead, Site
    from cudalint.flow.spelling import Names
    from cudalint.libraries.meaning import Library

    Moment = dict[Condition, VectorClock]
    """A point in the queues: what comes before it, on which paths."""


@dataclass(slots=True, eq=False)
class Device(Value):
    index: Value | None
    """`None` for a plain "cuda", which is whichever device is current where it is used."""
    type: str = "cuda"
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


HOST = Device(None, "cpu")


@dataclass(slots=True, eq=False)
class Stream(Value):
    library: Library
    device: Device
    kind: Literal["default", "new", "blocking", "unknown"]
    made: Site | None = None
    follows: Moment = field(default_factory=dict)

    def may_be(self, other: Stream) -> bool:
        """Whether waiting for one may also complete the other."""
        kinds = {self.kind, other.kind}
        may_share = "unknown" in kinds or ("default" in kinds and "new" not in kinds)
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
    is_misdirected: bool = False


@dataclass(slots=True, eq=False)
class Graph(Value):
    library: Library
    captured: list[tuple[Condition, Callable[[Site], object]]] = field(default_factory=list)
    """What a replay does again."""


@dataclass(slots=True, eq=False)
class Block:
    """The stretch of a run that one device or stream context covers."""

    start: int
    end: float = float("inf")
    stream: Stream | None = None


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


@dataclass(slots=True, eq=False)
class Kernel(Value):
    name: str
    language: str


TensorKind = Literal["tensor", "mask", "module", "moved", "result"]


class Tensor(Unknown):
    """Data on a device.

    A `moved` one is anything that had `.to(device)` called on it. A `result` is whatever code
    out of sight made from such data.
    """

    def __init__(self, device: Device, kind: TensorKind = "tensor", made: Site | None = None):
        super().__init__()
        self.device = device
        self.kind = kind
        self.made = made

    def view(self, key: Hashable = None) -> Tensor:
        """The same memory, or a part of the same object."""
        view = Tensor(self.device, "result" if self.kind == "moved" else self.kind, self.made)
        view.key = view.key if key is None else key
        return view

    def has_tensor_attribute(self, name: str) -> bool:
        if self.kind == "result":
            return name not in pytorch_tensors.METADATA
        return name in pytorch_tensors.VIEWS or name in ("grad", "weight", "bias")


class Duration(Unknown):
    """The result of reading an interval, or a multiple of it."""

    def __init__(self, reads: list[IntervalRead]) -> None:
        super().__init__()
        self.reads = reads

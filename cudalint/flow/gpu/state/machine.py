"""One run from one entry point: Python's state, and beside it the GPU's, by its owner."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, NamedTuple

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu.state.timeline import Timeline, Work
from cudalint.flow.gpu.state.values import (
    FIRST,
    Placement,
    Stream,
    common_to,
)
from cudalint.flow.language.interpreter import Interpreter
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.values import NONE, Unknown, Value, any_of

if TYPE_CHECKING:
    from cudalint.core.coverage import Kind
    from cudalint.flow.gpu.callbacks import Hook
    from cudalint.flow.gpu.observations.base import Observation
    from cudalint.flow.gpu.observations.of_clocks import WrongUnit
    from cudalint.flow.gpu.observations.of_devices import OnTheFirstGpu
    from cudalint.flow.gpu.observations.of_races import OwnWait, Race
    from cudalint.flow.gpu.races.lifetimes import Loan, Upload
    from cudalint.flow.gpu.remedies.surroundings import Scene
    from cudalint.flow.gpu.state.values import Access, Device, Event, Graph, Memory, Tensor
    from cudalint.flow.gpu.timing.clocks import Interval, Reading
    from cudalint.flow.language.scopes import Frame, Scope
    from cudalint.flow.state.sites import Site
    from cudalint.index.units import Unit
    from cudalint.syntax import operations as op

AT_THE_START = Placement(FIRST)


@dataclass(slots=True, eq=False)
class Clocks:
    readings: list[Reading] = field(default_factory=list)
    intervals: list[Interval] = field(default_factory=list)
    figures: dict[Hashable, WrongUnit] = field(default_factory=dict)
    """By variable: what is wrong with the unit of the time that it holds now."""
    lists: dict[Value, list[Value]] = field(default_factory=dict)
    """The latest times that were appended to each."""
    has_spans: bool = False
    """Whether any GPU work has been timed."""


@dataclass(slots=True, eq=False)
class Callbacks:
    hooks: list[Hook] = field(default_factory=list)
    backward_calls: list[tuple[Condition, Value]] = field(default_factory=list)
    have_run: set[Hook] = field(default_factory=set)
    may_run_unseen: bool = False
    """Whether any was ever registered, which code out of sight may have set off."""
    may_wait: bool = False
    """Whether one that a backward pass or a step sets off may."""
    gradients: list[Tensor] = field(default_factory=list)
    """What each `backward()` has written."""
    stepped: list[Tensor] = field(default_factory=list)
    """The last of them, once a `step()` has followed it."""


@dataclass(slots=True, eq=False)
class Handed:
    """What the analysis has passed to the function that it is running."""

    arguments: set[Value] = field(default_factory=set)
    models: set[Value] = field(default_factory=set)
    """Those whose annotation says that they are modules."""
    pictures: set[Hashable] = field(default_factory=set)
    """The keys of what a library of images has given, which is no tensor."""
    writes: list[Access] = field(default_factory=list)
    """By a side stream, into what may be the caller's."""
    results: dict[Memory, list[Work]] = field(default_factory=dict)
    """Of the callables that are only taken to be models."""
    returns: list[tuple[Condition, Site]] = field(default_factory=list)
    """Those whose `with` and `try` blocks have yet to end."""
    receiver: Value = NONE
    began: int = 0
    tested: tuple[Value | None, Value | None] = None, None
    """What the last statement, and this one, have tested for naming a GPU."""


@dataclass(slots=True, eq=False)
class Inputs:
    """What may be a tensor, and when a stream may have touched it."""

    accesses: dict[Hashable, list[Access]] = field(default_factory=dict)
    entry: tuple[Stream, int] | None = None
    """When the caller out of sight queued its last work."""
    state: dict[Stream, Access] = field(default_factory=dict)
    """For each side stream that has been entered: that work, as a write to what outlives a call."""
    unordered: dict[Stream, tuple[Condition, Site]] = field(default_factory=dict)
    """For such a stream that the run made: where it first computes, having waited for nothing."""
    own_joins: dict[Stream, OwnWait] = field(default_factory=dict)
    """For a side stream: where the current one was told to wait for it, inside its block."""
    origins: dict[Hashable, frozenset[Hashable]] = field(default_factory=dict)
    """Of each result, by its key."""
    operands: dict[Hashable, tuple[Stream, Value]] = field(default_factory=dict)
    """For each result of an operator on a side stream: an operand, which may be a mere number."""
    gradients: list[Value] = field(default_factory=list)
    """Unknown ones that a side stream has changed since an optimizer's last step."""
    uploaded: set[Hashable] = field(default_factory=set)
    stagings: set[op.Node | None] = field(default_factory=set)
    """The copies whose target was then uploaded, so that what they copy is on the host."""
    has_downloaded: bool = False
    """With no wait, so that any later read of a tensor on the host may be what waits for it."""
    callers_order: bool = False
    """Whether the project's callers, which are not being run, order streams themselves."""
    may_be_awaited: bool = False
    """Whether they, or a closure's callers, may wait for the device."""


class Pointer(NamedTuple):
    tensor: Value
    is_blank: bool


@dataclass(slots=True, eq=False)
class Binding:
    """The tensors whose addresses an engine has."""

    pointers: list[Pointer] = field(default_factory=list)
    outputs: set[Memory] = field(default_factory=set)
    has_run: bool = False


@dataclass(slots=True, eq=False)
class Engines:
    pointers: list[Pointer] = field(default_factory=list)
    """Taken since an engine was last given any."""
    bindings: dict[Value, Binding] = field(default_factory=dict)


class Meeting(NamedTuple):
    when: Condition
    site: Site
    name: str
    """That of the collective. Empty for a framework's call, which may make any."""
    is_first: Condition
    """The paths of rank 0, by the test that decides who comes here."""
    is_optional: bool
    setting: Condition
    """The paths on which no flag lets the other ranks come too."""
    is_by_another_test: bool
    """Whether `is_first` is no test for rank 0."""


class Break(NamedTuple):
    """Out of a loop, by rank 0 alone or by the others alone."""

    site: Site
    loop: op.Node
    when: Condition
    is_first: Condition


class Saved(NamedTuple):
    site: Site
    device: Device
    is_first: Condition


@dataclass(slots=True, eq=False)
class Group:
    """The process group."""

    stream: Stream | None = None
    """On which its asynchronous collectives run."""
    is_on_the_host: bool = False
    has_nccl: Condition = FALSE
    """Where the job's latest start has named the back end for GPUs."""
    is_in_doubt: bool = False
    """Its back end is left open, or a scheduler starts it, so its ranks may not share GPUs."""
    joined: tuple[Condition, Site] | None = None
    """Where this process joined a job of several ranks, each with a GPU."""
    in_any_job: Condition = FALSE
    """Whatever its back end."""
    late_choices: list[tuple[Condition, OnTheFirstGpu]] = field(default_factory=list)
    """Of a device after a use of the first, which are faults if the process then joins a job."""
    has_left: Condition = FALSE
    is_bound: bool = False
    """Whether it was told its device."""
    gradients: list[tuple[Event, Tensor]] = field(default_factory=list)
    """Those that a collective is writing, each with its handle."""
    dropped: list[Access] = field(default_factory=list)
    """Their writes to data from outside, where the handle is thrown away."""
    started: list[Event] = field(default_factory=list)
    """The handles of the latest collectives."""
    is_first: Condition | None = None
    """The paths of rank 0, once the rank has been read."""
    ranks: dict[Hashable, Unknown] = field(default_factory=dict)
    """It, and whatever else may well be this process's rank, in the job or on its machine."""
    tests: dict[Condition, Condition] = field(default_factory=dict)
    """The other tests of the rank, each with where its number can be a rank: -1 is for none."""
    meeting_methods: dict[Value, tuple[str, ...]] = field(default_factory=dict)
    """For a framework's object: those that every rank must call."""
    asked: set[Hashable] = field(default_factory=set)
    """The keys of the groups in which the rank has been read."""
    calls: dict[int, set[tuple[Condition, bool]]] = field(default_factory=dict)
    """By how many meetings came before: the calls that may hide one, and if it may be a barrier."""
    unfollowed: set[int] = field(default_factory=set)
    """Likewise, where a helper that was not followed may hold one for some ranks."""
    has_every_rank: bool = True
    """Whether the paths that a bound has kept are still those of rank 0 and of the others."""
    even: Condition = TRUE
    """The paths that it has not kept for one side alone."""
    meetings: list[Meeting] = field(default_factory=list)
    blocks: list[Condition] = field(default_factory=list)
    """The paths of the running statement, after those of the tests that it is under."""
    breaks: list[Break] = field(default_factory=list)
    has_replicas: Condition = FALSE
    """Where a model is wrapped in DDP, so that the ranks meet in each backward pass."""
    steps_together: list[tuple[Condition, Site]] = field(default_factory=list)
    """Those passes, and the meetings."""
    in_smaller_groups: set[op.Node] = field(default_factory=set)
    """The calls that are given another group on some path, which may be that of the other ranks."""
    early_uses: list[tuple[Condition, Site]] = field(default_factory=list)
    """Of the current device, before any was chosen."""
    uses_before_a_doubt: list[tuple[Condition, Site]] | None = None
    """Those of them that came before code out of sight may first have chosen one."""
    loaders: list[tuple[Condition, Site]] = field(default_factory=list)
    """Likewise, those that pin their batches."""
    starter: Site | None = None
    """The call of the function that has started the latest thread."""
    has_a_stray_thread: bool = False
    """Whether a thread uses the first GPU, which is wrong if a caller has chosen another."""
    barriers: dict[Site, bool] = field(default_factory=dict)
    """Each with whether NCCL has to guess its device."""
    knows_its_gpu: bool = False
    """Whether a collective has been given data, whose device a later barrier then runs on."""
    chosen: set[str] = field(default_factory=set)
    """The origins of the devices that were set, on any path."""
    saved: dict[Hashable, Saved] = field(default_factory=dict)
    """The files to which rank 0 alone has saved GPU data."""


class Taken(NamedTuple):
    """A graph's output is put in a variable, after so many replays."""

    output: Tensor
    site: Site
    replays: int


class Rebinding(NamedTuple):
    """The variable of a graph's input is assigned."""

    site: Site
    old: Tensor
    tick: int
    when: Condition
    frame: Frame


@dataclass(slots=True, eq=False)
class Replays:
    graphs: list[Graph] = field(default_factory=list)
    count: int = 0
    when: Condition = FALSE
    """The paths that have had one."""
    kept: list[tuple[Site, Value | None, Tensor]] = field(default_factory=list)
    """Where an output was put in a list. One that is still being built is `None`."""
    taken: dict[tuple[Scope, str], Taken] = field(default_factory=dict)
    rebound: list[Rebinding] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Lifetimes:
    are_checked: bool = False
    loans: list[Loan] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    """On a side stream, and not yet seen to be used on another."""
    escaped: list[Value] = field(default_factory=list)
    """What code out of sight was handed, and may keep alive."""


@dataclass(slots=True, eq=False)
class Rehearsal:
    """What a wary run finds out for the fixes."""

    watched: dict[op.Node, list[Scene]] = field(default_factory=dict)
    """The statements that fixes would go before."""
    gpu_is_available: Condition | None = None
    is_inert: dict[op.Node, bool] = field(default_factory=dict)
    """For each call: whether it leaves every event and variable alone."""


class Stranger(NamedTuple):
    """A call whose code was not run."""

    tick: int
    site: Site
    placement: Placement


@dataclass(slots=True, eq=False)
class Stake:
    kind: Kind
    site: Site
    root: Unit | None
    when: Condition
    placement: Placement
    tick: int
    stream: Stream | None
    stranger: Stranger | None = None
    """The first that ran while it was in flight."""
    is_an_upload: bool = False
    may_be_async: bool = False
    """For a collective that is run as if it were not."""


@dataclass(slots=True, eq=False)
class Stakes:
    """Kept for `--coverage` alone."""

    open: list[Stake] = field(default_factory=list)
    strangers: list[Stranger] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Machine(Interpreter):
    goal: int = 0
    """The signs of the sites that the run is for."""
    way: frozenset[Unit] = frozenset()
    """The functions that lead to them."""
    is_careful: bool = False
    """Whether it looks up what the calls that it does not follow may do."""
    timeline: Timeline = field(default_factory=Timeline)
    placement: Value = AT_THE_START
    default_streams: dict[Hashable, Stream] = field(default_factory=dict)
    observations: list[Observation] = field(default_factory=list)
    record_calls: set[op.Node] = field(default_factory=set)
    waiting_calls: set[op.Node] = field(default_factory=set)
    """Those of a model whose class waits."""
    early_arrays: list[tuple[Condition, Race]] = field(default_factory=list)
    turn: int = 0
    """Counts the calls that the analysis makes itself, in an order that it guesses."""
    has_unseen_callers: bool = False
    void_test: Site | None = None
    """The latest test of a device that can never hold, in a function that has a wait."""
    cuts_before: int = field(default_factory=lambda: LIMITS.cuts)
    """How often earlier runs were cut short."""
    ranks: set[Hashable] = field(default_factory=set)
    """The keys of the values that a process group was given as this process's rank."""
    acquirers: set[object] = field(default_factory=set)
    """The functions that have asked the driver for something that must be released."""
    clocks: Clocks = field(default_factory=Clocks)
    handed: Handed = field(default_factory=Handed)
    inputs: Inputs = field(default_factory=Inputs)
    engines: Engines = field(default_factory=Engines)
    group: Group = field(default_factory=Group)
    replays: Replays = field(default_factory=Replays)
    callbacks: Callbacks = field(default_factory=Callbacks)
    lifetimes: Lifetimes = field(default_factory=Lifetimes)
    stakes: Stakes = field(default_factory=Stakes)
    rehearsal: Rehearsal = field(default_factory=Rehearsal)

    @property
    def here(self) -> Placement:
        """What is current on every path. To tell them apart, split on `placement` first."""
        placement = self.narrow(self.placement)
        return placement if isinstance(placement, Placement) else common_to(any_of(placement))

    @property
    def is_from_the_start(self) -> bool:
        """Whether the run began at a module's top, as a process does."""
        return self.root is not None and self.root.kind == "module"

    def observe(self, observation: Observation) -> None:
        if self.path and not self.is_declaring:
            observation.root = observation.root or self.root
            observation.void_test = self.void_test
            self.observations.append(observation)


Handler = Callable[[Machine, Invocation], Value | None]


def placed_action(handler: Handler) -> Handler:
    """An action that runs once for each device and stream that may be current."""

    @wraps(handler)
    def for_each(m: Machine, call: Invocation) -> Value:
        return m.each(m.placement, lambda _: handler(m, call) or NONE)

    return action(for_each)

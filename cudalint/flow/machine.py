"""The state of one run from one entry point, through which its parts call each other."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any

from cudalint.flow.gpu import (
    callbacks,
    clocks,
    devices,
    events,
    graphs,
    kernels,
    lifetimes,
    other_arrays,
    statuses,
    streams,
)
from cudalint.flow.language import (
    builtins,
    calls,
    contexts,
    decorators,
    expressions,
    iteration,
    objects,
    processes,
    reflection,
    scopes,
    statements,
)
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.language.scopes import Frame, Scope
from cudalint.flow.modules import Module, Project, Vocabulary
from cudalint.flow.observations import IntervalRead, Observation, Race, Site
from cudalint.flow.spelling import Names
from cudalint.flow.state.conditions import FALSE, TRUE, BoundError, Condition
from cudalint.flow.state.gpu_values import Placement, Stream
from cudalint.flow.state.paths import ALWAYS_KEPT_WAYS, Paths
from cudalint.flow.state.symbols import Symbols
from cudalint.flow.state.timeline import Timeline
from cudalint.flow.state.values import Const, Function, Origin, Unknown, Value
from cudalint.flow.surroundings import Scene
from cudalint.syntax import operations as op
from cudalint.syntax.outline import Piece

MAX_STEPS = 60_000
MAX_EFFORT = 6_000
MAX_IDLE_EFFORT = 1_200
"""For a run that has queued no work yet. Effort counts steps, and a tenth of each operation."""
MAX_OPTIONAL_CODE = 8_000
"""How many characters of functions that order nothing are followed from one entry point."""

_AT_THE_START = Placement(devices.FIRST)

# Importing these registers their actions.
_HANDLERS = (
    builtins,
    decorators,
    iteration,
    reflection,
    contexts,
    devices,
    events,
    graphs,
    kernels,
    other_arrays,
    processes,
    statuses,
    streams,
)


@dataclass(slots=True, eq=False, repr=False)
class Machine(Paths):
    module: Module
    vocabulary: Vocabulary
    sites: frozenset[Piece]
    project: Project

    symbols: Symbols = field(init=False)
    frame: Frame = field(init=False)
    globals: Scope = field(init=False)
    module_scopes: dict[Module, Scope] = field(init=False)
    timeline: Timeline = field(default_factory=Timeline)
    observations: list[Observation] = field(default_factory=list)
    placement: Value = _AT_THE_START
    default_streams: dict[Hashable, Stream] = field(default_factory=dict)
    imported: dict[tuple[Module | None, str], Value] = field(default_factory=dict)
    definitions: dict[Value, Value] = field(default_factory=dict)
    """What each import that leads into another file of the project stands for."""
    outside_arguments: dict[str, Unknown] = field(default_factory=dict)
    outside_origin: Origin = "caller"

    steps: int = 0
    share: float = 1
    """Of the usual budget."""
    allowance: int = MAX_OPTIONAL_CODE
    raised: Condition = FALSE
    is_catching: bool = False
    error_guards: list[float] = field(default_factory=list)
    """For each enclosing `try` or the like that catches a GPU error: when it was entered."""
    sampling_depth: int = 0
    """How many enclosing loops run only some of their rounds."""
    repetition: int = 1
    turn: int = 0
    """Counts the calls that the analysis makes itself, in an order that it guesses."""
    is_declaring: bool = False
    must_see_everything: bool = False
    has_unseen_callers: bool = False
    starts_process: bool = False

    entered: dict[op.Node, None] = field(default_factory=dict)
    entered_pieces: set[Piece] = field(default_factory=set)
    finished_pieces: set[Piece] = field(default_factory=set)
    reading_pieces: set[Piece | None] = field(default_factory=set)
    closures: dict[op.Node, Function] = field(default_factory=dict)
    record_calls: set[op.Node] = field(default_factory=set)
    skipped_records: bool = False
    readings: list[clocks.Reading] = field(default_factory=list)
    intervals: list[clocks.Interval] = field(default_factory=list)
    early_arrays: list[tuple[Condition, Race]] = field(default_factory=list)
    hooks: list[callbacks.Hook] = field(default_factory=list)
    backward_calls: list[tuple[Condition, Value]] = field(default_factory=list)
    checks_lifetimes: bool = False
    loans: list[lifetimes.Loan] = field(default_factory=list)
    escaped: list[Value] = field(default_factory=list)
    """What code out of sight was handed, and may keep alive."""
    watched: dict[op.Node, list[Scene]] = field(default_factory=dict)
    """The statements that fixes would go before."""
    gpu_is_available: Condition | None = None
    own_calls: set[op.Node] = field(default_factory=set)
    """Where the project's own code is called."""
    is_inert: dict[op.Node, bool] = field(default_factory=dict)
    """For each call of a wary run: whether it leaves every event and variable alone."""
    round_began: int = 0
    """The tick at which the running round of the innermost loop began."""
    bounds_hit: dict[str, None] = field(default_factory=dict)
    circular: list[dict[Any, Value] | Scope] = field(default_factory=list)
    """The tables whose values may lead back to them."""

    def __post_init__(self) -> None:
        self.symbols = Symbols(self.atoms)
        self.globals = Scope("module", self.module)
        self.frame = Frame(self.globals)
        self.module_scopes = {self.module: self.globals}

    def dismantle(self) -> None:
        """Breaks its cycles, which frees its values far faster than the garbage collector would."""
        for table in (*self.circular, *self.module_scopes.values()):
            table.clear()
        self.timeline.dismantle()
        self.atoms.dismantle()
        for each in fields(self):
            delattr(self, each.name)

    def evaluate(self, node: op.Expression) -> Value:
        # These are most expressions, and are spared the table.
        if type(node) is op.Name:
            return scopes.lookup(self, node)
        if type(node) is op.Attribute:
            return objects.attribute(self, self.evaluate(node.owner), node.name, node)
        if type(node) is op.Call:
            return calls.evaluate(self, node)
        if type(node) is op.Constant:
            return Const(node.value)
        return expressions.EVALUATORS[type(node)](self, node)

    def execute(self, block: op.Block) -> None:
        for statement in block:
            if self.path is FALSE:
                return
            self.step()
            if statement in self.watched and not self.is_declaring:
                self.watched[statement].append(Scene(self, Names(self)))
            statements.EXECUTORS[type(statement)](self, statement)
            if self.loans and self.path:
                lifetimes.settle(self, self.site(statement))
            if self.path.ways > ALWAYS_KEPT_WAYS:
                records = self.timeline.records
                if self.bound_path(records[-1].when if records else TRUE):
                    self.note_bound("paths")

    def assign(self, target: op.Expression, value: Value) -> None:
        statements.assign(self, target, value)

    def call(self, callee: Value, call: Invocation) -> Value:
        self.step()
        return calls.call(self, callee, call)

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise BoundError("steps")

    def note_bound(self, name: str) -> None:
        """Some detail is given up, after which the run goes on, unless it must see everything."""
        if self.must_see_everything:
            raise BoundError(name)
        self.bounds_hit[name] = None

    @property
    def is_wary(self) -> bool:
        """Whether there may be no GPU, a loop may never run, and a `try` may fail at once."""
        return bool(self.watched)

    @property
    def effort(self) -> float:
        return self.steps + self.atoms.operations / 10

    @property
    def is_spent(self) -> bool:
        """No call is followed any more. A function with a site is then run by itself, later."""
        return self.effort > self._budget

    @property
    def _budget(self) -> float:
        return (MAX_EFFORT if self.timeline.work else MAX_IDLE_EFFORT) * self.share

    @property
    def is_hurried(self) -> bool:
        """So much of a budget is spent that only what leads to a site is still followed."""
        return self.effort > self._budget / 2

    @property
    def here(self) -> Placement:
        """What is current. Where that differs by path, split on `placement` first."""
        placement = self.narrow(self.placement)
        return placement if isinstance(placement, Placement) else devices.unknown_placement()

    def site(self, node: op.Node) -> Site:
        return Site(node, self.frame.scope.module, self.frame.call_site)

    def observe(self, observation: Observation) -> None:
        if self.path and not self.is_declaring:
            self.observations.append(observation)
            frame: Frame | None = self.frame
            while frame and isinstance(observation, IntervalRead):
                self.reading_pieces.add(frame.function.piece if frame.function else None)
                frame = frame.caller

    def inside(self, frame: Frame) -> _Inside:
        return _Inside(self, frame)

    def declaring(self, scope: Scope) -> _Declaring:
        return _Declaring(self, Frame(scope))


class _Inside:
    """Makes a frame the running one. Each call does, and `contextmanager` is slower."""

    __slots__ = ("_frame", "_machine")

    def __init__(self, machine: Machine, frame: Frame) -> None:
        self._machine = machine
        self._frame = frame

    def __enter__(self) -> None:
        self._machine.frame, self._frame = self._frame, self._machine.frame

    def __exit__(self, *_: object) -> None:
        self._machine.frame = self._frame


class _Declaring:
    """Runs a statement that ran at import time, for its values alone."""

    __slots__ = ("_frame", "_loops", "_machine", "_outer")

    def __init__(self, machine: Machine, frame: Frame) -> None:
        self._machine = machine
        self._frame = frame

    def __enter__(self) -> None:
        m = self._machine
        self._outer = m.path, m.timeline, m.placement, m.raised, m.is_declaring
        self._loops = m.sampling_depth, m.repetition
        m.path, m.timeline, m.placement, m.is_declaring = TRUE, Timeline(), _AT_THE_START, True
        m.sampling_depth, m.repetition = 0, 1
        m.frame, self._frame = self._frame, m.frame

    def __exit__(self, *_: object) -> None:
        m = self._machine
        m.frame = self._frame
        m.path, m.timeline, m.placement, m.raised, m.is_declaring = self._outer
        m.sampling_depth, m.repetition = self._loops

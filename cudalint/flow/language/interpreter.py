"""Python's own state in one run, through which the parts of the language call each other."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cudalint.core.limits import LIMITS, BoundError, Limit
from cudalint.flow.language import (
    builtins,
    calls,
    contexts,
    decorators,
    expressions,
    iteration,
    objects,
    reflection,
    scopes,
    statements,
)
from cudalint.flow.language.gpu import Gpu
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.language.scopes import Frame, Scope
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.modules import Module, Sight
from cudalint.flow.state.paths import Paths
from cudalint.flow.state.sites import Site
from cudalint.flow.state.symbols import Symbols
from cudalint.flow.state.values import Const, Function, Value
from cudalint.index.units import Unit
from cudalint.syntax import operations as op

# Importing these registers their actions.
_HANDLERS = (builtins, contexts, decorators, iteration, reflection)


@dataclass(slots=True, eq=False)
class Trail:
    """Where a run has been."""

    entered: dict[op.Node, None] = field(default_factory=dict)
    entered_pieces: set[Unit] = field(default_factory=set)
    judged: set[Unit] = field(default_factory=set)
    """The functions that real code called, and that were run in full."""
    reached: set[op.Statement] = field(default_factory=set)
    closures: dict[op.Node, Function] = field(default_factory=dict)
    own_calls: set[op.Node] = field(default_factory=set)
    """Where the project's own code is called."""
    sites: set[op.Node] = field(default_factory=set)
    guards: dict[Condition, set[op.If]] = field(default_factory=dict)
    """Each test of the linted file, with the blocks that run only if it holds."""
    renewals: int = 0
    has_gaps: bool = False
    """Whether code that it could not follow may have recorded an event."""
    has_guessed_a_length: bool = False
    """That of a list, in a loop of which only some rounds are run."""
    is_cut: bool = False
    """Whether a bound has ended the run."""


@dataclass(slots=True, eq=False, repr=False)
class Interpreter(Paths):
    module: Module
    sight: Sight
    gpu: Gpu = field(init=False)
    symbols: Symbols = field(init=False)
    frame: Frame = field(init=False)
    globals: Scope = field(init=False)
    module_scopes: dict[Module, Scope] = field(init=False)
    imported: dict[tuple[Module | None, str], Value] = field(default_factory=dict)
    definitions: dict[Value, Value] = field(default_factory=dict)
    """What each import that leads into another file of the project stands for."""
    cached: dict[Hashable, tuple[Condition, Value]] = field(default_factory=dict)
    """What each call of a cached function has given, and on which paths."""
    sources: dict[Value, list[Unit]] = field(default_factory=dict)
    """For what an earlier call has left in a global or a getter's cache: what such calls store."""
    root: Unit | None = None
    """The function that the analysis itself has called."""
    entry: Invocation | None = None
    """That call, until it has come through the function's decorators."""
    trail: Trail = field(default_factory=Trail)
    suspects: frozenset[op.Node] = frozenset()
    """Where an earlier run saw something amiss, and all that holds those places."""
    suspect_paths: Condition = TRUE
    steps: int = 0
    effort_before: float = 0
    """What earlier turns used, each of which has a budget of its own."""
    patience: int = 1
    """How many times the usual effort it may spend."""
    raised: Condition = FALSE
    is_catching: bool = False
    error_guards: list[float] = field(default_factory=list)
    """For each enclosing `try` or the like that catches a GPU error: when it was entered."""
    sampling_depth: int = 0
    """How many enclosing loops run only some of their rounds."""
    repetition: int = 1
    round_began: int = 0
    """When the running round of the innermost loop began."""
    is_declaring: bool = False
    is_focused: bool = False
    """Whether the GPU's side may have it pass over a statement."""
    is_wary: bool = False
    """Whether there may be no GPU, a loop may never run, and a `try` may fail at once."""

    def __post_init__(self) -> None:
        self.symbols = Symbols(self.atoms)
        self.globals = Scope("module", self.module)
        self.frame = Frame(self.globals)
        self.module_scopes = {self.module: self.globals}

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
            if self.is_focused and self.gpu.passes_over(statement):
                continue
            self.trail.reached.add(statement)
            if statement in self.suspects:
                self.suspect_paths = self.suspect_paths & self.path or self.path
            self.gpu.begin_statement(statement)
            self.gpu.end_statement(statement, statements.execute(self, statement))

    def assign(self, target: op.Expression, value: Value) -> None:
        statements.assign(self, target, value)

    def call(self, callee: Value, call: Invocation) -> Value:
        self.step()
        return calls.call(self, callee, call)

    def step(self) -> None:
        self.steps += 1
        if LIMITS.steps.is_passed(self.steps):
            raise BoundError

    @property
    def budget(self) -> Limit:
        return LIMITS.idle_effort if self.gpu.is_idle() else LIMITS.effort

    @property
    def effort(self) -> float:
        return (self.steps + self.atoms.operations / 10) / self.patience - self.effort_before

    @property
    def is_spent(self) -> bool:
        """No call is followed any more. A function with a site is then run by itself, later."""
        return self.effort > self.budget.value

    @property
    def is_hurried(self) -> bool:
        """So much of a budget is spent that only what leads to a site is still followed."""
        return self.effort > self.budget.value / 2

    def renew_effort(self, site: Site) -> None:
        """What leads up to a site's first visit must not use up the effort that it needs itself."""
        trail, home = self.trail, site.at_home
        if home.node not in trail.sites and not (home.module.is_imported or self.is_declaring):
            trail.sites.add(home.node)
            if home.node in self.suspects and self.atoms.has_reserves:
                self.effort_before += self.effort
            elif self.is_hurried and self.atoms.has_room:
                if not LIMITS.renewals.is_passed(trail.renewals + 1):
                    trail.renewals += 1
                    self.effort_before += self.effort

    def running(self) -> Iterator[Unit]:
        """The root, and the project's functions whose calls are under way."""
        yield from filter(None, [self.root])
        frame: Frame | None = self.frame
        while frame:
            yield from filter(None, [frame.function and frame.function.piece])
            frame = frame.caller

    def was_made_by(self, value: Value, sign: str) -> bool:
        return any(each.shows(sign) for each in self.sources.get(value, ()))

    def site(self, node: op.Node) -> Site:
        return Site(node, self.frame.scope.module, self.frame.call_site)

    def inside(self, frame: Frame) -> _Inside:
        return _Inside(self, frame)

    @contextmanager
    def entering(self, call: Invocation) -> Iterator[Invocation]:
        """For a call that the analysis makes itself."""
        self.entry = call
        try:
            yield call
        finally:
            self.entry = None

    @contextmanager
    def declaring(self, scope: Scope) -> Iterator[None]:
        """Runs a statement that ran at import time, for its values alone."""
        outer = self.path, self.raised, self.is_declaring, self.sampling_depth, self.repetition
        self.path, self.is_declaring, self.sampling_depth, self.repetition = TRUE, True, 0, 1
        go_back = self.gpu.set_aside()
        try:
            with self.inside(Frame(scope)):
                yield
        finally:
            go_back()
            self.path, self.raised, self.is_declaring, self.sampling_depth, self.repetition = outer


class _Inside:
    """Makes a frame the running one. Each call does, and `contextmanager` is slower."""

    __slots__ = ("_frame", "_interpreter")

    def __init__(self, interpreter: Interpreter, frame: Frame) -> None:
        self._interpreter = interpreter
        self._frame = frame

    def __enter__(self) -> None:
        self._interpreter.frame, self._frame = self._frame, self._interpreter.frame

    def __exit__(self, *_: object) -> None:
        self._interpreter.frame = self._frame

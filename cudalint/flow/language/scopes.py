"""Variables, and the frames that run code. A module's statements run when a name needs them."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from cudalint.core.limits import LIMITS
from cudalint.flow.language import definitions, imports, registries
from cudalint.flow.state.conditions import FALSE, TRUE, Condition
from cudalint.flow.state.paths import is_plain
from cudalint.flow.state.values import (
    NONE,
    UNBOUND,
    Choice,
    Const,
    Function,
    Mapping,
    Unknown,
    Value,
    key_of,
)
from cudalint.libraries import packages, python, registry
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.flow.state.modules import Module
    from cudalint.flow.state.sites import Site
    from cudalint.flow.state.values import Class
    from cudalint.index.units import Unit

_BUILTINS = {name for name in dir(builtins) if not name.startswith("__")}


@dataclass(slots=True, eq=False)
class Scope:
    kind: Literal["module", "class", "function", "comprehension"]
    module: Module
    parent: Scope | None = None
    born: Condition = TRUE
    variables: dict[str, Value] = field(default_factory=dict)
    outer_names: dict[str, str] = field(default_factory=dict)
    """Those declared `global` or `nonlocal`."""
    piece: Unit | None = None
    of_class: Class | None = None
    progress: float = math.inf
    """In a module that is run from its top: the line that the run has reached."""
    ran: set[Unit] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)
    presumed: set[str] = field(default_factory=set)
    """The names that are used with no import, and taken for the libraries that go by them."""
    starred: tuple[str, ...] = ()
    """The modules that it imports everything from, each with its last dot."""

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(slots=True, eq=False)
class Loop:
    broken: Condition = FALSE
    continued: Condition = FALSE


@dataclass(slots=True, eq=False)
class Frame:
    scope: Scope
    call_site: Site | None = None
    function: Function | None = None
    caller: Frame | None = None
    depth: int = 0
    is_compiled: bool = False
    is_cached: bool = False
    """Whether it runs only the first time, which is out of sight."""
    on_yield: Callable[[Value], None] | None = None
    receiver: Value = NONE
    arguments: list[Value] = field(default_factory=list)
    piece: Unit | None = None
    """The statement of a module or a class that is running."""
    result: Value = NONE
    returned: Condition = FALSE
    last_returned: Condition = FALSE
    """Those of them that the latest `return` has taken."""
    loop: Loop = field(default_factory=Loop)

    @property
    def jumped(self) -> Condition:
        return self.returned | self.loop.broken | self.loop.continued


def lookup(m: Interpreter, node: op.Name) -> Value:
    scope: Scope | None = m.frame.scope
    name = node.name
    while scope:
        if scope.kind == "function" or name in scope.settled:
            value = scope.variables.get(name)
        else:
            value = own_value(m, scope, name)
        if value is not None:
            if type(value) is Choice:
                value = m.without(value, _is_unbound)
            if type(value) is Unknown and value.importer is not None:
                return imports.resolved(m, value)
            return Unknown() if value is UNBOUND else value
        scope = scope.parent
    return _unbound(m, name)


def peek(m: Interpreter, node: op.Node | None) -> Value | None:
    """A local variable, or an attribute or a named entry of one, on all paths. It runs no code."""
    if isinstance(node, op.Name):
        return _holder(m.frame.scope, node.name).variables.get(node.name)
    owner = peek(m, node.owner) if isinstance(node, (op.Attribute, op.Subscript)) else None
    owner = owner and m.narrow(owner)
    if isinstance(owner, Unknown) and isinstance(node, op.Attribute):
        return owner.attributes.get(node.name)
    index = getattr(node, "index", None)
    if isinstance(owner, Mapping) and isinstance(index, op.Constant):
        return owner.entries.get(key_of(Const(index.value)), (None, None))[1]
    return None


def _is_unbound(value: Value) -> bool:
    return value is UNBOUND


def own_value(m: Interpreter, scope: Scope, name: str) -> Value | None:
    if (scope.kind == "module" or scope.piece) and name not in scope.settled:
        _settle(m, scope, name)
    return scope.variables.get(name)


def bind(m: Interpreter, name: str, value: Value, scope: Scope | None = None) -> None:
    scope = _holder(scope or m.frame.scope, name)
    old = scope.variables.get(name) if m.is_declaring else own_value(m, scope, name)
    if old is None and scope.kind == "module" and name in _BUILTINS:
        old = imported(m, f"builtins.{name}")  # As where some ranks silence `print`.
    is_everywhere = m.path is scope.born or (old is None and is_plain(value) and not m.is_wary)
    scope.variables[name] = value if is_everywhere else m.written(value, old or UNBOUND, scope.born)


def imported(m: Interpreter, dotted: str, importer: Module | None = None) -> Value:
    dotted = registry.usual_path(dotted)
    if dotted in python.CONSTANTS:
        return Const(python.CONSTANTS[dotted])
    key = (importer if dotted.startswith(".") else None, dotted)
    if key not in m.imported:
        m.imported[key] = value = Unknown(dotted.rpartition(".")[2])
        value.dotted = dotted
        value.importer = None if packages.is_described(dotted) else importer
        if dotted == python.ARGUMENTS:
            value.origin = "option"
    return m.imported[key]


def run_piece(m: Interpreter, scope: Scope, piece: Unit) -> None:
    scope.ran.add(piece)
    if piece.kind != "statement":
        bind(m, piece.name, definitions.outlined(m, piece))
    elif piece.shows("import"):
        bring_in(m, piece.imports)
    elif piece.shows("prose"):
        pass
    elif piece.shows("table"):
        LIMITS.items.hit()
        for name in piece.binds:
            bind(m, name, Unknown())
    else:
        m.frame.piece = piece
        block = scope.module.program.lower(piece)
        if not m.is_declaring:
            m.trail.entered.update(dict.fromkeys(block))
        m.execute(block)


def bring_in(m: Interpreter, bindings: Iterable[tuple[str, str]]) -> None:
    scope = m.frame.scope
    for name, dotted in bindings:
        if name != "*":
            bind(m, name, imported(m, dotted, scope.module))
        elif dotted not in scope.starred:
            scope.starred += (dotted,)


def _holder(scope: Scope, name: str) -> Scope:
    if name not in scope.outer_names:
        return scope
    outer = [*scope.chain()][1:] or [scope]
    if scope.outer_names[name] == "global":
        return outer[-1]
    return next((each for each in outer if name in each.variables), outer[0])


def _settle(m: Interpreter, scope: Scope, name: str) -> None:
    scope.settled.add(name)
    for piece in scope.module.index.binders(scope.piece, name):
        if piece not in scope.ran and piece.first <= scope.progress:
            with m.declaring(scope):
                run_piece(m, scope, piece)
    is_stale = scope.progress == math.inf and isinstance(scope.variables.get(name), Const)
    key = name if scope.kind == "module" else f".{name}"
    if is_stale and key in scope.module.index.rebound_globals:
        scope.variables[name] = _global(m, scope, key, "")  # For the code that makes its object.
        if shared := scope.kind == "module" and registries.shared_object(m, scope, name):
            scope.variables[name] = shared


def _unbound(m: Interpreter, name: str) -> Value:
    scope = [*m.frame.scope.chain()][-1]
    own_value(m, scope, "*")
    starred = (module + name for module in scope.starred)
    dotted = next((path for path in starred if registry.usual_path(path) in registry.FUNCTIONS), "")
    if not dotted and name in _BUILTINS:
        dotted = "builtins." + name
    if not dotted and name in registry.CONVENTIONS:
        dotted = registry.CONVENTIONS[name]
        scope.presumed.add(name)
    if dotted:
        return imported(m, dotted)
    if found := imports.from_a_star(m, scope, name):
        return found
    if name not in scope.variables:
        scope.variables[name] = _global(m, scope, name, name)
    return scope.variables[name]


def _global(m: Interpreter, scope: Scope, name: str, label: str) -> Unknown:
    """One that functions set, and only to arguments or constants, is their callers' choice."""
    values = [each.globals[name] for each in scope.module.index.setters(name)]
    is_handed = values and not any(each.signs or each.references for each in values)
    value = Unknown(label, origin="caller" if is_handed else "")
    m.sources[value] = values
    return value

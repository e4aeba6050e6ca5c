"""The operation tree: the small language that the flow analysis and the fixes read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from cudalint.core.edits import Span
from cudalint.syntax.pieces import Piece


class Origin(ABC):
    """The parsed piece that a node came from."""

    source: str
    piece: Piece
    block: Block

    @abstractmethod
    def locate(self, node: Node) -> Span: ...

    @cached_property
    def parents(self) -> dict[Node, Node]:
        found: dict[Node, Node] = {}
        queue: list[Node] = [*self.block]
        for parent in queue:
            children = [] if type(parent) is Name else parent.children()
            found.update(dict.fromkeys(children, parent))
            queue += children
        return found


@dataclass(slots=True, eq=False, repr=False)
class Node:
    origin: Origin = field(init=False, repr=False)
    anchor: int = field(init=False, repr=False)
    """Its number among the nodes of an origin that can place them."""

    @property
    def span(self) -> Span:
        """Without enclosing parentheses. Positions are costly: ask only for a finding."""
        return self.origin.locate(self)

    @property
    def text(self) -> str:
        start, end = self.span
        return self.origin.source[start:end]

    @property
    def parent(self) -> Node | None:
        return self.origin.parents.get(self)

    def children(self) -> list[Node]:
        found: list[Node] = []
        names: tuple[str, ...] = self.__match_args__
        for name in names:
            value = getattr(self, name)
            if type(value) is list:
                found += [item for item in value if type(item) is not str]
            elif isinstance(value, Node):
                found.append(value)
        return found

    def walk(self) -> Iterator[Node]:
        stack: list[Node] = [self]
        while stack:
            node = stack.pop()
            yield node
            if type(node) is not Name:
                stack += node.children()


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


Block = list[Statement]
ParameterKind = Literal["positional", "keyword", "*", "**"]


@dataclass(slots=True, eq=False, repr=False)
class Name(Expression):
    name: str


@dataclass(slots=True, eq=False, repr=False)
class Constant(Expression):
    value: object


@dataclass(slots=True, eq=False, repr=False)
class Opaque(Expression):
    """A value that the analysis has no use for."""


@dataclass(slots=True, eq=False, repr=False)
class Attribute(Expression):
    owner: Expression
    name: str


@dataclass(slots=True, eq=False, repr=False)
class Subscript(Expression):
    owner: Expression
    index: Expression


@dataclass(slots=True, eq=False, repr=False)
class Slice(Expression):
    lower: Expression | None
    upper: Expression | None
    step: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class Argument(Node):
    value: Expression
    keyword: str | None
    star: str


@dataclass(slots=True, eq=False, repr=False)
class Call(Expression):
    callee: Expression
    arguments: list[Argument]


@dataclass(slots=True, eq=False, repr=False)
class Starred(Expression):
    value: Expression


@dataclass(slots=True, eq=False, repr=False)
class Display(Expression):
    """A tuple, list or set that is written out."""

    items: list[Expression]


@dataclass(slots=True, eq=False, repr=False)
class Entry(Expression):
    """`key: value`, or `**value` when there is no key."""

    key: Expression | None
    value: Expression


@dataclass(slots=True, eq=False, repr=False)
class DictDisplay(Expression):
    entries: list[Entry]


@dataclass(slots=True, eq=False, repr=False)
class Unary(Expression):
    operator: Literal["-", "+", "~", "not", "await"]
    operand: Expression


@dataclass(slots=True, eq=False, repr=False)
class Binary(Expression):
    left: Expression
    operator: str
    right: Expression


@dataclass(slots=True, eq=False, repr=False)
class ShortCircuit(Expression):
    left: Expression
    operator: Literal["and", "or"]
    right: Expression


@dataclass(slots=True, eq=False, repr=False)
class Compare(Expression):
    operands: list[Expression]
    operators: tuple[str, ...]


@dataclass(slots=True, eq=False, repr=False)
class Conditional(Expression):
    test: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False, repr=False)
class Field(Expression):
    """One `{...}` of an f-string. With `echoes`, as in `{x=}`, its source text is output."""

    value: Expression
    echoes: bool = False


@dataclass(slots=True, eq=False, repr=False)
class FormatString(Expression):
    parts: list[str | Field]


@dataclass(slots=True, eq=False, repr=False)
class Clause(Node):
    iterable: Expression
    target: Expression
    filters: list[Expression]


@dataclass(slots=True, eq=False, repr=False)
class Comprehension(Expression):
    kind: Literal["list", "dict", "generator"]
    clauses: list[Clause]
    element: Expression


@dataclass(slots=True, eq=False, repr=False)
class Walrus(Expression):
    value: Expression
    target: Expression


@dataclass(slots=True, eq=False, repr=False)
class Yield(Expression):
    value: Expression | None
    delegates: bool


@dataclass(slots=True, eq=False, repr=False)
class Parameter(Node):
    name: str
    kind: ParameterKind
    default: Expression | None
    annotation: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class Lambda(Expression):
    parameters: list[Parameter]
    result: Expression


@dataclass(slots=True, eq=False, repr=False)
class Evaluate(Statement):
    value: Expression


@dataclass(slots=True, eq=False, repr=False)
class Assign(Statement):
    """With no value, it is a bare annotation, which declares a field of a data class."""

    value: Expression | None
    targets: list[Expression]
    annotated: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Update(Statement):
    """An augmented assignment."""

    target: Expression
    operator: str
    value: Expression


@dataclass(slots=True, eq=False, repr=False)
class Delete(Statement):
    target: Expression


@dataclass(slots=True, eq=False, repr=False)
class Return(Statement):
    value: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class Raise(Statement):
    error: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class Assert(Statement):
    test: Expression
    message: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class Jump(Statement):
    kind: Literal["break", "continue", "pass"]


@dataclass(slots=True, eq=False, repr=False)
class Import(Statement):
    bindings: dict[str, str]
    """From each local name to its dotted path. The name `*` stands for a whole module."""


@dataclass(slots=True, eq=False, repr=False)
class Declare(Statement):
    kind: Literal["global", "nonlocal"]
    names: tuple[str, ...]


@dataclass(slots=True, eq=False, repr=False)
class If(Statement):
    test: Expression
    body: Block
    otherwise: Block
    keyword: Literal["if", "elif"]


@dataclass(slots=True, eq=False, repr=False)
class Case(Node):
    values: list[Expression]
    """What the subject is compared with; `Opaque` for a structural pattern; none to match all."""
    captures: tuple[str, ...]
    guard: Expression | None
    body: Block


@dataclass(slots=True, eq=False, repr=False)
class Match(Statement):
    subject: Expression
    cases: list[Case]


@dataclass(slots=True, eq=False, repr=False)
class For(Statement):
    iterable: Expression
    target: Expression
    body: Block
    otherwise: Block


@dataclass(slots=True, eq=False, repr=False)
class While(Statement):
    test: Expression
    body: Block
    otherwise: Block


@dataclass(slots=True, eq=False, repr=False)
class Handler(Node):
    catches: Expression | None
    target: Expression | None
    body: Block


@dataclass(slots=True, eq=False, repr=False)
class Try(Statement):
    body: Block
    handlers: list[Handler]
    otherwise: Block
    final: Block


@dataclass(slots=True, eq=False, repr=False)
class WithItem(Node):
    manager: Expression
    target: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class With(Statement):
    items: list[WithItem]
    body: Block


@dataclass(slots=True, eq=False, repr=False)
class FunctionDef(Statement):
    name: str
    decorators: list[Expression]
    parameters: list[Parameter]
    body: Block
    is_generator: bool


@dataclass(slots=True, eq=False, repr=False)
class ClassDef(Statement):
    name: str
    decorators: list[Expression]
    bases: list[Expression]
    body: Block


@dataclass(slots=True, eq=False, repr=False)
class Outlined(Statement):
    """The place of a definition that the outline holds: the `ordinal`th child of its piece."""

    ordinal: int


def dotted_name(expression: Expression) -> str:
    """`a.b.c` as it is spelled; a part that is no name is left empty."""
    if isinstance(expression, Attribute):
        return f"{dotted_name(expression.owner)}.{expression.name}"
    return expression.name if isinstance(expression, Name) else ""


def statement_of(node: Node) -> Statement:
    while not isinstance(node, Statement):
        assert node.parent is not None
        node = node.parent
    return node


def scope_of(node: Node) -> Node:
    """The `def` around it, or the outermost node where there is none."""
    while node.parent and not isinstance(node, FunctionDef):
        node = node.parent
    return node


def names_in(node: Node) -> set[str]:
    return {part.name for part in node.walk() if isinstance(part, Name)}


def around(node: Node) -> Iterator[Node]:
    """What holds it, innermost first."""
    while node.parent:
        node = node.parent
        yield node


def nearest(node: Node, *kinds: type[Node]) -> Node | None:
    """What holds it most closely, among those of these kinds."""
    return next((each for each in around(node) if isinstance(each, kinds)), None)

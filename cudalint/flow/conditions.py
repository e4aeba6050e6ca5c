"""Sets of paths, as reduced binary decision diagrams: equal sets are the same object."""

from __future__ import annotations

MAX_OPERATIONS = 300_000


class BoundError(Exception):
    """The analysis of one entry point has used up a budget."""


class Condition:
    """Combine with `&`, `|` and `~`. It is truthy if any path satisfies it."""

    __slots__ = ("_atom", "_conjunctions", "_high", "_low", "_negation", "_rank")

    def __init__(self, atom: _Atom | None, low: Condition | None, high: Condition | None) -> None:
        self._atom = atom
        self._rank = atom.rank if atom else 0
        self._low = self if low is None else low
        self._high = self if high is None else high
        self._negation: Condition | None = None
        self._conjunctions: dict[Condition, Condition] = {}

    def __bool__(self) -> bool:
        return self is not FALSE

    def __invert__(self) -> Condition:
        if self._negation is None:
            assert self._atom is not None
            self._negation = self._atom.node(~self._low, ~self._high)
            self._negation._negation = self
        return self._negation

    def __and__(self, other: Condition) -> Condition:
        if self._rank < other._rank:
            self, other = other, self
        if other is TRUE or other is self:
            return self
        if self is TRUE:
            return other
        if other is FALSE or self is FALSE or other is self._negation:
            return FALSE
        result = self._conjunctions.get(other)
        if result is None:
            low, high = (other._low, other._high) if other._rank == self._rank else (other, other)
            assert self._atom is not None
            result = self._atom.node(self._low & low, self._high & high)
            self._conjunctions[other] = result
        return result

    def __or__(self, other: Condition) -> Condition:
        return ~(~self & ~other)

    def implies(self, other: Condition) -> bool:
        return self is other or self & other is self


FALSE = Condition(None, None, None)
TRUE = Condition(None, None, None)
FALSE._negation, TRUE._negation = TRUE, FALSE


class Atoms:
    """The newest atom is tested first, so narrowing a long path by it costs one node."""

    def __init__(self) -> None:
        self._count = 0
        self.operations = 0.0

    def lift_limit(self) -> None:
        """The questions that follow a run are few, and must be answered."""
        self.operations = float("-inf")

    def fresh(self) -> Condition:
        self._count += 1
        return _Atom(self, self._count).node(FALSE, TRUE)


class _Atom:
    __slots__ = ("_atoms", "_nodes", "rank")

    def __init__(self, atoms: Atoms, rank: int) -> None:
        self.rank = rank
        self._atoms = atoms
        self._nodes: dict[tuple[Condition, Condition], Condition] = {}

    def node(self, low: Condition, high: Condition) -> Condition:
        self._atoms.operations += 1
        if self._atoms.operations > MAX_OPERATIONS:
            raise BoundError("paths")
        if low is high:
            return low
        node = self._nodes.get((low, high))
        if node is None:
            node = self._nodes[low, high] = Condition(self, low, high)
        return node

"""Sets of paths, as reduced binary decision diagrams: equal sets are the same object."""

from __future__ import annotations

MAX_OPERATIONS = 150_000
_NONE_YET: dict[Condition, Condition | None] = {}


class BoundError(Exception):
    """The analysis of one entry point has used up a budget."""


class Condition:
    """Combine with `&`, `|` and `~`. It is truthy if any path satisfies it."""

    __slots__ = ("_atom", "_conjunctions", "_high", "_low", "_negation", "_rank", "ways")

    def __init__(self, atom: _Atom | None, low: Condition | None, high: Condition | None) -> None:
        self._atom = atom
        self._rank = atom.rank if atom else 0
        self._low = self if low is None else low
        self._high = self if high is None else high
        self.ways: int = 0 if low is None or high is None else low.ways + high.ways
        """In how many separate ways it can be satisfied."""
        self._negation: Condition | None = None
        self._conjunctions: dict[Condition, Condition | None] = _NONE_YET
        """`None` for one that is only known not to be empty."""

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
            self._remember(other, result)
        return result

    def __or__(self, other: Condition) -> Condition:
        return ~(~self & ~other)

    def is_intricate(self, ways: int) -> bool:
        return self.ways > ways or (~self).ways > ways

    def given(self, known: Condition, done: dict[object, Condition] | None = None) -> Condition:
        """A condition, usually smaller, that agrees with this one wherever `known` holds."""
        if known is TRUE or self._atom is None or known is FALSE:
            return self
        if known is self or known is self._negation:
            return TRUE if known is self else FALSE
        done = {} if done is None else done
        if (self, known) not in done:
            low, high = (known._low, known._high) if known._rank >= self._rank else (known, known)
            if known._rank > self._rank:
                result = self.given(low | high, done)
            elif not (low and high):
                result = self._low.given(low, done) if low else self._high.given(high, done)
            else:
                result = self._atom.node(self._low.given(low, done), self._high.given(high, done))
            done[self, known] = result
        return done[self, known]

    def simplest_part(self) -> Condition:
        """Some of its paths, chosen by testing as few atoms as can be, and the newest."""
        queue: list[tuple[Condition, Condition]] = [(self, TRUE)]
        seen = {FALSE}
        for node, part in queue:
            if node._atom is None:
                return part if node else FALSE
            for child, low, high in ((node._low, TRUE, FALSE), (node._high, FALSE, TRUE)):
                if child not in seen:
                    seen.add(child)
                    queue.append((child, part & node._atom.node(low, high)))
        return FALSE

    def meets(self, other: Condition) -> bool:
        """Whether some path satisfies both. Much cheaper than `&`, as it stops at the first."""
        if self._rank < other._rank:
            self, other = other, self
        if other._atom is None or other is self:
            return other is not FALSE and self is not FALSE
        if other in self._conjunctions:
            return self._conjunctions[other] is not FALSE
        if other is self._negation:
            return False
        assert self._atom is not None
        self._atom.count_operation()
        low, high = (other._low, other._high) if other._rank == self._rank else (other, other)
        meets = self._low.meets(low) or self._high.meets(high)
        self._remember(other, None if meets else FALSE)
        return meets

    def _remember(self, other: Condition, conjunction: Condition | None) -> None:
        if self._conjunctions is _NONE_YET:
            self._conjunctions = {}
        self._conjunctions[other] = conjunction

    def implies(self, other: Condition) -> bool:
        return not self.meets(~other)


FALSE = Condition(None, None, None)
TRUE = Condition(None, None, None)
FALSE._negation, TRUE._negation = TRUE, FALSE
TRUE.ways = 1


class Atoms:
    """The newest atom is tested first, so narrowing a long path by it costs one node."""

    def __init__(self) -> None:
        self._count = 0
        self.operations = 0.0

    @property
    def is_running_short(self) -> bool:
        return self.operations > MAX_OPERATIONS / 12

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

    def count_operation(self) -> None:
        self._atoms.operations += 1
        if self._atoms.operations > MAX_OPERATIONS:
            raise BoundError("conditions")

    def node(self, low: Condition, high: Condition) -> Condition:
        self.count_operation()
        if low is high:
            return low
        node = self._nodes.get((low, high))
        if node is None:
            node = self._nodes[low, high] = Condition(self, low, high)
        return node

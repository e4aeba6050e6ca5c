"""Sets of paths, as reduced binary decision diagrams: equal sets are the same object."""

from __future__ import annotations

from cudalint.core.limits import LIMITS, BoundError

_NUMBERS = 625_341_585
"""More than the nodes of any run, and odd, so that pairs spread over a table."""


class Condition:
    """Combine with `&`, `|` and `~`. It is truthy if any path satisfies it."""

    __slots__ = ("_atom", "_high", "_low", "_negation", "_number", "_pair_base", "_rank", "ways")

    # There is no `__init__`: `_Atom.node` makes millions of these, and fills them in itself.
    _atom: _Atom
    _rank: int
    _low: Condition
    _high: Condition
    _negation: Condition | None
    _number: int
    """The count of operations when it was made, so conditions of two runs must not be combined."""
    _pair_base: int
    """Tables are keyed by one number for a pair, which the garbage collector need not track."""
    ways: int
    """In how many separate ways it can be satisfied."""

    def __bool__(self) -> bool:
        return self is not FALSE

    def __invert__(self) -> Condition:
        negation = self._negation
        if negation is None:
            low, high = self._low._negation, self._high._negation
            low = _not(self._low) if low is None else low
            high = _not(self._high) if high is None else high
            negation = self._negation = self._atom.node(low, high)
            negation._negation = self
        return negation

    def __and__(self, other: Condition) -> Condition:
        if self._rank < other._rank:
            self, other = other, self
        if other is TRUE or other is self:
            return self
        if other is FALSE or other is self._negation:
            return FALSE
        atom, pair = self._atom, self._pair_base + other._number
        result = atom.conjunctions.get(pair)
        if result is None:
            low, high = self._low, self._high
            if other._rank == self._rank:
                low, high = _and(low, other._low), _and(high, other._high)
            else:
                # Most nodes have a constant branch, which needs no call.
                if low is not FALSE:
                    low = other if low is TRUE else _and(low, other)
                if high is not FALSE:
                    high = other if high is TRUE else _and(high, other)
            result = atom.conjunctions[pair] = atom.node(low, high)
        return result

    def __or__(self, other: Condition) -> Condition:
        if self is FALSE or other is FALSE:
            return other if self is FALSE else self
        return _not(_and(_not(self), _not(other)))

    def is_intricate(self, ways: int) -> bool:
        return self.ways > ways or _not(self).ways > ways

    def given(self, known: Condition, done: dict[int, Condition] | None = None) -> Condition:
        """A condition, usually smaller, that agrees with this one wherever `known` holds."""
        if not known._rank or not self._rank:
            return self
        if known is self or known is self._negation:
            return TRUE if known is self else FALSE
        done, pair = {} if done is None else done, self._pair_base + known._number
        if pair not in done:
            low, high = (known._low, known._high) if known._rank >= self._rank else (known, known)
            if known._rank > self._rank:
                result = self.given(low | high, done)
            elif low is FALSE:
                result = self._high.given(high, done)
            elif high is FALSE:
                result = self._low.given(low, done)
            else:
                result = self._atom.node(self._low.given(low, done), self._high.given(high, done))
            done[pair] = result
        return done[pair]

    def simplest_part(self) -> Condition:
        """Some of its paths, chosen by testing as few atoms as can be, and the newest."""
        if self.ways < 2:
            return self
        queue, parents = [self], {FALSE: FALSE}
        for node in queue:
            if not node._rank:
                break
            for child in (node._low, node._high):
                if child not in parents:
                    parents[child] = node
                    queue.append(child)
        part = node  # Built from the oldest atom up, so that each costs one node.
        while node is not self:
            child, node = node, parents[node]
            part = node._atom.node(*((part, FALSE) if node._low is child else (FALSE, part)))
        return part

    def meets(self, other: Condition) -> bool:
        """Whether some path satisfies both. Much cheaper than `&`, as it stops at the first."""
        if self._rank < other._rank:
            self, other = other, self
        if not other._rank or other is self:
            return other is not FALSE and self is not FALSE
        atom, pair = self._atom, self._pair_base + other._number
        if pair in atom.conjunctions:
            return atom.conjunctions[pair] is not FALSE
        if other is self._negation:
            return False
        atoms = atom.atoms
        atoms.operations += 1
        if atoms.operations > atoms.limit:
            LIMITS.conditions.hit()
            raise BoundError
        low, high = self._low, self._high
        if other._rank == self._rank:
            meets = low.meets(other._low) or high.meets(other._high)
        else:
            meets = (low is not FALSE and low.meets(other)) or (
                high is not FALSE and high.meets(other)
            )
        atom.conjunctions[pair] = None if meets else FALSE
        return meets

    def implies(self, other: Condition) -> bool:
        return not self.meets(_not(other))


# An operator costs more than a call of its function, and these are the innermost loops.
_and, _not = Condition.__and__, Condition.__invert__


class Witness:
    """One path, whose open atoms are settled as it is asked to satisfy more. It makes no nodes."""

    __slots__ = ("_values",)

    def __init__(self, paths: Condition) -> None:
        """`paths` can be satisfied in one way."""
        self._values: dict[int, bool] = {}
        while paths._rank:
            value = self._values[paths._rank] = paths._low is FALSE
            paths = paths._high if value else paths._low

    def allows(self, condition: Condition) -> bool:
        return self._has_a_way(condition, {}, set())

    def takes(self, condition: Condition) -> bool:
        return self._has_a_way(condition, self._values, set())

    def _has_a_way(self, node: Condition, chosen: dict[int, bool], seen: set[Condition]) -> bool:
        values = self._values
        while node._rank in values:
            node = node._high if values[node._rank] else node._low
        if not node._rank or node in seen:
            return node is TRUE
        seen.add(node)
        first = node._high._rank <= node._low._rank
        for value in (first, not first):
            if self._has_a_way(node._high if value else node._low, chosen, seen):
                chosen[node._rank] = value
                return True
        return False


class Atoms:
    """The newest atom is tested first, so narrowing a long path by it costs one node."""

    __slots__ = ("_all", "limit", "operations")

    def __init__(self) -> None:
        self._all: list[_Atom] = []
        self.operations = 0
        self.limit = LIMITS.conditions.value

    @property
    def is_running_short(self) -> bool:
        return self.operations > self.limit // 12

    @property
    def has_room(self) -> bool:
        """For more than a run must do. Past the limit, all is lost."""
        return self.operations < self.limit // 5

    @property
    def has_reserves(self) -> bool:
        """For what the run is there for."""
        return self.operations < self.limit // 2

    def renew_limit(self) -> None:
        """For the questions that follow a run."""
        self.limit = self.operations + LIMITS.conditions.value

    def spend(self, operations: int) -> None:
        self.operations += operations
        if self.operations > self.limit:
            LIMITS.conditions.hit()
            raise BoundError

    def fresh(self) -> Condition:
        self._all.append(_Atom(self, len(self._all) + 1))
        return self._all[-1].node(FALSE, TRUE)

    def release(self) -> None:
        """Frees the tables, which are most of a run's memory, with no need for a collection.

        Afterwards `meets` is still exact, but equal sets may be two objects.
        """
        for atom in self._all:
            atom.release()


class _Atom:
    __slots__ = ("_nodes", "atoms", "conjunctions", "rank")

    def __init__(self, atoms: Atoms, rank: int) -> None:
        self.rank = rank
        self.atoms = atoms
        self._nodes: dict[int, Condition] = {}
        self.conjunctions: dict[int, Condition | None] = {}
        """Of its nodes with older ones. `None` for one that is only known not to be empty."""

    def release(self) -> None:
        for node in self._nodes.values():
            node._negation = None
        self._nodes.clear()
        self.conjunctions.clear()

    def node(self, low: Condition, high: Condition) -> Condition:
        atoms = self.atoms
        atoms.operations += 1
        if atoms.operations > atoms.limit:
            LIMITS.conditions.hit()
            raise BoundError
        if low is high:
            return low
        pair = low._pair_base + high._number
        node = self._nodes.get(pair)
        if node is None:
            node = self._nodes[pair] = Condition()
            node._atom, node._rank, node._negation = self, self.rank, None
            node._low, node._high, node.ways = low, high, low.ways + high.ways
            node._number = number = atoms.operations
            node._pair_base = number * _NUMBERS
        return node


def _constant(ways: int) -> Condition:
    """It has rank 0, and is its own branches."""
    constant = Condition()
    constant._atom, constant._rank, constant.ways = _Atom(Atoms(), 0), 0, ways
    constant._low = constant._high = constant
    constant._number = -ways  # Those of nodes start at 1.
    constant._pair_base = constant._number * _NUMBERS
    return constant


FALSE, TRUE = _constant(0), _constant(1)
FALSE._negation, TRUE._negation = TRUE, FALSE

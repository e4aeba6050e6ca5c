"""Conditions on unknown values, made so that two tests of one value agree."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Hashable

from cudalint.core.limits import LIMITS
from cudalint.flow.state.conditions import FALSE, TRUE, Atoms, Condition
from cudalint.flow.state.values import new_key


class Symbols:
    def __init__(self, atoms: Atoms) -> None:
        self._atoms = atoms
        self._keys: dict[Hashable, int] = {}
        self._facts: dict[Hashable, Condition] = {}
        self._cuts: dict[Hashable, list[tuple[float, Condition]]] = {}
        self._unmatched: dict[Hashable, Condition] = {}

    def key(self, *parts: Hashable) -> int:
        """The same parts always give the same key."""
        key = self._keys.get(parts)
        if key is None:
            key = self._keys[parts] = new_key()
        return key

    def fact(self, *parts: Hashable) -> Condition:
        fact = self._facts.get(parts)
        if fact is None:
            fact = self._facts[parts] = self._atoms.fresh()
        return fact

    def is_none(self, key: Hashable) -> Condition:
        return self.is_falsy(key) & self.fact("none", key)

    def is_falsy(self, key: Hashable) -> Condition:
        """For a number, this is being zero."""
        return self.fact("falsy", key)

    def equals(self, key: Hashable, constant: Hashable) -> Condition:
        """For what is no number. It excludes being equal to any other constant."""
        if ("equals", key, constant) not in self._facts:
            unmatched = self._unmatched.get(key, TRUE)
            matches = self._facts["equals", key, constant] = unmatched & self._atoms.fresh()
            self._unmatched[key] = unmatched & ~matches
        return self._facts["equals", key, constant]

    def at_most(self, key: Hashable, bound: float, *, is_count: bool = False) -> Condition:
        """It follows from each lower bound asked about, and implies each higher one."""
        if key not in self._cuts:
            zero = self.is_falsy(key)
            negative = FALSE if is_count else ~zero & self._atoms.fresh()
            self._cuts[key] = [(-1, negative), (0, negative | zero)]
        cuts = self._cuts[key]
        place = bisect_left(cuts, bound, key=lambda cut: cut[0])
        if place == len(cuts) or cuts[place][0] != bound:
            below = cuts[place - 1][1] if place else FALSE
            above = cuts[place][1] if place < len(cuts) else TRUE
            cuts.insert(place, (bound, below | (above & self._atoms.fresh())))
        return cuts[place][1]

    def divides(self, divisor: int, key: Hashable) -> Condition:
        """So that a step which is a multiple of 100 is also a multiple of 10."""
        if LIMITS.divisor.is_passed(divisor):
            return self.fact("multiple", key, divisor)
        divides = TRUE
        for prime in range(2, math.isqrt(divisor) + 1):
            power = 1
            while divisor % prime == 0:
                divisor, power = divisor // prime, power * prime
                divides &= self.fact("multiple", key, power)
        return divides & self.fact("multiple", key, divisor) if divisor > 1 else divides

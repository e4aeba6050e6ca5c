"""The decision diagrams against truth tables."""

import random

import pytest

from cudalint.flow.state.conditions import FALSE, Atoms, Witness

ATOMS = 5
EVERY = frozenset(range(2**ATOMS))


def single_atoms(atoms):
    """Each with the paths on which it holds."""
    return [(atoms.fresh(), frozenset(n for n in EVERY if n >> bit & 1)) for bit in range(ATOMS)]


@pytest.mark.parametrize("seed", range(5))
def test_they_behave_as_the_sets_of_paths_that_they_stand_for(seed):
    chance, atoms = random.Random(seed), Atoms()
    pool = single_atoms(atoms)
    for _ in range(150):
        (a, in_a), (b, in_b) = chance.choice(pool), chance.choice(pool)
        assert a.meets(b) == bool(in_a & in_b)
        assert a.implies(b) == (in_a <= in_b)
        assert (a is b) == (in_a == in_b)
        assert a.given(b) & b is a & b
        assert a.simplest_part().implies(a)
        assert (a.simplest_part() is FALSE) == (not in_a)
        pool.append(chance.choice([(a & b, in_a & in_b), (a | b, in_a | in_b), (~a, EVERY - in_a)]))


@pytest.mark.parametrize("seed", range(5))
def test_a_witness_is_one_path_of_all_that_it_has_taken(seed):
    chance, pool = random.Random(seed), [each for each, _ in single_atoms(Atoms())]
    for _ in range(150):
        a, b, c = (chance.choice(pool) for _ in range(3))
        witness = Witness(a.simplest_part())
        if a and witness.takes(b):
            assert not witness.allows(~a | ~b)
            assert witness.allows(c) or witness.allows(~c)
        elif a:
            assert not a.implies(b)
        pool.append(chance.choice([a & b, a | b, ~a]))

import random

import pytest

from cudalint.engine.running.stretches import Stretches


@pytest.mark.parametrize("count", [0, 1, 7, 1000])
@pytest.mark.parametrize("takers", [1, 2, 9])
def test_each_place_is_given_once_and_in_few_stretches(count, takers):
    stretches, reached, given, jumps = Stretches(count), [None] * takers, [], 0
    turns = random.Random(0)
    while stretches:
        taker = turns.randrange(takers)
        share = stretches.take(3, reached[taker])
        jumps += share.start != reached[taker]
        given += range(count)[share]
        reached[taker] = share.stop
    assert sorted(given) == list(range(count))
    assert jumps <= 10 * takers

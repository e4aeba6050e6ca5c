import random

import pytest

from cudalint.core.phrases import Phrases

WORDS = ["a.b(", ".b(", "a_b", "_c", "b.a_c", "ab", "c(", "[a]"]


@pytest.mark.parametrize("seed", range(5))
def test_they_are_found_where_a_plain_search_finds_them(seed):
    chance = random.Random(seed)
    for _ in range(200):
        wanted = chance.sample(WORDS, 3)
        code = "".join(chance.choices([*WORDS, *"abc._( "], k=3))
        phrases = Phrases(" ".join(wanted))
        assert phrases.are_in(code) == any(each in code for each in wanted), (wanted, code)


@pytest.mark.parametrize(
    ("code", "is_found"),
    [("x.to(y)", True), ("x.to", True), ("x.total", False), ("n = 12", True), ("n = 1", False)],
)
def test_a_word_may_have_to_end_and_a_pattern_counts_too(code, is_found):
    assert Phrases(".to$", r"\d\d").are_in(code) == is_found


def test_a_search_can_start_after_the_last_of_others():
    records, waits = Phrases(".record( replay"), Phrases("wait")
    assert records.last_end("wait") == 0
    for code, waits_last in (("replay a.record( wait", True), ("a.record( wait replay", False)):
        assert waits.are_in(code, records.last_end(code)) == waits_last

"""The passes that look for many clues at once, against a search for each."""

import pytest

from cudalint.core.search import Search, Sieve
from cudalint.core.triggers import Clue
from cudalint.rules.common.catalogue import all_rules

from support import PROGRAMS

TRIGGERS = {trigger for rule in all_rules().values() for trigger in rule.triggers}
FIRST = {clue for trigger in TRIGGERS for clue in trigger.first_clues}
ALL = {clue for each in TRIGGERS for group in (each.sites, *each.evidence) for clue in group}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_passes_find_what_a_search_for_each_clue_finds(newline):
    text = "".join(path.read_text(encoding="utf-8") for path in PROGRAMS).replace("\n", newline)
    search = Search(text, Sieve(FIRST, ALL, worth_compiling=0))
    plain = {clue: list(clue.offsets(text)) for clue in ALL}
    assert search.first_clues() == {clue for clue in FIRST if plain[clue]}
    assert {clue: search.offsets(clue) for clue in ALL} == plain
    assert sum(map(bool, plain.values())) > 50


def test_clues_that_overlap_or_touch_an_end_of_the_text():
    clues = [Clue("time"), Clue("time.time"), Clue("stream"), Clue("me.")]
    search = Search("time.time.stream", Sieve(clues, [], worth_compiling=0))
    assert [search.offsets(clue) for clue in clues] == [[0, 5], [0], [10], [2, 7]]

"""Which rules a file can matter to, judged by its text and that of the helpers that it imports."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from cudalint.core.search import Search
from cudalint.core.triggers import Clue, Trigger
from cudalint.engine import neighbours
from cudalint.engine.settings.options import FileOptions
from cudalint.rules.common.catalogue import all_rules, sieve
from cudalint.rules.common.declaration import Rule


class Screened(NamedTuple):
    rules: list[Rule]
    search: Search
    neighbours: list[neighbours.Neighbour]
    fires: Callable[[Trigger], bool]


def screen(path: str, text: str, options: FileOptions) -> Screened:
    own, found = Search(text, sieve()), neighbours.find(path, text, options)
    helpers = [neighbours.search(path) for path in {each.target.path for each in found}]

    def is_near(clue: Clue) -> bool:
        return own.holds(clue) or any(helper.holds(clue) for helper in helpers)

    def fires(trigger: Trigger) -> bool:
        return trigger.fires_on(is_near if helpers and trigger.needs_callers else own.holds)

    first = own.first_clues().union(*(helper.first_clues() for helper in helpers))
    candidates = _candidates(options.codes, first)
    codes = {code for trigger, users in candidates if fires(trigger) for code in users}
    return Screened([all_rules()[code] for code in sorted(codes)], own, found, fires)


@lru_cache(maxsize=4096)
def _candidates(codes: frozenset[str], first: frozenset[Clue]) -> list[tuple[Trigger, list[str]]]:
    return [each for each in _triggers(codes) if not first.isdisjoint(each[0].first_clues)]


@cache
def _triggers(codes: frozenset[str]) -> list[tuple[Trigger, list[str]]]:
    """Each with the codes of the rules that share it."""
    users: dict[Trigger, list[str]] = {}
    for code in codes:
        for trigger in all_rules()[code].triggers:
            users.setdefault(trigger, []).append(code)
    return list(users.items())

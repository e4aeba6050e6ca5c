"""Says which collective each rank was left in, and which ranks never entered it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cudalint.runtime.session import Entry

_MOST_NAMED = 8


class _Entered(NamedTuple):
    number: int
    name: str
    has_left: bool


class Collectives:
    """The ranks of a group number its collectives alike."""

    def __init__(self) -> None:
        self._last: dict[str, dict[int, _Entered]] = defaultdict(dict)
        self._members: dict[str, set[int]] = defaultdict(set)

    def add(self, event: Entry) -> None:
        group, number = str(event["args"].get("group")), event["args"].get("number")
        members = event["args"].get("ranks")
        if isinstance(members, list):
            self._members[group].update(each for each in members if isinstance(each, int))
        last = self._last[group].get(event["pid"])
        if isinstance(number, int) and (last is None or last.number <= number):
            has_left = event["cat"] != "collective"
            self._last[group][event["pid"]] = _Entered(number, event["name"], has_left)

    def hangs(self, ranks: set[int]) -> Iterator[str]:
        """NCCL's calls return at once, so a rank that is ahead of its group is still inside."""
        for group, last in self._last.items():
            members = self._members[group] & ranks
            reached = {rank: last[rank].number if rank in last else 0 for rank in members}
            is_unlike = len({each.name.partition(" ")[0] for each in last.values()}) > 1
            inside = defaultdict(set)
            for rank, (number, name, has_left) in sorted(last.items()):
                behind = frozenset(each for each in members if reached[each] < number)
                if behind or (not has_left and (is_unlike or not members)):
                    inside[name, behind].add(rank)
            for (name, behind), waiting in inside.items():
                line = f"{listed(waiting)} {'is' if len(waiting) == 1 else 'are'} in {name}"
                yield line + (f"; {listed(behind)} never entered it" if behind else "")


def listed(ranks: Collection[int]) -> str:
    names = ", ".join(map(str, sorted(ranks)[:_MOST_NAMED]))
    more = f" and {len(ranks) - _MOST_NAMED} more" * (len(ranks) > _MOST_NAMED)
    return f"rank{'s' * (len(ranks) > 1)} {names}{more}"

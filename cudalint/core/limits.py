"""Every bound on the analysis. Past one it gives up detail, and resolves doubt towards silence."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class BoundError(Exception):
    """A run has used up a budget, and ends."""


class Limit:
    def __init__(self, value: int, *, cuts_short: bool = False) -> None:
        self.value = value
        self.cuts_short = cuts_short
        """Whether some of a function's code then goes unanalysed, and not only some detail."""

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name.replace("_", " ")

    def hit(self) -> None:
        LIMITS.hits[self] = None
        LIMITS.cuts += self.cuts_short

    def is_passed(self, count: float) -> bool:
        if count > self.value:
            self.hit()
        return count > self.value

    def first(self, items: list[T]) -> list[T]:
        return items[: self.value] if self.is_passed(len(items)) else items

    def last(self, items: list[T]) -> list[T]:
        return items[-self.value :] if self.is_passed(len(items)) else items


class Limits:
    """The architecture page says what each counts, and what happens there."""

    project_files = Limit(20_000)
    file_size = Limit(2_000_000)
    re_exports = Limit(8)
    stars = Limit(48)
    classes = Limit(32)
    helper_depth = Limit(2)
    reach = Limit(500)
    namesakes = Limit(60)
    importers = Limit(12)
    caller_depth = Limit(3)
    callers = Limit(24)
    runs_of_callers = Limit(3)
    methods = Limit(32)
    registered = Limit(8)

    steps = Limit(60_000, cuts_short=True)
    conditions = Limit(150_000, cuts_short=True)
    effort = Limit(3_000, cuts_short=True)
    idle_effort = Limit(600, cuts_short=True)
    renewals = Limit(3)
    call_depth = Limit(10, cuts_short=True)
    declaration_depth = Limit(3)
    closures = Limit(40, cuts_short=True)
    paths = Limit(16, cuts_short=True)
    witnesses = Limit(8)
    contradictions = Limit(0)
    test_ways = Limit(8)
    options = Limit(10)
    option_ways = Limit(48)
    range_length = Limit(4)
    loop_rounds = Limit(8)
    nested_rounds = Limit(64)
    items = Limit(48)
    text_length = Limit(200)
    text_parts = Limit(3)
    number_size = Limit(2**63)
    divisor = Limit(1_000_000)

    operands = Limit(12)
    indices = Limit(8)
    accesses = Limit(12)
    orderings = Limit(12)
    history = Limit(500)
    recent_work = Limit(60)
    intervals = Limit(400)
    windows = Limit(64)
    terms = Limit(8)
    callbacks = Limit(8)
    loans = Limit(16)

    def __init__(self) -> None:
        self.hits: dict[Limit, None] = {}
        self.cuts = 0
        """Counts the hits that cut code short."""

    @contextmanager
    def watched(self) -> Iterator[dict[Limit, None]]:
        """Gives the limits that are hit inside the block. One analysis runs at a time."""
        outer, self.hits = self.hits, {}
        try:
            yield self.hits
        finally:
            self.hits = outer


LIMITS = Limits()

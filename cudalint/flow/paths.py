"""Runs all paths at once: there is one state, and each write holds only on the current paths."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator

from cudalint.flow.conditions import FALSE, TRUE, Atoms, Condition
from cudalint.flow.values import NO, NONE, YES, Choice, Const, Unknown, Value

MAX_OPTIONS = 10

Option = tuple[Condition, Value]


def merge(options: Iterable[Option]) -> Value:
    """One value from options that do not overlap. The last give way if there are too many."""
    merged: dict[Hashable, Option] = {}
    for outer, value in options:
        for inner, option in value.options if isinstance(value, Choice) else [(TRUE, value)]:
            if when := outer & inner:
                key = (option.value,) if isinstance(option, Const) else option
                merged[key] = (merged[key][0] | when if key in merged else when, option)
    kept = list(merged.values())
    if len(kept) > MAX_OPTIONS:
        rest = FALSE
        for when, _ in kept[MAX_OPTIONS - 1 :]:
            rest |= when
        kept[MAX_OPTIONS - 1 :] = [(rest, Unknown())]
    return Choice(kept) if len(kept) > 1 else kept[0][1] if kept else Unknown()


def either(when: Condition, then: Value, otherwise: Value) -> Value:
    if when is TRUE or then is otherwise:
        return then
    return merge([(when, then), (~when, otherwise)])


def boolean(when: Condition) -> Value:
    return either(when, YES, NO)


def _as_value(result: object) -> Value:
    return result if isinstance(result, Value) else NONE


class Paths:
    def __init__(self) -> None:
        self.atoms = Atoms()
        self.path = TRUE
        """The paths that reach the operation being run."""
        self._assumptions: dict[Condition, None] = {}

    def options(self, value: Value, within: Condition | None = None) -> list[Option]:
        path = self.path if within is None else within
        if not isinstance(value, Choice):
            return [(TRUE, value)]
        return [option for option in value.options if path & option[0]]

    def possible(self, value: Value) -> list[Value]:
        return [option for _, option in self.options(value)]

    def narrow(self, value: Value) -> Value:
        if not isinstance(value, Choice):
            return value
        options = self.options(value)
        if len(options) > 1:
            return value if len(options) == len(value.options) else Choice(options)
        return options[0][1] if options else Unknown()

    def without(self, value: Value, is_fatal: Callable[[Value], bool]) -> Value:
        """End the paths on which the value would raise, unless that would end them all."""
        if not isinstance(value, Choice):
            return value
        alive = self.path
        for when, option in value.options:
            if is_fatal(option):
                alive &= ~when
        self.path = alive or self.path
        return self.narrow(value)

    def written(self, new: Value, old: Value) -> Value:
        return either(self.path, new, old)

    def split(self, value: Value) -> Iterator[Value]:
        """Yield each option with the path narrowed to it. Never leave the loop early."""
        if not isinstance(value, Choice):
            yield value
            return
        before = alive = self.path
        for when, option in self.options(value):
            self.path = here = before & when
            yield option
            if self.path is not here:
                alive = (alive & ~when) | self.path
        self.path = alive

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        if not isinstance(value, Choice):
            return action(value)
        conditions = [when for when, _ in self.options(value)]
        results = [action(option) for option in self.split(value)]
        return merge(zip(conditions, results, strict=True))

    def each_of(self, values: list[Value], action: Callable[[list[Value]], Value]) -> Value:
        """As `each`, for every combination of options."""
        for place, value in enumerate(values):
            if isinstance(value, Choice):
                before, after = values[:place], values[place + 1 :]

                def rest(option: Value, a: list[Value] = before, b: list[Value] = after) -> Value:
                    return self.each_of([*a, option, *b], action)

                return self.each(value, rest)
        return action(values)

    def branch(
        self,
        test: Condition,
        then: Callable[[], object],
        otherwise: Callable[[], object] = lambda: None,
    ) -> Value:
        before = self.path
        yes = before & test
        if yes is before or not yes:
            return _as_value(then() if yes else otherwise())
        self.path = yes
        first = _as_value(then())
        after_first, no = self.path, before & ~test
        self.path = no
        second = _as_value(otherwise())
        self.path = before if after_first is yes and self.path is no else after_first | self.path
        return either(test, first, second)

    def assume(self, condition: Condition) -> None:
        """Note what holds in any run that matters, such as that the device is a GPU."""
        self._assumptions[condition] = None

    def is_evident(self, fault: Condition, within: Condition | None = None) -> bool:
        """Whether a path has the fault, under every assumption that lets it get here."""
        world = self.path if within is None else within
        if not world & fault:
            return False
        for assumption in self._assumptions:
            world = world & assumption or world
        return bool(world & fault)

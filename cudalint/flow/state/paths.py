"""Runs all paths at once: there is one state, and each write holds only on the current paths."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from cudalint.core.limits import LIMITS
from cudalint.flow.state.conditions import FALSE, TRUE, Atoms, Condition, Witness
from cudalint.flow.state.values import NO, NONE, UNBOUND, YES, Choice, Const, Unknown, Value
from cudalint.libraries import pytorch_tensors

ALWAYS_KEPT_WAYS = 2

Option = tuple[Condition, Value]


def merge(options: Iterable[Option]) -> Value:
    """One value from options that do not overlap. Too many or too intricate ones give way."""
    merged: dict[Hashable, Option] = {}
    for outer, value in options:
        for when, option in value.options if type(value) is Choice else ((outer, value),):
            if option is not value:
                when = outer & when
            if when is not FALSE:
                key = (option.value,) if type(option) is Const else option
                merged[key] = (merged[key][0] | when if key in merged else when, option)
    kept = [*merged.values()]
    if len(kept) < 2:
        return kept[0][1] if kept else Unknown()
    for when, _ in kept:
        if LIMITS.option_ways.is_passed(when.ways) or LIMITS.options.is_passed(len(kept)):
            return _thinned(kept)
    return Choice(kept)


def _thinned(options: list[Option]) -> Value:
    kept = [option for option in options if option[0].ways <= LIMITS.option_ways.value]
    kept, rest = kept[: LIMITS.options.value // 2], TRUE
    for when, _ in kept:
        rest &= ~when
    given_up = [option[1] for option in options if option not in kept]
    if (lost := given_up[0].blurred(given_up)) is None:
        lost = Unknown()
        lost.is_lost = True
    return Choice([*kept, (rest, lost)]) if kept else lost


def either(when: Condition, then: Value, otherwise: Value) -> Value:
    if when is TRUE or then is otherwise:
        return then
    return merge(((when, then), (~when, otherwise)))


def boolean(when: Condition) -> Value:
    if when is TRUE or when is FALSE:
        return YES if when is TRUE else NO
    return either(when, YES, NO)


def is_plain(value: Value) -> bool:
    if type(value) is Unknown:
        return value.role is None and value.origin in ("", "caller") and not value.dotted
    return value is UNBOUND or (
        type(value) is Const and not str(value.value).startswith(pytorch_tensors.DEFAULT_TYPE)
    )


def _among(choice: Choice, options: list[Option], met: Condition | None) -> Value:
    if len(options) > 1:
        return choice if len(options) == len(choice.options) else Choice(options, met)
    return options[0][1] if options else Unknown()


def _as_value(result: object) -> Value:
    return result if isinstance(result, Value) else NONE


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Paths:
    atoms: Atoms = field(default_factory=Atoms)
    path: Condition = TRUE
    """The paths that reach the operation being run."""
    _checks: list[tuple[Condition, Condition]] = field(default_factory=list)
    _stand_ins: dict[Condition, Condition] = field(default_factory=dict)
    _assumptions: dict[Condition, bool] = field(default_factory=dict)
    """Each with whether a run that breaks it is of no interest."""
    _narrowings: list[tuple[Condition, Condition]] = field(default_factory=list)
    """The paths before and after each time that a bound gave some up."""

    def options(self, value: Value, within: Condition | None = None) -> list[Option]:
        if type(value) is not Choice:
            return [(TRUE, value)]
        path = self.path if within is None else within
        if value.last_path is not path:
            met = []
            for option in value.options:
                if path.meets(option[0]):
                    met.append(option)
            value.last_path, value.on_last_path = path, met
        return value.on_last_path

    def possible(self, value: Value) -> list[Value]:
        if type(value) is not Choice:
            return [value]
        return [option for _, option in self.options(value)]

    def narrow(self, value: Value) -> Value:
        if type(value) is not Choice:
            return value
        return _among(value, self.options(value), self.path)

    def without(self, value: Value, is_fatal: Callable[[Value], bool]) -> Value:
        """End the paths on which the value would raise, unless that would end them all."""
        if type(value) is not Choice:
            return value
        options, met = self.options(value), self.path
        kept = [option for option in options if not is_fatal(option[1])]
        if 0 < len(kept) < len(options):
            for when, option in options:
                if is_fatal(option):
                    self.path = self.path & ~self.simplified(when) or self.path
        return _among(value, kept or options, met)

    def written(self, new: Value, old: Value, born: Condition = TRUE) -> Value:
        """`born` is where the variable exists at all, which its conditions need not repeat."""
        return either(self.path.given(born), new, old)

    @property
    def most_ways(self) -> int:
        return ALWAYS_KEPT_WAYS if self.atoms.is_running_short else LIMITS.paths.value

    def bound_path(self, wanted: Iterable[Condition]) -> None:
        """Give up some paths if they have grown too many. The first wishes count most."""
        if self.path.ways > self.most_ways:
            LIMITS.paths.hit()
            kept = self.path
            for wish in wanted:
                if (part := kept & wish) and (part is kept or self.is_usual(part)):
                    kept = part
            # On a path that nothing can take, no later fault would count.
            part = self._feasible_part(kept)
            if not part and kept is not self.path:
                kept = self.path
                part = self._feasible_part(kept)
            if not self.is_usual(part):
                part = self._feasible_part(self._usual_part(kept))
            self._narrowings.append((self.path, part or kept.simplest_part()))
            self.path = self._narrowings[-1][1]

    @property
    def has_given_up_paths(self) -> bool:
        return bool(self._narrowings)

    def is_all_that_a_bound_kept(self, paths: Condition) -> bool:
        return any(after is paths for _, after in self._narrowings[-1:])

    def was_given_up(self, paths: Condition) -> bool:
        """Whether it may be only for a bound that none of them is among the running ones."""
        self.atoms.spend(len(self._narrowings))
        return any(
            not after.meets(paths) and before.meets(paths) and self.path.meets(after)
            for before, after in reversed(self._narrowings)
        )

    def split(self, value: Value) -> Iterator[Value]:
        """Yield each option with the path narrowed to it. Never leave the loop early."""
        if type(value) is not Choice:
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
        if type(value) is not Choice:
            return action(value)
        options = self.options(value)
        results = [(options[n][0], action(option)) for n, option in enumerate(self.split(value))]
        return merge(results)

    def each_of(self, values: list[Value], action: Callable[[list[Value]], Value]) -> Value:
        """As `each`, for every combination of options."""
        for place, value in enumerate(values):
            if type(value) is Choice:
                return self._each_at(place, values, action)
        return action(values)

    def _each_at(
        self, place: int, values: list[Value], action: Callable[[list[Value]], Value]
    ) -> Value:
        before, after = values[:place], values[place + 1 :]
        return self.each(values[place], lambda one: self.each_of([*before, one, *after], action))

    def branch(
        self,
        test: Condition,
        then: Callable[[], object],
        otherwise: Callable[[], object] = lambda: None,
    ) -> Value:
        before = self.path
        yes = before & test
        if yes is before or yes is FALSE:
            return _as_value(otherwise() if yes is FALSE else then())
        self.path = yes
        first = _as_value(then())
        after_first, no = self.path, before & ~test
        self.path = no
        second = _as_value(otherwise())
        self.path = before if after_first is yes and self.path is no else after_first | self.path
        return either(test, first, second)

    def simplified(self, test: Condition) -> Condition:
        """An intricate test gives way to an atom of its own, which still agrees with itself."""
        if test is TRUE or test is FALSE:
            return test
        if test not in self._stand_ins:
            if not test.is_intricate(LIMITS.test_ways.value):
                return test
            if not (relative := test.given(self.path)).is_intricate(LIMITS.test_ways.value):
                return relative
            LIMITS.test_ways.hit()
            atom = self.atoms.fresh()
            self._stand_ins.update({test: atom, ~test: ~atom})
        return self._stand_ins[test]

    def survive(self, check: Condition) -> None:
        """Go on where a check passes. It is kept aside, since long paths slow every step."""
        if not self.path.meets(check):
            self.path = FALSE
        elif check is not TRUE:
            self._checks.append((self.path, check))

    def assume(self, condition: Condition) -> None:
        """Note what holds in any run that matters, such as that the device is a GPU."""
        self._assumptions[condition] = True

    def prefer(self, condition: Condition) -> None:
        """Note what holds unless the code says otherwise, as that a loop has a second round."""
        self._assumptions.setdefault(condition, False)

    def is_usual(self, world: Condition) -> bool:
        return all(map(world.meets, self._assumptions))

    def matters(self, world: Condition) -> bool:
        """Whether it lies off every branch that is only there for a run with no GPU."""
        return all(world.meets(each) for each, is_firm in self._assumptions.items() if is_firm)

    def is_evident(self, fault: Condition, within: Condition | None = None) -> bool:
        """Whether a path has the fault, under every assumption that lets it get here."""
        world = self.path if within is None else within
        if not world.meets(fault):
            return False
        return self._feasible_part(self._usual_part(world) & fault) is not FALSE

    def _usual_part(self, paths: Condition) -> Condition:
        for assumption in self._assumptions:
            paths = paths & assumption or paths
        return paths

    def _feasible_part(self, paths: Condition) -> Condition:
        """Some on which all checks can pass. Each that a try fails narrows the next try."""
        for _ in range(LIMITS.witnesses.value):
            part = paths.simplest_part()
            if part is FALSE or (broken := self._broken_by(Witness(part))) is None:
                return part
            paths &= broken
        LIMITS.witnesses.hit()
        return FALSE

    def _broken_by(self, witness: Witness) -> Condition | None:
        self.atoms.spend(len(self._checks))
        for path, check in self._checks:
            if witness.allows(~check) and witness.allows(path):
                if not witness.takes(check) and not witness.takes(~path):
                    return ~path | check
        for test, atom in reversed(self._stand_ins.items()):  # A test holds only older atoms.
            if not witness.allows(~atom) and not witness.takes(test):
                return ~atom | test
        return None

"""Which runs a file gets. Each seed runs alone, and its callers if they can change a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from cudalint.core.limits import LIMITS
from cudalint.core.signs import signs
from cudalint.flow.gpu.observations.base import Observation
from cudalint.flow.gpu.observations.of_devices import DefaultedCall
from cudalint.flow.gpu.observations.of_races import LeftRunning, Race
from cudalint.flow.gpu.races import inputs, protocols
from cudalint.flow.starts import class_order, ownership, runs
from cudalint.flow.starts.drivers import Start
from cudalint.flow.starts.runs import Run
from cudalint.flow.state.modules import Sight
from cudalint.index.units import Unit
from cudalint.project.seeds import Route, Seed
from cudalint.syntax import operations as op

_SWITCHES = "set_device device_context lose_device"
_ENTERS = "set_stream stream_context"
_ORDERS = "order_after_stream"


class Schedule:
    def __init__(self, sight: Sight, *, is_strict: bool, checks_lifetimes: bool) -> None:
        self._is_strict = is_strict
        self._sight = sight
        self._checks_lifetimes = checks_lifetimes
        self._runs: dict[tuple[Unit, ...], Run] = {}
        self._confirmed: set[Start] = set()
        self._left_running: set[op.Node] = set()
        self.amiss_alone: set[object] = set()
        """The sites at which the file's own code goes wrong with no help from another's."""

    def run_all(self, seeds: list[Seed]) -> list[Run]:
        alone = dict(self._run_alone(seeds))
        self._run_callers(
            (self._sight.project.routes(seed.unit, concern), _goal([seed]))
            for seed in seeds
            for concern in seed.concerns
            if concern.open_when in alone[seed.unit].left_open | self._left_to_callers(seed.unit)
        )
        while due := [run for run in self._runs.values() if run.start not in self._confirmed]:
            self._confirm(due[0])
        return list(self._runs.values())

    def _left_to_callers(self, unit: Unit) -> set[str]:
        """A stopwatch times nothing of its own."""
        return {"timing"} if self._sight.project.near(unit) & signs("open_clock") else set()

    def _run_alone(self, seeds: list[Seed]) -> Iterator[tuple[Unit, Run]]:
        """The methods of a class go together, but for those that another of them calls."""
        for _, group in groupby(
            seeds, lambda seed: (seed.concerns and seed.unit.owner) or seed.unit
        ):
            left = list(group)
            while left:
                inner = {
                    n for s in left for n in class_order.own_attributes(s.unit) - {s.unit.name}
                }
                inner -= {s.unit.name for s in left if class_order.ends_a_timer(s.unit)}
                outer = [seed for seed in left if seed.unit.name not in inner] or left[:1]
                targets = tuple(seed.unit for seed in outer)
                run = self._run(Start(targets, _goal(left), may_put_off=True))
                done = [s for s in left if s.unit in run.start.targets or s.unit in run.judged]
                yield from ((seed.unit, run) for seed in done)
                left = [seed for seed in left if seed not in done]

    def _confirm(self, run: Run) -> None:
        """What seems amiss is judged through the callers, or else with an eye to what they do."""
        self._confirmed.add(run.start)
        amiss = filter(self._is_suspect, run.observations)
        ends = [site.node for seen in amiss for site in (seen.site, *(seen.causes or ()))]
        if not ends:
            return
        start = run.start._replace(is_careful=True, suspects=frozenset(_with_holders(ends)))
        careful = self._again(start).observations
        suspects = list(filter(self._is_suspect, careful))
        if start.targets[0].file is self._sight.home.index:
            self.amiss_alone.update(seen.site.node for seen in suspects if seen.causes)
        project, roots = self._sight.project, dict.fromkeys(s.root for s in suspects if s.root)
        if routes := [route for root in roots for route in project.above(root)]:
            # This run may leave methods out, and no caller excuses what was local in them.
            seen = self._again(self._with_callers(start, routes, suspects)).observations
            seen += [each for each in careful if each.is_local]
        elif any(map(self._may_be_set_up_by_strangers, suspects)):
            seen = self._again(start._replace(callers_switch=True)).observations
            seen += [each for each in careful if each.is_local]
        if routes and not LIMITS.caller_depth.is_passed(len(start.way) + 1):
            self._run_callers(
                ([Route(each, start.way | {root}) for each in project.callers.of(root)], start.goal)
                for root in roots
            )

    def _may_be_set_up_by_strangers(self, seen: Observation) -> bool:
        """A rank's method is called on an unknown object, in a project that sets devices."""
        is_a_ranks = (
            isinstance(seen, DefaultedCall) and seen.stray and seen.stray.evidence == "rank"
        )
        if not (is_a_ranks and seen.root and seen.root.owner) or self._is_strict:
            return False
        callers = self._sight.project.callers
        return callers.is_named_elsewhere(seen.root) and callers.sets_a_device(seen.root.file)

    def _with_callers(
        self, start: Start, routes: list[Route], suspects: list[Observation]
    ) -> Start:
        project, owner = self._sight.project, start.targets[0].owner
        faulty = (ownership.unit_of(each.site) for each in suspects if isinstance(each, Race))
        own = frozenset(owner.children if owner else ()).union(faulty)
        # Through a wrapper of the suspects alone, a caller would answer for their own waits.
        others = own.difference(each.root for each in suspects)
        apart = own.union(
            e.caller for e in routes if others.isdisjoint(project.uses.used(e.caller))
        )
        doings = [(caller, project.uses.doings(caller, way, apart)) for caller, way in routes]
        lasting = {each: project.uses.surroundings(*each, own) for each in routes}
        is_cut = project.has_callers_out_of_reach(routes) and not self._is_strict
        # A function that orders a stream against the current one is not called on it.
        tells_them_apart = all(ownership.unit_of(each.site).shows(_ORDERS) for each in suspects)
        return start._replace(
            has_callers=True,
            callers_wait=any(
                done & signs("blocks") for caller, done in doings if caller not in own
            ),
            callers_switch=is_cut or self._may_surround(lasting, _SWITCHES),
            callers_enter=not tells_them_apart and self._may_surround(lasting, _ENTERS),
            callers_place=any(done & signs("set_default_device") for _, done in doings),
            callers_order=any(done & signs(protocols.ORDERS) for _, done in doings),
        )

    def _may_surround(self, lasting: dict[Route, int], names: str) -> bool:
        """What must be proven needs such a caller on every way down from a program's top."""
        doers = {route.caller for route, done in lasting.items() if done & signs(names)}
        tops = (each for each in lasting if self._is_strict and each.caller.kind == "module")
        return bool(doers) and not any(doers.isdisjoint((e.caller, *e.way)) for e in tops)

    def _is_suspect(self, seen: Observation) -> bool:
        is_a_guess = isinstance(seen, DefaultedCall) and seen.is_a_guess
        is_amiss = (
            seen.causes is not None and not seen.is_local and (self._is_strict or not is_a_guess)
        )
        return is_amiss and (ownership.passes_through_home(seen.site) or self._may_stand_in(seen))

    def _may_stand_in(self, seen: Observation) -> bool:
        """Another file's race is reported in place of a stream that this one leaves running."""
        made = seen.earlier.stream.made if isinstance(seen, Race) else None
        return made is not None and made.node in self._left_running

    def _run_callers(self, wanted: Iterable[tuple[Iterable[Route], int]]) -> None:
        """Each caller runs once, for all the routes and goals that lead through it."""
        limit, due = LIMITS.runs_of_callers, dict[Unit, Start]()
        for routes, goal in wanted:
            for caller, way in limit.first(list(islice(routes, limit.value + 1))):
                done = self._runs.get((caller,))
                is_blind = done and goal & inputs.SWITCHES and not done.start.goal & inputs.SWITCHES
                if done is None or is_blind or not way <= done.judged | done.start.way:
                    so_far = due.get(caller) or (done.start if done else Start((caller,), 0))
                    due[caller] = Start((caller,), goal | so_far.goal, way | so_far.way)
        for start in due.values():
            self._run(start)

    def _again(self, start: Start) -> Run:
        self._confirmed.add(start)
        return self._run(start)

    def _run(self, start: Start) -> Run:
        module = self._sight.module(start.targets[0].file)
        run = Run(start, [], set(), set(), [], set())
        if module:
            run = runs.run(self._sight, module, start, checks_lifetimes=self._checks_lifetimes)
        self._runs[run.start.targets] = run
        left = (each.stream.made for each in run.observations if isinstance(each, LeftRunning))
        self._left_running.update(each.node for each in left if each)
        return run


def _with_holders(nodes: Iterable[op.Node | None]) -> Iterator[op.Node]:
    return (each for node in nodes if node for each in (node, *op.around(node)))


def _goal(seeds: list[Seed]) -> int:
    return signs(" ".join(f"{c.sites} {c.helpers}" for seed in seeds for c in seed.concerns))

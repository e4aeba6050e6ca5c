"""Which functions of a file the rules need run, and from which of their callers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from cudalint.core.limits import LIMITS
from cudalint.core.signs import Concern, signs
from cudalint.index.units import FileIndex, Unit
from cudalint.project.callers import Callers
from cudalint.project.files import Files, Tracer, remembered
from cudalint.project.names import Names
from cudalint.project.offers import Offers
from cudalint.project.uses import Uses

_ONLY_ITS_OWN = signs("chooses runs_a_model device_context make_thread make_pool")
_TELLS_THE_RANK = signs("rank named_rank rank_in_a_group")
"""A test for the first rank is mostly written on top of a getter."""
_LEFT_TO_A_CALLER = signs("open_interval open_clock open_stream")


class Seed(NamedTuple):
    unit: Unit
    concerns: list[Concern]


class Route(NamedTuple):
    caller: Unit
    way: frozenset[Unit]
    """The functions through which it calls the seed."""


class Project:
    def __init__(
        self, files: Files, source_roots: tuple[str, ...], configured: dict[str, str], helpers: str
    ) -> None:
        """`helpers` are the signs for which any rule looks into the functions that are called."""
        self._wanted = signs(f"{helpers} make_kernel namespace")
        self.tracer = Tracer(files)
        self.names = Names(self.tracer, source_roots)
        self.uses = Uses(self.names, configured)
        self._offers = Offers(self.names)
        self.callers = Callers(self.uses)

    def may_have_seeds(self, path: str, concerns: list[Concern]) -> bool:
        """With no parse: whether it has a word that a site needs, or imports a helper."""
        sites = signs(" ".join(f"{each.sites} {each.helpers}" for each in concerns))
        has_a_site = signs(self.names.glance(path)["signs"]) & sites
        return bool(has_a_site or self._offers.taken(path, self._wanted))

    def seeds(self, file: FileIndex, concerns: list[Concern]) -> list[Seed]:
        """Any other function of the file lacks something that each fault needs."""
        every = (Seed(unit, self.concerns_of(unit, concerns)) for unit in file.runnable())
        return [seed for seed in every if seed.concerns]

    def concerns_of(self, unit: Unit, concerns: list[Concern]) -> list[Concern]:
        near = self.near(unit)
        fitting = (c for c in concerns if unit.shows(c.sites) or near & signs(c.helpers))
        return [
            each
            for each in fitting
            if not each.own or self._adds(unit) & signs(each.own)
            if _has_evidence(self._setting(unit, each), each) or any(self.routes(unit, each))
        ]

    @remembered
    def _adds(self, unit: Unit) -> int:
        """Its own signs, and those of the constants and plain results that it names."""
        values = self._results(unit)
        further = (e.signs & _TELLS_THE_RANK for each in values for e in self._results(each))
        return unit.signs | reduce(or_, (*(e.signs for e in values), *further), 0) & ~_ONLY_ITS_OWN

    def _results(self, unit: Unit) -> list[Unit]:
        named = self.uses.named(unit) if unit.references else ()
        return list(filter(None, (each.result if each.kind == "def" else each for each in named)))

    @remembered
    def near(self, unit: Unit) -> int:
        """Its signs, and those of the helpers that it calls, if any of them has a wanted one."""
        nearby, top = self._offers.near(unit.file.path, self._wanted), unit
        while top.owner:
            top = top.owner
        if top not in nearby and not (unit.kind == "module" and nearby):
            return unit.signs
        found, named = unit.signs, self.uses.named(unit)
        called = unit.attributes.split()
        classes = (self.names.members(e) for e in named if e.kind == "class" and e.name in called)
        made = [each for members in classes for each in members.get("__init__", ())]
        for helper in self.uses.used(unit):
            if helper.name != "__init__" or helper in made or helper in named:
                brought = self._brought_by(helper, unit)
                is_far = brought & self._wanted & ~found and helper.file is not unit.file
                found |= 0 if is_far and self.callers.is_popular(helper) else brought
        return found

    def _brought_by(self, helper: Unit, caller: Unit) -> int:
        """What lies further down is judged from there, through its callers."""
        if helper.kind != "def":
            functions = (each for each in self.uses.named(helper) if each.kind == "def")
            return reduce(or_, (self.uses.summary(each, 0) for each in (helper, *functions)))
        if helper.file is caller.file or helper.shows("pauses") or len(helper.references) == 1:
            return self.uses.summary(helper, 1)
        depth = int(self._offers.has_own(helper.file.path, _LEFT_TO_A_CALLER))
        return self.uses.summary(helper, 0) | self.uses.summary(helper, depth) & _LEFT_TO_A_CALLER

    def routes(self, unit: Unit, concern: Concern) -> Iterator[Route]:
        """From the nearest callers that have a value which the concern needs."""
        wanted = signs(concern.callers)
        for route in self.above(unit, until=wanted) if wanted else ():
            if self.uses.values(route.caller, route.way) & wanted:
                setting = reduce(
                    or_, (self._setting(e, concern) for e in (route.caller, *route.way))
                )
                yield from [route] * _has_evidence(setting, concern)

    def _setting(self, unit: Unit, concern: Concern) -> int:
        """A clock times whatever is called, and the other faults need a value at hand."""
        is_timing = concern.open_when == "timing"
        called = self.uses.summary(unit, LIMITS.helper_depth.value) if is_timing else 0
        wanted = signs(concern.helpers)
        used = self.uses.used(unit) if wanted and not unit.signs & wanted else ()
        helpers = (self.uses.values(each) for each in used if self.uses.summary(each, 1) & wanted)
        return reduce(or_, helpers, self.uses.values(unit) | called)

    def above(self, unit: Unit, until: int = 0) -> Iterator[Route]:
        """Its callers, and theirs, nearest first. It stops at one with such signs."""
        queue, seen = [Route(unit, frozenset())], {unit}
        for callee, way in queue:
            callers = [each for each in self.callers.of(callee) if each not in seen]
            if callers and self.tracer.is_passed(LIMITS.caller_depth, len(way) + 1):
                continue
            for caller in callers:
                if self.tracer.is_passed(LIMITS.callers, len(seen)):
                    return
                seen.add(caller)
                route = Route(caller, way | {callee})
                yield route
                queue += [route] * (not until or not self.uses.values(*route) & until)

    def has_callers_out_of_reach(self, routes: list[Route]) -> bool:
        highest = (each.caller for each in routes if len(each.way) >= LIMITS.caller_depth.value)
        return len(routes) >= LIMITS.callers.value or any(map(self.callers.of, highest))


def _has_evidence(setting: int, concern: Concern) -> bool:
    return all(setting & signs(group) for group in concern.evidence)

"""All that the runs for one file saw. Rules read nothing else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from cudalint.core.limits import Limit
from cudalint.flow.gpu.observations.base import Observation
from cudalint.flow.gpu.observations.of_calls import (
    CaptureWait,
    DroppedContext,
    DroppedStatus,
    UncalledWait,
    WaitForEach,
)
from cudalint.flow.gpu.observations.of_clocks import ClockInterval, EarlyStart, WrongUnit
from cudalint.flow.gpu.observations.of_devices import (
    DefaultedCall,
    DroppedMap,
    OnTheFirstGpu,
    StreamUse,
    UnprovenThread,
)
from cudalint.flow.gpu.observations.of_events import (
    EventWait,
    IntervalRead,
    MissedWork,
    RecordMoved,
)
from cudalint.flow.gpu.observations.of_races import (
    DroppedHandle,
    EarlyFree,
    LeftRunning,
    MisusedBuffer,
    NeverWaited,
    OnlyJoined,
    OwnStreamRecorded,
    OwnWait,
    Race,
    ThrownAway,
    Unjoined,
    UntoldUpload,
)
from cudalint.flow.gpu.observations.of_ranks import (
    GroupOfMembers,
    LoneBreak,
    LoneCollective,
    LoneStop,
)
from cudalint.flow.gpu.remedies.surroundings import Scene, Surroundings
from cudalint.flow.state.sites import Site
from cudalint.index.units import Unit
from cudalint.syntax import operations as op

ObservationT = TypeVar("ObservationT", bound=Observation)


class Analysis:
    """The observations of all of one file's runs."""

    def __init__(self) -> None:
        self.observations: list[Observation] = []
        self.hits: list[tuple[Limit, Unit | None]] = []
        """Each with the function whose run hit it."""
        self.own_calls: set[op.Node] = set()
        """Where the project's own code may be called."""
        self.inert_calls: set[op.Node] = set()
        """Those that leave every event and variable alone."""
        self.rehearse: Callable[[dict[op.Node, list[Scene]]], None] = lambda watched: None
        """Runs it all again, warily, and fills in the scenes of the statements that it is given."""
        self._scenes: dict[op.Node, list[Scene]] | None = None
        self.is_strict = False
        """Whether a default rule also reports what it leaves to `--strict`."""

    def around(self, site: Site) -> Surroundings:
        """Of the statement that a fix would go before. Asking completes the sets of calls."""
        if self._scenes is None:
            sites = [site for seen in self.observations for site in seen.sites_of_fixes]
            self._scenes = {op.statement_of(each.at_home.node): [] for each in sites}
            self.rehearse(self._scenes)
        return Surroundings(self._scenes.get(op.statement_of(site.at_home.node), []))

    def interval_reads(self) -> list[list[IntervalRead]]:
        return self._visits(IntervalRead)

    def event_waits(self) -> list[list[EventWait]]:
        return self._visits(EventWait)

    def moved_records(self) -> list[list[RecordMoved]]:
        return self._visits(RecordMoved)

    def defaulted_calls(self) -> list[list[DefaultedCall]]:
        return self._visits(DefaultedCall)

    def stream_uses(self) -> list[list[StreamUse]]:
        return self._visits(StreamUse)

    def uncalled_waits(self) -> list[list[UncalledWait]]:
        return self._visits(UncalledWait)

    def dropped_contexts(self) -> list[list[DroppedContext]]:
        return self._visits(DroppedContext)

    def clock_intervals(self) -> list[list[ClockInterval]]:
        return self._visits(ClockInterval)

    def missed_work(self) -> list[list[MissedWork]]:
        return self._visits(MissedWork)

    def races(self, kind: str) -> list[list[Race]]:
        """Of two in one statement with the same access, the first: one wait mends both."""
        chosen: dict[tuple[op.Node, ...], list[Race]] = {}
        for each in self._visits(Race):
            if visits := [race for race in each if race.kind == kind and race.is_certain]:
                site = visits[0].site
                lines = (op.statement_of(end.node) for end in (site, site.at_home))
                chosen.setdefault((*lines, visits[0].earlier.site.node), visits)
        return list(chosen.values())

    def early_frees(self) -> list[list[EarlyFree]]:
        return self._visits(EarlyFree)

    def untold_uploads(self) -> list[list[UntoldUpload]]:
        return self._visits(UntoldUpload)

    def capture_waits(self) -> list[list[CaptureWait]]:
        return self._visits(CaptureWait)

    def dropped_statuses(self) -> list[list[DroppedStatus]]:
        return self._visits(DroppedStatus)

    def wrong_units(self) -> list[list[WrongUnit]]:
        return self._visits(WrongUnit)

    def early_starts(self) -> list[list[EarlyStart]]:
        return self._visits(EarlyStart)

    def unjoined_streams(self) -> list[list[Unjoined]]:
        return self._visits(Unjoined)

    def writes_left_running(self) -> list[list[LeftRunning]]:
        return self._visits(LeftRunning)

    def streams_thrown_away(self) -> list[list[ThrownAway]]:
        return self._visits(ThrownAway)

    def work_with_no_wait(self) -> list[list[NeverWaited]]:
        return self._visits(NeverWaited)

    def work_that_is_only_joined(self) -> list[list[OnlyJoined]]:
        return self._visits(OnlyJoined)

    def own_waits(self) -> list[list[OwnWait]]:
        return self._visits(OwnWait)

    def own_streams_recorded(self) -> list[list[OwnStreamRecorded]]:
        return self._visits(OwnStreamRecorded)

    def work_on_the_first_gpu(self) -> list[list[OnTheFirstGpu]]:
        return self._visits(OnTheFirstGpu)

    def dropped_handles(self) -> list[list[DroppedHandle]]:
        return self._visits(DroppedHandle)

    def dropped_maps(self) -> list[list[DroppedMap]]:
        return self._visits(DroppedMap)

    def unproven_threads(self) -> list[list[UnprovenThread]]:
        return self._visits(UnprovenThread)

    def misused_buffers(self) -> list[list[MisusedBuffer]]:
        return self._visits(MisusedBuffer)

    def lone_collectives(self) -> list[list[LoneCollective]]:
        return self._visits(LoneCollective)

    def groups_of_members(self) -> list[list[GroupOfMembers]]:
        return self._visits(GroupOfMembers)

    def lone_breaks(self) -> list[list[LoneBreak]]:
        return self._visits(LoneBreak)

    def lone_stops(self) -> list[list[LoneStop]]:
        return self._visits(LoneStop)

    def waits_for_each(self) -> list[list[WaitForEach]]:
        return self._visits(WaitForEach)

    def _visits(self, kind: type[ObservationT]) -> list[list[ObservationT]]:
        """One list for each place in the code. A visit that expects the error is left out."""
        by_place: dict[tuple[op.Node, op.Node], list[ObservationT]] = defaultdict(list)
        for seen in self.observations:
            if isinstance(seen, kind) and not seen.expects_error:
                by_place[seen.site.node, seen.site.at_home.node].append(seen)
        return list(by_place.values())

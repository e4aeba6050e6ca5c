"""Says how far each GPU lags its host, and which rank is late or has stopped."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median

from cudalint.report.text import plural
from cudalint.runtime.session import Entry
from cudalint.runtime.timeline.hangs import Collectives, listed
from cudalint.runtime.timeline.trace_file import HOST_TRACK

_PHASES = ("forward", "backward", "communication", "optimizer")
_SOURCES = {"ddp": "DDP", "fsdp": "FSDP", "optimizer": "optimizer"}
"""What a job's steps come from: the first of these that it has."""
_EDGES = [(phase, edge) for phase in _PHASES for edge in "BE"]
_BEFORE_THE_RANKS_MEET = 4
"""The edges up to the end of backward. Past them, every rank waits for the last."""
_LARGEST_JOB = 1_000_000
_LEAST_MS = 2.0
_LEAST_SHARE_OF_A_STEP = 0.1

Times = dict[tuple[int, int], dict[int, float]]
"""For a step and an edge: when each rank got there, in milliseconds."""


def summarise(events: Iterable[Entry]) -> list[str]:
    phases: dict[tuple[str, bool], Times] = defaultdict(lambda: defaultdict(dict))
    lags: dict[int, array[float]] = defaultdict(lambda: array("f"))
    ranks, joined, exited = set[int](), set[int](), set[int]()
    collectives, world = Collectives(), 0
    for event in filter(_is_well_formed, events):
        rank, arguments, ms = event["pid"], event["args"], event["ts"] / 1000
        kind = str(event.get("cat", "ddp"))
        ranks.add(rank)
        if isinstance(arguments.get("host_ts"), (int, float)):
            lags[rank].append(max(ms - arguments["host_ts"] / 1000, 0))
        if kind in ("join", "exit"):
            (joined if kind == "join" else exited).add(rank)
            size = arguments.get("world")
            world = max(world, size) if isinstance(size, int) and size < _LARGEST_JOB else world
        elif kind.startswith("collective"):
            collectives.add(event)
        elif (event["name"], event.get("ph")) in _EDGES and isinstance(arguments.get("step"), int):
            times = phases[kind, event.get("tid") == HOST_TRACK]
            times[arguments["step"], _EDGES.index((event["name"], event["ph"]))][rank] = ms
    if not ranks:
        return ["The timeline is empty: no event was recorded, and no step ran."]
    source = next((each for each in _SOURCES if (each, True) in phases), "")
    host, gpu = phases[source, True], phases[source, False]
    if source == "optimizer" and not any(_EDGES[edge][0] == source for _, edge in host):
        source, host, gpu = "", {}, {}
    steps = plural(len({step for step, _ in host}), f"{_SOURCES.get(source, '')} step".strip())
    lines = [f"Timeline: {plural(len(ranks), 'rank')}, {steps}."]
    lines += [
        f"rank {rank}: the GPU lags the host by {median(lag):.1f} ms (median), "
        f"{max(lag):.1f} ms at most"
        for rank, lag in sorted(lags.items())
    ] or ["There are no GPU times, so these are host times only."]
    late = list(_late(host, "")) or list(_late(gpu, " on the GPU"))
    compared = any(len(arrivals) > 1 for arrivals in host.values())
    lines += (late or ["No rank is late."] * compared) + list(_stopped(host, joined, exited))
    if absent := set(range(world)) - ranks:
        lines.append(f"{listed(absent)} of {world} never joined, or ran on another machine")
    return lines + list(collectives.hangs(ranks))


def _is_well_formed(event: Entry) -> bool:
    kinds = {"pid": int, "ts": (int, float), "args": dict, "name": str}
    return all(isinstance(event.get(key), kind) for key, kind in kinds.items())  # type: ignore[arg-type]


def _late(times: Times, where: str) -> Iterator[str]:
    """A rank that is late at one edge stays late at the next, so the first such edge is named."""
    first = min((edge for _, edge in times), default=0)
    starts = sorted(min(each.values()) for (_, edge), each in times.items() if edge == first)
    step_ms = median(b - a for a, b in pairwise(starts)) if starts[1:] else 0
    least = max(_LEAST_MS, step_ms * _LEAST_SHARE_OF_A_STEP)
    behind: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (_, edge), arrivals in times.items():
        if edge < _BEFORE_THE_RANKS_MEET and len(arrivals) > 1:
            usual = sorted(arrivals.values())[(len(arrivals) - 1) // 2]
            for rank, ms in arrivals.items():
                behind[rank][edge].append(ms - usual)
    for rank, by_edge in sorted(behind.items()):
        late = {e: [ms for ms in all_ms if ms > least] for e, all_ms in sorted(by_edge.items())}
        often = {e: ms for e, ms in late.items() if len(ms) * 2 > len(by_edge[e])}
        worst = max((median(ms) for ms in often.values()), default=0)
        for edge in [edge for edge in often if median(often[edge]) * 2 >= worst][:1]:
            phase, side = _EDGES[edge]
            place = f"the {'start' if side == 'B' else 'end'} of {phase}{where}"
            share = f"{len(often[edge])} of {plural(len(by_edge[edge]), 'step')}"
            yield f"rank {rank} is late: {median(often[edge]):.0f} ms at {place}, in {share}"


def _stopped(times: Times, joined: set[int], exited: set[int]) -> Iterator[str]:
    """The others hang a little further on, waiting for it, so only the hindmost are named."""
    reached = {rank: place for place in sorted(times) for rank in times[place]}
    hindmost = min(reached.values(), default=None)
    is_level = hindmost == max(reached.values(), default=None)
    ended = {r for r, (_, edge) in reached.items() if is_level and _EDGES[edge][1] == "E"} & exited
    # A rank may well take no steps, if it ends and keeps no other waiting.
    absent = joined - reached.keys() - (exited if ended == reached.keys() else set())
    if reached and absent:
        yield from (f"rank {rank} stopped before its first step" for rank in sorted(absent))
        return
    for rank, (step, edge) in sorted(reached.items()):
        phase, side = _EDGES[edge]
        if (step, edge) == hindmost and rank not in ended:
            yield f"rank {rank} stopped in step {step}, {'in' if side == 'B' else 'after'} {phase}"

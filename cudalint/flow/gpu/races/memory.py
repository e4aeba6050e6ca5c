"""Who last read and wrote each tensor's memory, and whether the next access comes after that."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cudalint.core.limits import LIMITS
from cudalint.flow.gpu import streams
from cudalint.flow.gpu.observations.of_races import Race, RaceKind
from cudalint.flow.gpu.races import lifetimes
from cudalint.flow.gpu.state.timeline import Timeline, Work, between, covered, ways_to_follow
from cudalint.flow.gpu.state.values import HOST, Access, Region, Stream, Tensor
from cudalint.flow.state import values
from cudalint.flow.state.conditions import FALSE, Condition
from cudalint.flow.state.values import Const, Range, Value, integer, is_none, key_of
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site

Operands = Sequence[tuple[Condition, Tensor]]
"""Each with the paths on which it is one."""


def region_of(index: Value) -> Region:
    """Parts with different indices are taken to be apart, and all that start at 0 to overlap."""
    parts = [item.value for item in index.items] if isinstance(index, values.Sequence) else [index]
    return tuple(map(_extent, parts))


def allocate(m: Machine, tensor: Tensor) -> None:
    tensor.memory.graph = m.here.capture if tensor.device is not HOST else None
    if tensor.device is not HOST and not m.here.capture and len(m.possible(m.placement)) == 1:
        tensor.memory.home = streams.current(m, tensor.memory.library, tensor.device)


def so_far(m: Machine, tensor: Tensor) -> list[Access]:
    """Without the accesses of a branch that has been run beside this one."""
    return [each for each in tensor.memory.accesses if m.path.meets(each.when)]


def is_blank(m: Machine, tensor: Tensor) -> bool:
    touched = (_overlap(each.region, tensor.region) for each in so_far(m, tensor))
    return tensor.memory.is_accounted_for and not any(touched)


def access(m: Machine, site: Site, stream: Stream, reads: Operands, writes: Operands) -> None:
    """A stream reads and writes. Those of host tensors that it is given are pinned."""
    if m.is_declaring:
        return
    for operands, is_write in ((reads, False), (writes, True)):
        for when, tensor in operands:
            is_moving = is_write and (stream.kind == "new" or tensor.device is HOST)
            is_at_rest = tensor.kind == "module" and not (is_moving or tensor.memory.accesses)
            if tensor.kind == "guess" or is_at_rest:
                continue
            for earlier, both in _conflicts(m, tensor, when, is_write=is_write):
                ordered = m.timeline.may_precede(earlier.stream, earlier.tick, stream)
                is_harmful = streams.are_apart(earlier.stream, stream) and not _is_only_a_load(site)
                if is_harmful and m.is_evident(both & ~ordered):
                    kind: RaceKind = "collective" if earlier.stream is m.group.stream else "streams"
                    race = _race(m, site, kind, tensor, earlier, is_write=is_write)
                    race.is_unconditional = not (m.path & both).meets(ordered)
                    race.ahead = _queued_ahead(m, earlier, reads)
                    if _is_reliable(m, race, stream):
                        m.observe(race)
                    # One fault gives one finding, so what follows is judged as if it were fixed.
                    m.timeline.order(stream, m.timeline.end_of(earlier.stream), m.path)
            tick = m.timeline.enqueue(stream)
            made = Access(stream, tick, m.path & when, site, tensor.region, is_write, m.turn)
            _log(tensor, made)
            lifetimes.notice_use(m, tensor, made)


def _is_only_a_load(site: Site) -> bool:
    """A loop that repeats one operator, and drops each result, just keeps the GPU busy."""
    line = site.node.parent
    if not isinstance(site.node, op.Binary) or not isinstance(line, op.Evaluate):
        return False
    return isinstance(line.parent, op.For) and len(line.parent.body) == 1


def access_on_host(m: Machine, site: Site, reads: Operands, writes: Operands) -> None:
    for operands, is_write in ((writes, True), (reads, False)):
        for when, tensor in operands:
            if tensor.device is not HOST or not tensor.memory.accesses or tensor.kind == "module":
                continue
            for race in _races_on_host(m, site, tensor, when, is_write=is_write):
                made = tensor.early_read
                if made and made.earlier is race.earlier:
                    made.is_certain = True
                else:
                    m.observe(race)
                m.timeline.wait(m.timeline.end_of(race.earlier.stream), m.path)


def weights_of(module: Tensor) -> Tensor:
    """Only these count as read. A module on the host is mostly parked, until it is moved back."""
    weights = Tensor(module.device, "result", module.made)
    weights.memory = module.memory if module.device is HOST else weights.memory
    return weights


def parameters_of(module: Tensor) -> Tensor:
    """On a GPU they are the same each time, so that a step can race with their other users."""
    weights = module.memory.weights
    if module.device is HOST or not weights or weights.device is not module.device:
        weights = module.memory.weights = weights_of(module)
    return weights.view()


def as_array(m: Machine, site: Site, tensor: Tensor) -> Tensor:
    """`numpy()` reads nothing, so it is at fault only if the array is used, or leaves, too soon."""
    array = tensor.view()
    array.kind = "array"
    array.early_read = next(_races_on_host(m, site, tensor, m.path, is_write=False), None)
    if array.early_read:
        array.early_read.is_certain = False
        m.observe(array.early_read)
        m.early_arrays.append((m.path, array.early_read))
    return array


def conclude(m: Machine) -> None:
    """An array whose download nothing ever waits for can only be read too soon."""
    for when, race in m.early_arrays:
        download = race.earlier
        if not when.meets(m.timeline.may_be_finished(download.stream, download.tick)):
            race.is_certain = True


def _races_on_host(
    m: Machine, site: Site, tensor: Tensor, when: Condition, *, is_write: bool
) -> Iterator[Race]:
    for earlier, both in _conflicts(m, tensor, when, is_write=is_write):
        finished = m.timeline.may_be_finished(earlier.stream, earlier.tick)
        if m.is_evident(both & ~finished):
            kind: RaceKind = "download" if earlier.is_write else "upload"
            race = _race(m, site, kind, tensor, earlier, is_write=is_write)
            race.is_unconditional = not (m.path & both).meets(finished)
            yield from [race] * _is_reliable(m, race)


def _is_reliable(m: Machine, race: Race, user: Stream | None = None) -> bool:
    """A bound, or an object's unknown state, may allow a path past a wait that is never skipped."""
    if _handler_of(race.site) is not _handler_of(race.earlier.site):
        return False  # Where the error strikes, and so what is pending then, is a guess.
    cures = partial(_cures, m.timeline, race.earlier, user)
    if m.has_given_up_paths and any(map(m.was_given_up, cures())):
        return False
    is_exact = LIMITS.cuts == m.cuts_before and not (m.root and m.root.owner)
    if race.is_unconditional or (is_exact and not m.trail.has_guessed_a_length):
        return True
    return not any(cures() if user is None else map((m.path & race.earlier.when).meets, cures()))


def _handler_of(site: Site) -> op.Node | None:
    for each in (site, *site.callers()):
        if isinstance(node := op.nearest(each.node, op.Handler, op.FunctionDef), op.Handler):
            return node
    return None


def _cures(log: Timeline, earlier: Access, user: Stream | None) -> Iterator[Condition]:
    """The paths of each wait for the access that the code spells out, by a stream or the host."""
    if user is not None:
        for moment in log.orders(user):
            yield from ways_to_follow(moment, earlier.stream, earlier.tick, surely=False)
        return
    waits = (each for each in between(log.waits, earlier.tick, math.inf) if not each.is_implicit)
    yield from filter(None, (covered([each], earlier.stream, earlier.tick) for each in waits))


def _queued_ahead(m: Machine, earlier: Access, needed: Operands) -> Work | None:
    """The next piece of a pipeline, if the stream was given one that is not needed yet."""
    producers = {access.site for _, tensor in needed for access in tensor.memory.accesses}
    work = [w for w in m.timeline.work if w.stream is earlier.stream and not w.is_record]
    block = next((each.placement.block for each in work if each.site is earlier.site), None)
    way_there = earlier.site.calls
    for each in between(work, earlier.tick, math.inf):
        if each.site in producers or each.placement.block is block or not m.path.meets(each.when):
            continue
        is_next_round = earlier.tick <= m.round_began < each.tick
        is_called_again = each.site.node is earlier.site.node and way_there != each.site.calls
        if is_next_round or is_called_again:
            return each
    return None


def _race(
    m: Machine,
    site: Site,
    kind: RaceKind,
    tensor: Tensor,
    earlier: Access,
    *,
    is_write: bool,
) -> Race:
    device = earlier.stream.device if tensor.device is HOST else tensor.device
    remedy = streams.remedy(m, earlier.stream, device)
    return Race(site, kind, tensor.memory, earlier, is_write, remedy, m.path)


def _conflicts(
    m: Machine, tensor: Tensor, when: Condition, *, is_write: bool
) -> Iterator[tuple[Access, Condition]]:
    for earlier in reversed(list(tensor.memory.accesses)):
        # Between two calls whose order is a guess, much time may pass, or real callers may wait.
        is_past = earlier.stream.kind != "new" and tensor.device is not HOST
        is_stale = earlier.turn != m.turn and (is_past or m.has_unseen_callers)
        # A read under a further test may be the sender's alone.
        is_spared = earlier.spares_the_sender and not earlier.when.implies(m.path)
        if (is_write or (earlier.is_write and not is_spared)) and not is_stale:
            if _overlap(earlier.region, tensor.region) and (both := earlier.when & when):
                yield earlier, both


def _log(tensor: Tensor, made: Access) -> None:
    def is_superseded(earlier: Access) -> bool:
        is_alike = earlier.stream is made.stream and earlier.region == made.region
        return is_alike and earlier.is_write == made.is_write and earlier.when.implies(made.when)

    memory = tensor.memory
    if tensor.device is HOST:
        made.when &= memory.pinned
    if made.when is not FALSE:
        kept = [earlier for earlier in memory.accesses if not is_superseded(earlier)]
        memory.accesses = LIMITS.accesses.last([*kept, made])


def _overlap(first: Region, second: Region) -> bool:
    return all(a is None or b is None or a == b for a, b in zip(first, second, strict=False))


def _extent(index: Value) -> Hashable:
    if isinstance(index, Range):
        if is_none(index.start) or integer(index.start) == 0:
            return None if is_none(index.stop) and is_none(index.step) else key_of(Const(0))
        return key_of(index.start)
    return None if isinstance(index, Const) and index.value in (None, ...) else key_of(index)

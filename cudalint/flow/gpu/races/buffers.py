"""A graph reads and writes the very tensors of its capture, at every replay."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.gpu.observations.of_races import MisusedBuffer
from cudalint.flow.gpu.races import lifetimes
from cudalint.flow.gpu.state.machine import Rebinding, Taken
from cudalint.flow.gpu.state.values import HOST, Graph, Tensor
from cudalint.flow.language import containers, scopes, special
from cudalint.flow.state import reach
from cudalint.flow.state.values import NONE, Mapping, Sequence, Unknown, Value
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.gpu.races.memory import Operands
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site


def notice_kept(m: Machine, site: Site, holder: Value | None, output: Value) -> None:
    """In a list or a table of the run's own. What a capture puts there is the buffer itself."""
    is_own = holder is None or isinstance(holder, (Sequence, Mapping))
    for each in m.possible(output) if m.replays.count and is_own and not m.here.capture else ():
        if isinstance(each, Tensor) and each.memory.graph and each.memory.graph.replays:
            m.replays.kept.append((site, holder, each))


def notice_work(m: Machine, site: Site, reads: Operands, writes: Operands) -> None:
    """What is computed from an unwritten output may be a warm-up, until the host looks at it."""
    graph = next(filter(None, (_unreplayed(m, each) for _, each in reads)), None)
    for _, tensor in writes:
        tensor.memory.stale_from = graph
    if m.replays.taken and any(tensor.memory.graph for _, tensor in reads):
        _notice_operation(m, site.node)


def notice_host_read(m: Machine, site: Site, tensor: Tensor) -> None:
    graph = _unreplayed(m, tensor)
    if graph and graph.begun and not m.here.capture:
        graph.captured_at = None
        m.observe(MisusedBuffer(site, "unwritten", graph.begun))


def _unreplayed(m: Machine, tensor: Tensor) -> Graph | None:
    """A capture runs nothing. Any replay, or any call out of sight, may have been this graph's."""
    memory = tensor.memory
    is_written = any(each.is_write for each in memory.accesses)
    graph = memory.stale_from or (None if is_written else memory.graph)
    if not graph or m.path.implies(m.replays.when) or m.trail.has_gaps or tensor.is_opaque:
        return None
    turn, calls = graph.captured_at or (None, 0)
    may_be_replayed = m.timeline.has_host_calls(calls, len(m.timeline.host_calls), m.path)
    return graph if turn == m.turn and not may_be_replayed else None


def notice_statement(m: Machine, statement: op.Statement) -> None:
    """Before it runs."""
    target = statement.targets[0] if isinstance(statement, op.Assign) else None
    if isinstance(target, op.Attribute) and (owner := _held_by(m, target.owner)):
        target = None if special.intercepts(m, owner, target.name) else target
    for old in () if m.here.capture else m.possible(_held_by(m, target) or NONE):
        if isinstance(old, Tensor) and any(old.memory in each.inputs for each in m.replays.graphs):
            m.replays.rebound.append(
                Rebinding(m.site(statement), old, m.timeline.tick, m.path, m.frame)
            )


def notice_assignment(m: Machine, statement: op.Assign) -> None:
    target = statement.targets[0]
    if not isinstance(target, op.Name):
        return
    output = _held_by(m, target)
    if isinstance(output, Tensor) and (graph := output.memory.graph) and graph.replayed:
        taken = Taken(output, m.site(statement.value or target), graph.replays)
        m.replays.taken[m.frame.scope, target.name] = taken


def _notice_operation(m: Machine, node: op.Node) -> None:
    """A variable that took an output before the last replay is meant to differ from one since."""
    scope, stale, fresh = m.frame.scope, [], set()
    for part in op.statement_of(node).walk():
        output = _held_by(m, part)
        if isinstance(output, Tensor) and (graph := output.memory.graph) and graph.replayed:
            taken = m.replays.taken.get((scope, part.name)) if isinstance(part, op.Name) else None
            if taken and taken.output is output and taken.replays < graph.replays:
                stale.append((taken, graph.replayed))
            else:
                fresh.add((output.memory, output.region))
    for taken, replay in stale:
        same = taken.output.memory, taken.output.region
        later = ((e.output.memory, e.output.region) for e, _ in stale if e.replays > taken.replays)
        if same in fresh or same in later:
            m.observe(MisusedBuffer(taken.site, "kept", replay))


def notice_replay(m: Machine, graph: Graph, replay: Site) -> None:
    graph.replays, m.replays.count = graph.replays + 1, m.replays.count + 1
    graph.replayed, m.replays.when = replay, m.replays.when | m.path
    kept = [each for each in m.replays.kept if each[2].memory.graph is graph]
    rebound = [each for each in m.replays.rebound if each.old.memory in graph.inputs]
    m.replays.kept = [each for each in m.replays.kept if each not in kept]
    m.replays.rebound = [each for each in m.replays.rebound if each not in rebound]
    held = reach.held(m, lifetimes.variables(m)) if kept else set()
    for site, holder, output in kept:
        is_being_built = holder is None and _is_in_the_same_comprehension(replay, site)
        items = containers.contents(m, holder) if holder and holder in held else []
        is_held = any(output in m.possible(each) for each in items)
        if is_being_built or is_held:
            m.observe(MisusedBuffer(site, "kept", replay))
    for each in rebound:
        m.branch(each.when, partial(_judge_rebinding, m, each, replay))


def _judge_rebinding(m: Machine, rebinding: Rebinding, replay: Site) -> None:
    site, old, tick, _, frame = rebinding
    held = reach.held(m, lifetimes.variables(m))
    is_held = any(isinstance(each, Tensor) and each.memory is old.memory for each in held)
    is_refilled = any(each.is_write and each.tick > tick for each in old.memory.accesses)
    if not is_held and not is_refilled and _is_unused(m, site, frame):
        m.observe(MisusedBuffer(site, "rebound", replay))


def _is_in_the_same_comprehension(replay: Site, element: Site) -> bool:
    parts, way = set(element.node.walk()), (replay, *replay.callers())
    return any(each.node in parts and each.caller is element.caller for each in way)


def _is_unused(m: Machine, assignment: Site, frame: scopes.Frame) -> bool:
    """Whether the new tensor can only have been meant for the replay."""
    assert isinstance(assignment.node, op.Assign)
    with m.inside(frame):
        new = _held_by(m, assignment.node.targets[0])
    if not isinstance(new, Tensor) or new.device is HOST:
        return type(new) is Unknown and new.origin == "caller"
    is_captured = any(new.memory in each.inputs for each in m.replays.graphs)
    return not is_captured and all(each.is_write for each in new.memory.accesses)


def _held_by(m: Machine, target: op.Node | None) -> Value | None:
    held = scopes.peek(m, target)
    return held and m.narrow(held)

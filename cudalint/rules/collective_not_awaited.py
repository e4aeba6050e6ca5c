"""CUD406: the tensor of an asynchronous collective is touched before its handle is awaited."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.libraries import pytorch_tensors
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import called, callers, tensor_name

if TYPE_CHECKING:
    from cudalint.core.edits import Fix
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis
    from cudalint.flow.state.sites import Site


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    races = [race for race, *_ in analysis.races("collective")]
    for dropped, *_ in analysis.dropped_handles():
        if all(race.earlier.site.node is not dropped.site.node for race in races):
            yield Report(
                dropped.site,
                f"the handle of {called(dropped.site)} is dropped, so nothing waits for its result",
                fix=_fix(fixer, dropped.site),
                assumption="the caller uses the tensor",
            )
    for race in races:
        name, started = tensor_name(race.site, race.remedy.names, race.memory), race.earlier.site
        yield Report(
            race.site,
            f"{name} is {'overwritten' if race.is_write else 'used'} before "
            f"{called(started, 'its collective')} is awaited, which gives wrong values",
            [(started, "started here"), *callers(race.site)],
            _fix(fixer, started),
        )


def _fix(fixer: Fixer, started: Site) -> Fix | None:
    callee = getattr(started.node, "callee", None)
    gives_a_list = getattr(callee, "name", "") == pytorch_tensors.BATCH
    edits = None if gives_a_list else fixer.await_dropped(started.node)
    return fix_from("unsafe", "wait for the handle", edits)


RULE = Rule(
    "CUD406",
    "collective-not-awaited",
    "a tensor of an asynchronous collective is used before the handle's `wait()`",
    explanation="""
        With `async_op=True`, and always for `isend` and `irecv`, the transfer runs on a stream of
        the process group. Until the handle's `wait()`, the tensor that it fills holds old values,
        and the one that it sends must not change. Nothing raises. Once its handle is dropped, a
        tensor counts as used where it is returned or handed on. A caller's counts as used once the
        function ends, unless that caller or the file has a wait. An optimizer's step uses the
        gradients, as does clipping. A broadcast counts as a write, unless a test may keep it, or
        the read, to the rank that sends. `is_completed()` is a wait only where it gave true. A
        handle that only goes into a list which nothing reads is dropped.
    """,
    wrong="""
        dist.all_reduce(gradient, async_op=True)
        gradient.div_(dist.get_world_size())
    """,
    right="""
        dist.all_reduce(gradient, async_op=True).wait()
        gradient.div_(dist.get_world_size())
    """,
    fix="unsafe: waits for a handle that was dropped",
    concerns=(
        Concern("async_collective", helpers="open_collective"),
        Concern("order_after_event", evidence=("async_collective",)),
    ),
    check=check,
    probe=Probe(watcher="collectives.Unawaited", notes=1),
)

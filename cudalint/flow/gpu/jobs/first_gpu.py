"""Ranks and threads that use the current device while it is still the first one."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from cudalint.flow.gpu import devices
from cudalint.flow.gpu.observations.of_devices import DefaultedCall, OnTheFirstGpu, UnprovenThread
from cudalint.flow.gpu.state.values import FIRST, Device
from cudalint.flow.language import objects
from cudalint.flow.language.invocation import Invocation, action
from cudalint.flow.state.conditions import FALSE, TRUE
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import NONE, Instance, Unknown, Value, is_none, key_of
from cudalint.libraries import frameworks, python, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.state.machine import Machine
    from cudalint.flow.state.sites import Site


def notice_data(m: Machine, site: Site, given: Value, device: Device) -> None:
    """It is put on a plain "cuda", or on what `current_device()` gave."""
    named = devices.named_by(given)
    is_plain = is_none(given) or (named is not None and named.index is None)
    if (device is FIRST and is_plain) or (device is not FIRST and device.index is FIRST.index):
        notice_use(m, site)


@action
def ask_about_memory(m: Machine, call: Invocation) -> Value:
    """It makes no context, and so is only wrong where a thread is told of another rank's GPU."""
    is_current = devices.resolve(m, call.get("device"), on_gpu=True).index is FIRST.index
    if is_current and not call.is_open and is_in_a_thread(m):
        notice_use(m, call.site, makes_a_context=False)
    return Unknown()


def notice_use(m: Machine, site: Site, *, makes_a_context: bool = True) -> None:
    """Of the current device."""
    parent = m.here.parent_device
    if m.here.device is not FIRST or m.is_declaring:
        return
    m.group.has_a_stray_thread |= is_in_a_thread(m)
    in_a_job = m.path & m.group.in_any_job or m.path  # A lone process is told that it is rank 0.
    if m.group.is_first and in_a_job.implies(m.group.is_first):
        return
    _notice_if_unproven(m, site)
    if parent is None:
        m.group.early_uses += [(m.path, site)] * makes_a_context
    elif parent.is_named and parent.literal != 0:
        m.observe(OnTheFirstGpu(site, "thread"))


def notice_stream_block(m: Machine, site: Site) -> None:
    """On leaving it, PyTorch sets the device that was current, which makes a context there."""
    if m.here.device is FIRST and not m.is_declaring:
        _notice_if_unproven(m, site)


def _notice_if_unproven(m: Machine, site: Site) -> None:
    """A library's thread cannot know which device the thread that starts it has chosen."""
    parent = m.here.parent_device
    if not (m.root and is_in_a_thread(m)) or (parent and parent.is_named):
        return
    if not any(each.shows("main") for each in m.root.file.pieces) and not m.is_from_the_start:
        start = site.as_seen_in(m.group.starter) if parent else None
        m.observe(UnprovenThread(site.as_seen_in(start)))


def is_in_a_thread(m: Machine) -> bool:
    """One that the run has started, or that of a `Thread`'s subclass which no code in sight has."""
    receiver, is_run = m.handed.receiver, m.root and m.root.name == python.RUNS_A_THREAD
    if is_run and isinstance(receiver, Instance):
        return objects.derives_from(receiver.of, python.THREAD)
    return m.here.parent_device is not None


def notice_loader(m: Machine, site: Site) -> None:
    """It pins on whichever device is current once it is iterated, which may be set by then."""
    if _has_not_chosen(m):
        m.group.loaders.append((m.path, site))


@action
def has_started(m: Machine, call: Invocation) -> Value:
    joined = m.group.joined[0] if m.group.joined else FALSE
    return boolean((m.symbols.fact("started") | joined) & ~m.group.has_left)


def notice_joining(m: Machine) -> None:
    """A job is joined once, so what only runs inside one has not run on these paths."""
    m.group.in_any_job |= m.path
    ruled_out = m.path & m.symbols.fact("started")
    for when, seen in m.group.late_choices:
        if m.is_evident(when & ~ruled_out):
            m.observe(seen)
    m.group.late_choices = []
    m.group.early_uses = [(when & ~ruled_out, use) for when, use in m.group.early_uses]


def notice_choice(m: Machine, site: Site, device: Device) -> None:
    """A rank that chooses its GPU only now has so far been on the first."""
    uses = m.group.early_uses
    m.group.early_uses = [(others, use) for when, use in uses if (others := when & ~m.path)]
    m.group.chosen.add(getattr(device.index, "origin", ""))
    # What runs only if the job is not yet set up has usually run before a function is called.
    is_due = m.path.meets(m.symbols.fact("started")) or m.is_from_the_start
    if not (is_due and device.literal is None and _has_not_chosen(m)):
        return
    if (
        m.root
        and m.root.name.startswith(frameworks.A_TEST)
        and site.module.index is not m.root.file
    ):
        return  # A fixture may have run that set-up before.
    for when, use in [(when, use) for when, use in uses if m.is_evident(when)][:1]:
        seen = OnTheFirstGpu(use, "early", site)
        if is_a_ranks(m, device) or m.is_evident(when & m.group.in_any_job):
            m.observe(seen)
        else:
            m.group.late_choices.append((when & m.path, seen))


def notice_end(m: Machine, *, is_spawned: bool) -> None:
    """Of a rank that never chose, if all of its life is in sight or it names its GPU by its rank.

    Any other may have been given its device by whoever started it. Code out of sight that may have
    chosen one does not undo the uses before it.
    """
    joined, has_uses = m.group.joined, m.group.early_uses or m.group.loaders
    if not (joined and has_uses) or m.group.chosen or m.here.parent_device:
        return
    defaulted = (each for each in m.observations if isinstance(each, DefaultedCall))
    if any(each.stray and not each.is_a_guess for each in defaulted):
        return  # One fault gives one finding.
    is_a_script = m.is_from_the_start and any(e.shows("main") for e in m.module.index.pieces)
    is_a_script = is_a_script and _may_see_other_gpus(m)
    named = (each.when for each in m.timeline.work if is_a_ranks(m, each.device))
    names_its_own = reduce(or_, named, FALSE)
    has_its_own = joined[0] & (TRUE if is_spawned or is_a_script else names_its_own)
    if _has_not_chosen(m):
        uses = [
            (when & names_its_own if use in m.group.barriers else when, use)
            for when, use in (*m.group.early_uses, *m.group.loaders)
        ]
    else:
        uses = [each for each in m.group.early_uses if each in (m.group.uses_before_a_doubt or ())]
    # A barrier that follows a collective on the rank's own GPU costs only a context on the first.
    uses = [(when, use) for when, use in uses if m.group.barriers.get(use, True)]
    # A bound may have given up the paths of a use since.
    faulty = (use for when, use in uses if m.is_evident(has_its_own, when))
    if (use := next(faulty, None)) and m.root and not m.sight.uses.may(m.root, "hides_devices"):
        m.observe(OnTheFirstGpu(use, "never", joined[1]))


def _may_see_other_gpus(m: Machine) -> bool:
    """A rank with a machine of its own, or that is shown one GPU, has no use for a local rank."""
    names = (each.label.lower() for each in m.group.ranks.values())
    if pytorch_tensors.LOCAL_RANK_VARIABLE.lower() in names:
        return True
    return not (m.group.is_in_doubt or m.sight.project.callers.hides_devices(m.module.index))


def may_yet_use_it(m: Machine) -> bool:
    """A rank has joined its job with no choice of a GPU, and has not been seen to use the first."""
    group = m.group
    has_used = group.loaders or any(each not in group.barriers for _, each in group.early_uses)
    return bool(group.joined) and not (group.chosen or has_used) and _has_not_chosen(m)


def _has_not_chosen(m: Machine) -> bool:
    return m.here.device is FIRST and m.here.parent_device is None


def is_a_ranks(m: Machine, device: Device) -> bool:
    return getattr(device.index, "origin", "") == "rank" or key_of(device.index or NONE) in m.ranks

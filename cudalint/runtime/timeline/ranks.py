"""Marks where a rank joins its job, and where it enters and leaves each collective."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist

from cudalint.runtime.monitor import groups, stacks
from cudalint.runtime.patching import after, before
from cudalint.runtime.session import Entry

_BETWEEN_TWO_RANKS = ("send", "recv", "recv_anysource")


def install(mark: Callable[[Entry], None]) -> None:
    counts: Counter[str] = Counter()

    def join(*_: Any, **named: Any) -> None:
        """A rank that never gets to a step is known only by this."""
        known = {"rank": named.get("rank"), "world": named.get("world_size")}
        if dist.is_initialized():
            known = {"rank": dist.get_rank(), "world": dist.get_world_size()}
        elif os.environ.get("WORLD_SIZE", "").isdecimal():
            known["world"] = int(os.environ["WORLD_SIZE"])
        told = {key: each for key, each in known.items() if isinstance(each, int) and each >= 0}
        mark({"mark": "join", "name": "join", **told})

    def enter(collective: groups.Collective) -> None:
        group, is_paired = collective.group, collective.method in _BETWEEN_TWO_RANKS
        try:
            members = [] if is_paired else dist.get_process_group_ranks(group)
        except (KeyError, ValueError, RuntimeError):
            return  # A group that was made behind torch's back.
        key = "pairs" if is_paired else str(group.group_name)
        counts[key] += 1
        details = {"group": key, "number": counts[key]} | (
            {"ranks": members} if counts[key] == 1 else {}
        )
        entry = {"mark": "collective", "name": _name(collective), "details": details}
        mark(entry)
        collective.on_wait.append(lambda _: mark({**entry, "mark": "collective end"}))

    before(dist, "init_process_group", join)
    after(dist, "init_process_group", join)
    after(torch.nn.parallel.DistributedDataParallel, "__init__", join)
    groups.listen(enter)


def _name(collective: groups.Collective) -> str:
    """By the function that the program called, such as `all_gather_object`."""
    codes = (each.f_code for each in stacks.frames())
    called = [each.co_name for each in codes if each.co_filename.endswith(stacks.COLLECTIVES[0])]
    place = stacks.origin().place
    return (called or [collective.method])[-1] + (f" at {stacks.short(place)}" if place else "")

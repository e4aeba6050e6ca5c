"""CUD408: only some ranks reach a collective."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule
from cudalint.rules.common.wording import called, callers

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis

_WHO = {
    "first": "only rank 0 reaches",
    "others": "rank 0 never reaches",
    "some": "only some ranks reach",
}


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    for seen, *_ in analysis.lone_collectives():
        if seen.is_optional and not analysis.is_strict:
            continue
        who = _WHO[seen.side]
        message = f"{who} {called(seen.site)}, so the job hangs, or pairs it with another call"
        yield Report(seen.site, message, callers(seen.site))
    for made, *_ in analysis.groups_of_members():
        message = f"only the members reach {called(made.site)}, which every rank must call"
        yield Report(made.site, f"{message}, or the job hangs")
    for left, *_ in analysis.lone_breaks():
        site = left.collective
        message = f"rank 0 can leave the loop alone, and the others then hang in {called(site)}"
        yield Report(site, message, [(left.site, "only rank 0 leaves here"), *callers(site)])
    for stop, *_ in analysis.lone_stops():
        message = "only rank 0 is told to stop, so the others go on, and hang in the next step"
        yield Report(stop.site, f"{message}; broadcast the decision", callers(stop.site))


RULE = Rule(
    "CUD408",
    "collective-on-some-ranks",
    "a test of the rank lets only some ranks reach a collective",
    explanation="""
        Every rank of a group must make each of its barriers and collectives, even a broadcast. One
        that sits under a test for rank 0, or in a function with Lightning's `rank_zero_only`, waits
        for the others until the timeout. A call for a smaller group is judged only if the test is
        of the rank in that group. Ranks pair their collectives in order, so it is not reported if,
        between the same two that all make, the other ranks make the same one, or a call that may
        hide it. One that a helper makes under a further test of its own needs `--strict`.
        A test of `get_rank()` against a root, a remainder or a count is judged too.
        A flag beside the test, as in `rank == 0 or not distributed`, does not excuse it.
        `new_group` is reported in a loop where only each group's members call it.
        A loop's collective, or its backward pass under DDP, is reported if rank 0 alone can leave
        the loop, as when it decides to stop early. So is Lightning's `should_stop`, or the like
        of Transformers, if only rank 0 sets it and nothing in its file passes it on.

        The rank is what `get_rank()` gives, what the job was joined with, `RANK`, `LOCAL_RANK`, a
        parameter such as `rank`, or an attribute such as `args.rank` of an object out of sight.
        Frameworks hide collectives too: Horovod's, Detectron2's and MMEngine's helpers, the
        `evaluate` of Transformers' trainer, Accelerate's `gather`, Lightning's
        `log(sync_dist=True)`, Lightning's and DeepSpeed's `save_checkpoint`, a DTensor's
        `full_tensor`, ZeRO's `consolidate_state_dict`, the `compute` of a metric of TorchMetrics,
        and a call or the `state_dict` of a model that is wrapped in FSDP in sight.
    """,
    wrong="""
        if dist.get_rank() == 0:
            dist.all_reduce(loss)
            print(loss)
    """,
    right="""
        dist.all_reduce(loss)
        if dist.get_rank() == 0:
            print(loss)
    """,
    concerns=(
        Concern(
            "may_meet_alone meet", helpers="meets make_metric", own="rank named_rank start_process"
        ),
        Concern("may_meet_alone", evidence=("rank",)),
        Concern("meets", helpers="meets", evidence=("breaks",), own="rank named_rank"),
        Concern("replicates", evidence=("breaks",), own="rank named_rank"),
        Concern("rank named_rank", evidence=("shard_model make_metric",)),
        Concern("stops_the_job", own="rank named_rank only_on_the_first_rank"),
        Concern("make_group", own="rank named_rank"),
        Concern("meets_in_a_group", own="rank_in_a_group"),
        Concern("meets", own="only_on_the_first_rank"),
    ),
    check=check,
    probe=Probe(watcher="collectives.Lone", makes_the_call=True),
)

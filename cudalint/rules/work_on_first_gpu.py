"""CUD207: a rank that has chosen its GPU puts data on the first one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cudalint.core.signs import Concern
from cudalint.rules.common.declaration import Probe, Report, Rule, fix_from
from cudalint.rules.common.wording import called, callers

if TYPE_CHECKING:
    from cudalint.fixes.fixer import Fixer
    from cudalint.flow.outcome import Analysis


_THREADS = "make_thread make_pool"
_USES_A_GPU = "gpu use_device current_device ask_about_memory share_objects"
_IN_A_THREAD = (
    "uses GPU 0, since a new thread does not inherit the device that was set; "
    "call `set_device` in the thread"
)
_WHY = {
    "early": ("its device is not yet set", "it is set only here"),
    "never": ("nothing calls `set_device`", "the rank joins its job here"),
}


def check(analysis: Analysis, fixer: Fixer) -> Iterator[Report]:
    threads, proven = set[object](), set[object]()
    for seen, *_ in analysis.work_on_the_first_gpu():
        site, name = seen.site, called(seen.site)
        if seen.kind in ("load", "resume") and (seen.cause or analysis.is_strict):
            is_seen = seen.kind == "load" and seen.cause
            edits = fixer.add_argument(site.node, 'map_location="cpu"')
            yield Report(
                site,
                f"{name} puts rank 0's tensors on rank 0's GPU, in every rank",
                [(seen.cause, "saved from that GPU here")] if seen.cause else [],
                fix_from("unsafe", "load them onto the host", edits),
                "" if is_seen else "they were saved from that GPU",
            )
        elif seen.cause:
            why, note = _WHY[seen.kind]
            notes = [(seen.cause, note), *callers(site)]
            yield Report(site, f"{name} uses GPU 0 in every rank, since {why}", notes)
        elif seen.kind == "thread" and (start := [site, *site.callers()][-1].node) not in threads:
            threads.add(start)
            proven.update(each.node for each in (site, *site.callers()))
            yield Report(site, f"{name} {_IN_A_THREAD}", callers(site))
    for dropped, *_ in analysis.dropped_maps():
        edits = fixer.add_argument(dropped.site.node, "map_location=map_location")
        yield Report(
            dropped.site,
            f"{called(dropped.site)} is not given its function's `map_location`, so every caller "
            "gets the tensors on the GPU that saved them",
            fix=fix_from("unsafe", "pass `map_location` on", edits),
        )
    for unproven, *_ in analysis.unproven_threads() if analysis.is_strict else ():
        site = unproven.site
        if (start := [site, *site.callers()][-1].node) not in threads and site.node not in proven:
            threads.add(start)
            message, assumed = f"{called(site)} {_IN_A_THREAD}", "the program has chosen another"
            yield Report(site, message, callers(site), assumption=assumed)


RULE = Rule(
    "CUD207",
    "work-on-first-gpu",
    "a rank's first work, its thread, or what it loads, ends up on GPU 0",
    explanation="""
        The current device belongs to a thread, and each new one starts on device 0. A plain
        `.cuda()` there ignores the GPU that the rank selected, as does one before `set_device`, or
        in a rank that never calls it. NCCL's barriers and object collectives use the current device
        too, as does a `DataLoader` that pins. Likewise `torch.load` puts tensors back on the device
        that they were saved from. Each way, every rank takes memory on GPU 0, which then runs out
        first, or mixes two devices in one operation. A script that joins an NCCL job and never
        chooses is reported, though a launcher may show each rank one GPU. If its back end comes
        from a setting, its rank from Slurm or MPI, or its project names `CUDA_VISIBLE_DEVICES`, it
        must also ask for a local rank. A barrier counts there only if it is the first collective,
        whose device NCCL has to guess, and the rank uses a GPU of its own later.

        A load with no `map_location` is reported if its file is one that rank 0 saves, or if it
        reads two keys of a table in which rank 0, in the same source file, puts a `state_dict()`,
        or if it fills the object whose state a helper there saves for rank 0, or if its
        function takes a `map_location` and drops it.
        With `--strict`, a rank's load is reported even if its save is out of sight, and so is a
        library's thread that uses the current device or enters a stream.
    """,
    wrong="""
        dist.init_process_group("nccl")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        if dist.get_rank() == 0:
            torch.save(torch.ones(8, device="cuda"), "weights.pt")
        dist.barrier()
        weights = torch.load("weights.pt")
    """,
    right="""
        dist.init_process_group("nccl")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        if dist.get_rank() == 0:
            torch.save(torch.ones(8, device="cuda"), "weights.pt")
        dist.barrier()
        weights = torch.load("weights.pt", map_location="cpu")
    """,
    fix="unsafe: gives a load a `map_location`",
    concerns=(
        Concern(
            "set_device",
            helpers="set_device",
            evidence=("rank_variable start_process",),
            own="use_device current_device wait_for_device gpu barrier share_objects",
        ),
        Concern(_THREADS, own="set_device"),
        Concern(_THREADS, evidence=(_USES_A_GPU,), callers="set_device", open_when="thread"),
        Concern("load", evidence=("rank named_rank rank_variable",), own="set_device"),
        Concern("load", evidence=("rank_variable",), own="rank named_rank"),
        Concern("resumes"),
        Concern("submit", evidence=(f"set_device {_USES_A_GPU}",)),
        Concern("spawn"),
        Concern("start_process", own="gpu"),
        Concern("make_thread", evidence=("start_process",)),
        Concern(
            "start_process",
            "start_process",
            evidence=("rank named_rank rank_variable",),
        ),
    ),
    check=check,
    probe=Probe("first gpu", gpus=2),
)

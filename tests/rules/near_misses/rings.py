"""Rings of pinned buffers, whose first slot comes again after a whole cycle."""


def ring(size="count", before="pass", after="pass"):
    program = f"""
        SLOTS = 3
        def feed(batches, count):
            slots = [torch.empty(8, pin_memory=True) for _ in range({size})]
            events, queued = [torch.cuda.Event() for _ in range({size})], []
            for step, batch in enumerate(batches):
                slot = step % {size}
                "before"
                slots[slot].copy_(batch)  # CUD405
                slots[slot].to("cuda", non_blocking=True)
                events[slot].record()
                queued.append(events[slot])
                "after"
        """
    return (program, '"before"', before) if after == "pass" else (program, '"after"', after)


WAITS = "events[slot].synchronize()"
CHANGES = {
    "a ring of unknown size": ring(before=f"if step >= count: {WAITS}"),
    "a ring whose size is a constant": ring("SLOTS", before=f"if step >= SLOTS: {WAITS}"),
    "a long ring": ring("16", before=f"if step >= 16: {WAITS}"),
    "a ring that is awaited as its cycle ends": ring(
        after="if (step + 1) % count == 0: torch.cuda.synchronize()"
    ),
    "a ring that is awaited at its last slot": ring(
        after="if slot == count - 1: torch.cuda.synchronize()"
    ),
    "a ring that is awaited as its cycle begins": ring(
        before="if slot == 0: torch.cuda.synchronize()"
    ),
    "a ring that is awaited when its queue is full": ring(
        before="if len(queued) == count: queued.pop(0).synchronize()"
    ),
    "a ring of Numba's": (
        """
        from numba import cuda
        def feed(samples, chunks, count):
            streams = [cuda.stream() for _ in range(count)]
            slots = [cuda.pinned_array(8) for _ in range(count)]
            for chunk in range(chunks):
                stream, slot = streams[chunk % count], slots[chunk % len(slots)]
                pass
                np.copyto(slot, samples[chunk])  # CUD405
                cuda.to_device(slot, stream=stream)
        """,
        "pass",
        "stream.synchronize()",
    ),
}

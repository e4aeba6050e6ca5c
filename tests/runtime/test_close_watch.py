"""The close watch's judgements, told by hand what a GPU would tell them."""

import pytest

from cudalint.runtime.monitor.ordering import Ordering
from cudalint.runtime.monitor.stacks import Origin
from cudalint.runtime.watch import set_ups
from cudalint.runtime.watch.attention import Attention
from cudalint.runtime.watch.memory import Access, Memory, Region
from cudalint.runtime.watch.work import Work

MAIN, SIDE, OTHER_GPU, COLLECTIVE, HOST = (0, 0), (0, 7), (1, 0), (0, -1), None
HERE, WHOLE = Origin(("a.py", 1), True), Region(0, 64)


class Gpu:
    def __init__(self):
        self.ordering, self.codes = Ordering(), []
        self.memory = Memory(self.ordering, lambda fault: self.codes.append(fault.code))
        self.work = Work(self.ordering, lambda code, *_: self.codes.append(code))

    def touch(self, lane, *, writes=False, region=WHOLE, key=1, is_new=False):
        self.memory.begin(None)
        self.memory.know(key, 4096, 64)
        access = Access(lane, region, writes, HERE, "add")
        if is_new:
            self.memory.allocated(key, None, access)
        self.memory.touch(key, None, access)

    def join(self, later, earlier):
        self.ordering.record(99, *earlier)
        self.ordering.stream_waits(99, *later)

    def launch(self, lane):
        self.work.launched(None, lane, self.ordering.advance(), HERE)

    def record(self, event, lane):
        self.ordering.record(event, *lane)
        self.work.recorded(None, event, HERE.place, False)


@pytest.mark.parametrize(
    ("first", "writes", "second", "code"),
    [
        (SIDE, True, MAIN, "CUD401"),
        (SIDE, False, MAIN, "CUD401"),
        (SIDE, True, HOST, "CUD402"),
        (SIDE, False, HOST, "CUD405"),
        (COLLECTIVE, True, MAIN, "CUD406"),
    ],
)
@pytest.mark.parametrize("wait", ["none", "stream", "host"])
def test_two_accesses_race_unless_the_right_wait_is_between(first, writes, second, code, wait):
    gpu = Gpu()
    gpu.touch(first, writes=writes)
    if wait == "stream":
        gpu.join(MAIN, first)
    elif wait == "host":
        gpu.ordering.stream_is_done(*first)
    gpu.touch(second, writes=not writes)
    gpu.touch(second, writes=not writes)
    is_ordered = wait == "host" or (wait == "stream" and second)
    assert gpu.codes == [code] * (not is_ordered)


@pytest.mark.parametrize("fill", ["dense", "strided"])
def test_reads_and_separate_parts_do_not_race(fill):
    gpu = Gpu()
    gpu.touch(SIDE, key=2)
    gpu.touch(MAIN, key=2)
    gpu.touch(SIDE, writes=True, region=Region(0, 32 if fill == "dense" else 60, fill))
    gpu.touch(MAIN, writes=True, region=Region(32 if fill == "dense" else 4, 64, fill))
    assert gpu.codes == []


@pytest.mark.parametrize("remedy", ["none", "record_stream", "wait"])
def test_memory_that_is_used_again_under_another_stream(remedy):
    gpu = Gpu()
    gpu.touch(SIDE, writes=True, is_new=True)
    gpu.join(MAIN, SIDE)
    gpu.touch(MAIN)
    if remedy == "record_stream":
        gpu.memory.lend(1, MAIN)
    gpu.memory.free(1)
    if remedy == "wait":
        gpu.join(SIDE, MAIN)
    gpu.touch(SIDE, writes=True, key=2, is_new=True)
    assert gpu.codes == ["CUD403"] * (remedy == "none")


@pytest.mark.parametrize(
    ("lane", "codes"), [(MAIN, []), (SIDE, ["CUD302"]), (OTHER_GPU, ["CUD201"] * 2)]
)
def test_events_must_hold_the_work(lane, codes):
    gpu = Gpu()
    gpu.record(1, MAIN)
    gpu.launch(lane)
    gpu.record(2, MAIN)
    gpu.work.timed(1, 2)
    assert gpu.codes == codes


@pytest.mark.parametrize("waits_for_each", [False, True])
def test_a_wait_for_an_idle_device_is_wrong_unless_the_busy_one_is_next(waits_for_each):
    gpu = Gpu()
    gpu.launch(OTHER_GPU)
    gpu.work.waits_for_the_current_device(None, "f", HERE.place, 0)
    if waits_for_each:
        gpu.ordering.device_is_done(1)
    gpu.work.settle()
    assert gpu.codes == ["CUD201"] * (not waits_for_each)


def test_attention_falls_in_a_steady_loop_and_wakes_at_a_new_stake():
    attention = Attention(is_for_good=False)
    for _ in range(3000):
        attention.stake("prefetch")
        attention.operation("step")
    assert not attention.is_wanted
    attention.stake("checkpoint")
    assert attention.is_wanted


@pytest.mark.parametrize(("compiles", "wanted"), [(True, 100), (False, 0)])
def test_all_of_a_call_that_compiles_is_set_up(monkeypatch, compiles, wanted):
    moments = iter([0, 10, 60, 100])
    monkeypatch.setattr(set_ups, "_now_ms", lambda: next(moments))
    counted = set_ups.SetUps()
    leave = counted.enter_compiled_code()
    if compiles:
        counted.begin_compiling()
        counted.end_compiling()
    leave()
    assert counted.total_ms == wanted

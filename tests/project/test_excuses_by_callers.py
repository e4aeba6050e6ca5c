"""A caller excuses a fault only by what it does itself."""

import pytest

from support import codes_by_path, write

BRANCHES = """
    import torch
    def densities(x):
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            y = torch.relu(x.cuda())
        return y
"""
LOADER = """
    import torch
    class Loader:
        def __init__(self, batches, device):
            self.batches, self.device = batches, device
        def __iter__(self):
            side = torch.cuda.Stream()
            for batch in self.batches:
                with torch.cuda.stream(side):
                    batch = batch.to(self.device, non_blocking=True)
                torch.cuda.current_stream(self.device).wait_stream(side)
                yield batch
    def make_loader(make_batches, device):
        return Loader(make_batches(), device)
"""
SCRIPT = """
    import torch, framework
    from loader import make_loader
    def main():
        {}
        for batch in framework.wrap(make_loader(framework.batches, framework.device)):
            framework.step(batch)
    main()
"""
SETS = "torch.cuda.set_device(framework.device)"


def found(folder, files, *flags):
    return codes_by_path(*flags, cwd=write(folder, {"pyproject.toml": "", **files}))


@pytest.mark.parametrize(
    ("wait", "expected"),
    [("state.loss.item()", [("field.py", "CUD401")]), ("torch.cuda.synchronize()", [])],
)
def test_a_callers_read_does_not_join_a_stream_that_it_cannot_name(tmp_path, wait, expected):
    caller = f"""
        import torch
        from field import densities
        def render(state, x):
            state.densities = densities(x)
            {wait}
    """
    assert found(tmp_path, {"field.py": BRANCHES, "render.py": caller}) == expected


WARM_UP = """
    import torch
    def warm_up(model, sample):
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            model(sample)
        torch.cuda.current_stream().wait_stream(side)
"""


@pytest.mark.parametrize(
    ("before", "expected"),
    [("pass", [("graphs.py", "CUD401")]), ("torch.cuda.synchronize()", [])],
)
def test_a_callers_wait_excuses_a_new_stream_only_if_it_comes_first(tmp_path, before, expected):
    caller = f"""
        import torch
        from graphs import warm_up
        def prepare(model, sample):
            {before}
            warm_up(model, sample)
            torch.cuda.synchronize()
    """
    assert found(tmp_path, {"graphs.py": WARM_UP, "prepare.py": caller}) == expected


def test_a_caller_that_was_run_for_another_rule_excuses_no_race(tmp_path):
    caller = """
    def capture(model, sample):
        warm_up(model, sample)
    def main(model, sample):
        capture(model, sample)
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            model(sample)
    """
    assert found(tmp_path, {"graphs.py": WARM_UP + caller}) == [("graphs.py", "CUD401")]


def test_strict_wants_the_device_set_on_every_way_down(tmp_path):
    flags = "--strict", "--select=CUD206"
    files = {"loader.py": LOADER, "train.py": SCRIPT.format(SETS), "check.py": SCRIPT.format(SETS)}
    assert found(tmp_path, files, *flags) == []
    assert found(tmp_path, {"check.py": SCRIPT.format("pass")}, *flags) == [("loader.py", "CUD206")]


def test_strict_takes_a_hooks_argument_to_be_dropped_unless_the_stream_is_joined(tmp_path):
    hook = """
        import torch
        side = torch.cuda.Stream()
        def reduce(gradient):
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                gradient.clone()
            pass
        def attach(parameter):
            parameter.register_hook(reduce)
    """
    flags = "--strict", "--select=CUD403"
    assert found(tmp_path, {"hook.py": hook}, *flags) == [("hook.py", "CUD403")]
    joined = hook.replace("pass", "torch.cuda.current_stream().wait_stream(side)")
    assert found(tmp_path, {"hook.py": joined}, *flags) == []


def test_a_test_does_not_excuse_a_warm_up_that_waits_for_nothing(tmp_path):
    warm_up = """
        import torch
        def warm_up(model, x):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                model(x)
            torch.cuda.current_stream().wait_stream(side)
    """
    alone = found(tmp_path, {"warm.py": warm_up})
    test = "from warm import warm_up\ndef test_it():\n    warm_up(lambda x: None, 0)\n"
    assert found(tmp_path, {"test_warm.py": test}) == alone == [("warm.py", "CUD401")]


def test_a_test_on_the_host_does_not_excuse_a_race_within_one_function(tmp_path):
    exchange = """
        import torch, torch.distributed as dist
        def exchange(scores):
            sent = torch.ones(8, device=scores.device)
            received = torch.empty_like(sent)
            handle = dist.all_to_all_single(received, sent, async_op=True)
            return received.sum(), handle
    """
    alone = found(tmp_path, {"ranks.py": exchange})
    test = "import torch\nfrom ranks import exchange\ndef test_it():\n    exchange(torch.ones(2))\n"
    assert found(tmp_path, {"test_ranks.py": test}) == alone == [("ranks.py", "CUD406")]


def test_a_base_class_in_another_file_may_join_the_stream(tmp_path):
    base = """
        import torch
        class Prefetcher:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def fetch(self, sample):
                staged = self.stage(sample)
                torch.cuda.current_stream().wait_stream(self.side)
                return staged
    """
    images = """
        import torch
        from base import Prefetcher
        class Images(Prefetcher):
            def stage(self, sample):
                with torch.cuda.stream(self.side):
                    images = sample.cuda(non_blocking=True).float()
                return images
    """
    write(tmp_path, {"base.py": base, "images.py": images})
    assert codes_by_path(cwd=tmp_path) == []
    write(tmp_path, {"base.py": base.replace("torch.cuda.current_stream().wait_stream", "id")})
    assert codes_by_path(cwd=tmp_path) == [("images.py", "CUD401")]


def test_a_caller_that_never_comes_to_a_record_does_not_excuse_it(tmp_path):
    tracker = """
        import contextlib, torch
        @contextlib.contextmanager
        def track(has_a_stopwatch):
            if not has_a_stopwatch:
                yield
                return
            start, end = torch.cuda.Event(True), torch.cuda.Event(True)
            start.record(torch.cuda.Stream())
            yield
            end.record(torch.cuda.Stream())
            torch.cuda.synchronize()
            print(start.elapsed_time(end))
    """
    user = """
        from tracker import track
        def run(model, x):
            with track(False):
                model(x)
    """
    write(tmp_path, {"tracker.py": tracker, "user.py": user})
    assert codes_by_path(cwd=tmp_path) == [("tracker.py", "CUD302")]

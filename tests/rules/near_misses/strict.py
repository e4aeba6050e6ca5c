"""What only `--strict` reports."""

PREFETCH = """
    class Offloader:
        def __init__(self):
            self.side, self.ready = torch.cuda.Stream(), {}
        def prefetch(self, key, host):
            with torch.cuda.stream(self.side):
                self.ready[key] = host.to("cuda", non_blocking=True)  # CUD403
            return self.side.record_event()
        def take(self, key):
            return self.ready.pop(key)
"""
CHANGES = {
    "an upload that another method tells the allocator of": (
        PREFETCH,
        "return self.ready.pop(key)",
        "self.ready[key].record_stream(torch.cuda.current_stream())",
    ),
    "an upload on a stream that waits for its user": (
        PREFETCH,
        "with torch",
        "self.side.wait_stream(torch.cuda.current_stream())\n        with torch",
    ),
    "a wait for each parameter, through a variable": (
        """
        def total(model):
            for p in model.parameters():
                norm = p.grad.norm()
                print(norm.item())  # CUD601
        """,
        "print(norm.item())",
        "if norm.item() > 1: break",
    ),
    "a wait for each gradient, in a generator": (
        """
        def total(weights):
            return sum(p.grad.norm().item() for p in weights)  # CUD601
        """,
        ".item() for p in weights)",
        " for p in weights).item()",
    ),
    "a wait for each element": (
        """
        def rows(names):
            scores = torch.rand(100, device="cuda")
            return [float(scores[n]) for n, _ in enumerate(names)]  # CUD601
        """,
        '"cuda")',
        '"cuda").cpu()',
    ),
    "unseen work on a stream that has not waited": (
        """
        def prefetch(chunks, side):
            pass
            with torch.cuda.stream(side):
                chunks.fetch(chunks.next)  # CUD401
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream())",
    ),
    "an argument that a side stream outlives": (
        """
        def keep(state, gradient):
            state.side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(state.side):
                state.copy = gradient.clone()  # CUD403
            pass
        """,
        "pass",
        "gradient.record_stream(state.side)",
    ),
    "a record on the allocating stream, after its block": (
        """
        def upload(x):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                x = x.cuda(non_blocking=True)
            torch.cuda.current_stream().wait_stream(side)
            x.record_stream(side)  # CUD403
            return x
        """,
        "record_stream(side)",
        "record_stream(torch.cuda.current_stream())",
    ),
    "a launch with nothing but arguments": (
        """
        import triton
        @triton.jit
        def fill(source, target): ...
        def copy(source, target):
            fill[(1,)](source.contiguous(), target)  # CUD206
        """,
        "    fill[",
        "    with torch.cuda.device(source.device): fill[",
    ),
    "a launch that only a test calls": (
        """
        import triton
        @triton.jit
        def fill(target): ...
        def make(like):
            fill[(1,)](torch.empty_like(like))  # CUD206
        def test_it():
            make(torch.ones(8, device="cuda"))
        """,
        "test_it",
        "main",
    ),
    "a helper's collective under a test of its own": (
        """
        def log(x, options):
            if options.is_shared:
                dist.all_reduce(x)  # CUD408
        def step(x, options):
            if dist.get_rank() == 0:
                log(x, options)
        """,
        "== 0",
        ">= 0",
    ),
    "a method on a stream that has not waited": (
        """
        from cache import swap
        class Cache:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def flush(self, slots):
                self.side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.side):
                    swap(slots)
            def promote(self):
                slots = self.free.pop()
                pass
                with torch.cuda.stream(self.side):
                    self.table.swap(slots)  # CUD401
                return self.side.record_event()
        """,
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "a library's pool that asks for the current device": (
        """
        from concurrent.futures import ThreadPoolExecutor
        def used():
            return torch.cuda.memory_allocated(torch.cuda.current_device())
        class Monitor:
            def __init__(self):
                self.pool = ThreadPoolExecutor(1)
            def start(self, index):
                self.job = self.pool.submit(self.measure, index)
            def measure(self, index):
                return used()  # CUD207
        """,
        "return used()",
        "torch.cuda.set_device(index); return used()",
    ),
    "a library's thread that receives objects": (
        """
        def listen(index):
            def loop():
                pass
                dist.broadcast_object_list([None], 0)  # CUD207
            threading.Thread(target=loop).start()
        """,
        "pass",
        "torch.cuda.set_device(index)",
    ),
    "a thread's own work, and not its starter's": (
        """
        def upload(x):
            return x.cuda()  # CUD207
        def start(x):
            threading.Thread(target=upload, args=(x,)).start()
            torch.ones(1).cuda()
        """,
        "x.cuda()",
        "x.cpu()",
    ),
}

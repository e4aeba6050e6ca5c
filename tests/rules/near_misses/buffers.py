"""Memory that is used again: a graph's own, and pinned buffers."""

RUNNER = """
    class Runner:
        def __init__(self, model):
            self.model, self.x = model, torch.zeros(8, device="cuda")
        def capture(self):
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.y = self.model(self.x)
        def run(self, x):
            {}
            self.graph.replay()
            return self.y
    {}
"""
GUIDES = """def guide(model, a, b):
        runner = Runner(model)
        runner.capture()
        first = runner.run(a)  # CUD407
        second = runner.run(b)
        return first - second"""
CHANGES = {
    "an input that is rebound to an argument": (
        RUNNER.format("self.x = x  # CUD407", ""),
        "self.x = x",
        "self.x.copy_(x)",
    ),
    "two variables for one output": (
        RUNNER.format("self.x.copy_(x)", GUIDES),
        "run(a)",
        "run(a).clone()",
    ),
    "an alias that is meant to follow the replays": (
        RUNNER.format("self.x.copy_(x)", GUIDES),
        "first - second",
        "first * 2",
    ),
    "a ring that a counter of items goes round": (
        """
        def feed(frames, model):
            ring = [torch.empty(8).pin_memory() for _ in range(2)]
            for n, frame in enumerate(frames):
                ring[n % 2].copy_(torch.from_numpy(frame))  # CUD405
                model(ring[n % 2].to("cuda", non_blocking=True))
                pass
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a download that a hook keeps": (
        """
        class Recorder:
            def __init__(self, layer):
                def hook(module, inputs, output):
                    self.last = output.to("cpu", non_blocking=True)
                layer.register_forward_hook(hook)
            def mean(self):
                return self.last.tolist()  # CUD402
        """,
        ", non_blocking=True",
        "",
    ),
    "a kernel between a download and its read": (
        """
        def fetch(x):
            x = x.cuda()
            host = x.to("cpu", non_blocking=True)
            x.amax(-1)
            return host.tolist()  # CUD402
        """,
        "amax(-1)",
        "amax().item()",
    ),
    "an input that a dict holds": (
        """
        class Runner:
            def __init__(self, model):
                self.inputs = {"x": torch.zeros(8, device="cuda")}
                self.graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self.graph):
                    self.y = model(self.inputs["x"])
            def run(self, x):
                self.inputs["x"] = x  # CUD407
                self.graph.replay()
                return self.y.clone()
        """,
        '["x"] = x',
        '["x"].copy_(x)',
    ),
    "a mask in a capture": (
        """
        def capture(x, graph):
            x = x.cuda()
            with torch.cuda.graph(graph):
                return x[x > 0]  # CUD404
        """,
        "x[x > 0]",
        "x * (x > 0)",
    ),
}

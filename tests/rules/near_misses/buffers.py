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


def after_a_join(wait):
    program = f"""
        from library import report
        def run(device, loss):
            x, side = torch.ones(8, device=device), torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                host = x.to("cpu", non_blocking=True)
            pass
            {wait}
            print(host.tolist())  # CUD402
    """
    return program, "pass", "torch.cuda.current_stream().wait_stream(side)"


def awaited_in_later_rounds(loop, test):
    program = f"""
        def upload(batches):
            staging = torch.empty(8, pin_memory=True)
            for {loop}:
                if {test}:
                    pass
                staging.fill_(1)  # CUD405
                batch = staging.to("cuda", non_blocking=True)
    """
    return program, "pass", "torch.cuda.synchronize()"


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
    "a method that changes what its sibling is uploading": (
        """
        class Masters:
            def __init__(self):
                self.host = torch.ones(8).pin_memory()
            def decay(self):
                self.host.mul_(0.9)  # CUD405
            def step(self, weights):
                weights.copy_(self.host, non_blocking=True)
                self.decay()
        """,
        ", non_blocking=True",
        "",
    ),
    "a parameter's name is no tensor": (
        """
        def load(model, archive):
            model.cuda()
            bounce = torch.empty(8, pin_memory=True)
            for name, parameter in model.named_parameters():
                bounce.copy_(archive.get_tensor(name))  # CUD405
                parameter.copy_(bounce, non_blocking=True)
        """,
        "(name)",
        "(parameter)",
    ),
    "an array that a method stores, in a file with no wait": (
        """
        class Store:
            def __init__(self, file):
                self.file = file
            def write(self, x, where):
                self.file[where] = x.to("cpu", non_blocking=True).numpy()  # CUD402
        """,
        ", non_blocking=True",
        "",
    ),
    "the host, as a constant of the module": (
        """
        HOST = torch.device("cpu")
        def fetch(x):
            return x.to(HOST, non_blocking=True)
        def total(x):
            return fetch(x.cuda()).item()  # CUD402
        """,
        '("cpu")',
        '("cuda")',
    ),
    "an output that is kept, beside the output itself": (
        """
        def sample(x):
            graph, x = torch.cuda.CUDAGraph(), x.cuda()
            with torch.cuda.graph(graph):
                y = torch.relu(x)
            graph.replay()
            first = y.detach()  # CUD407
            graph.replay()
            return y - first
        """,
        "detach",
        "clone",
    ),
    "an output that a table keeps": (
        """
        def fill(x, keys):
            graph, x = torch.cuda.CUDAGraph(), x.cuda()
            with torch.cuda.graph(graph):
                y = torch.relu(x)
            table = {}
            for key in keys:
                graph.replay()
                table[key] = y  # CUD407
            return table
        """,
        "] = y",
        "] = y.clone()",
    ),
    "counts on the GPU, in a capture": (
        """
        def capture(graph):
            x, counts = torch.ones(8, device="cuda"), torch.ones(8, device="cuda").long()
            with torch.cuda.graph(graph):
                x.repeat_interleave(counts)  # CUD404
        """,
        "(counts)",
        "(counts, output_size=8)",
    ),
    "a size that a capture passes, or leaves to be read": (
        """
        def pool(x, size=None):
            return x[: size or 0] if size is not None else x[: int(x.sum())]  # CUD404
        def capture(graph, settings):
            x = torch.ones(8, device="cuda")
            with torch.cuda.graph(graph):
                pool(x)
        """,
        "        pool(x)",
        "        pool(x, settings.size)",
    ),
    "an output that is taken from a table before the next replay": (
        """
        def difference(graph):
            x, kept = torch.ones(8, device="cuda"), {}
            with torch.cuda.graph(graph):
                kept["y"] = x * 2
            graph.replay()
            before = kept["y"]  # CUD407
            graph.replay()
            return kept["y"] - before
        """,
        '= kept["y"]',
        '= kept["y"].clone()',
    ),
    "an input that a closure rebinds": (
        """
        def run(graph):
            x = torch.ones(8, device="cuda")
            with torch.cuda.graph(graph):
                y = x * 2
            def reset():
                nonlocal x
                x = torch.zeros(8, device="cuda")  # CUD407
            reset()
            graph.replay()
        """,
        'x = torch.zeros(8, device="cuda")',
        "x.zero_()",
    ),
    "a download that a future gives": (
        """
        from concurrent.futures import ThreadPoolExecutor
        def fetch(x):
            return x.to("cpu", non_blocking=True)
        def main():
            with ThreadPoolExecutor() as pool:
                host = pool.submit(fetch, torch.randn(8, device="cuda")).result()
            print(host.tolist())  # CUD402
        """,
        ".result()",
        ".result(); torch.cuda.synchronize()",
    ),
    "a download that is given to autograd": (
        """
        class Offloaded(torch.autograd.Function):
            @staticmethod
            def backward(ctx, upstream):
                host = (upstream.t() @ ctx.saved_tensors[0]).to("cpu", non_blocking=True)
                return None, host  # CUD402
        def finish():
            torch.cuda.synchronize()
        """,
        "return None",
        "finish(); return None",
    ),
    "a download in a new object, from a helper that is told the device and the flag": (
        """
        class Scan:
            def _to(self, device, non_blocking):
                moved = Scan()
                moved.data = self.data.to(device=device, non_blocking=non_blocking)
                return moved
            def cpu(self):
                return self._to(device="cpu", non_blocking=True)  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a buffer that is read once its thread has been started": (
        """
        def fill(x, out):
            out.copy_(x, non_blocking=True)
        def main():
            x, out = torch.randn(8, device="cuda"), torch.empty(8, pin_memory=True)
            worker = threading.Thread(target=fill, args=(x, out))
            worker.start(); worker.join(); print(out.sum())  # CUD402
        """,
        "worker.start(); worker.join(); print(out.sum())",
        "print(out.sum()); worker.start(); worker.join(); torch.cuda.synchronize()",
    ),
    "a thread that a script joins": (
        """
        def fill(x, out):
            out.copy_(x @ x, non_blocking=True)
        x, out = torch.ones(8, 8, device="cuda"), torch.zeros(8, 8, pin_memory=True)
        worker = threading.Thread(target=fill, args=(x, out))
        worker.start()
        worker.join()
        print(out.sum())  # CUD402
        """,
        "worker.join()",
        "worker.join(); torch.cuda.synchronize()",
    ),
    "slots that take turns by a bit": (
        """
        def upload(file, count):
            slots = [torch.empty(8, pin_memory=True), torch.empty(8, pin_memory=True)]
            sent = [torch.cuda.Event(), torch.cuda.Event()]
            for turn in range(count):
                if turn > 1: sent[turn & 1].wait()
                file.readinto(slots[turn & 1].numpy())  # CUD405
                chunk = slots[turn & 1].to("cuda", non_blocking=True)
                sent[turn & 1].record()
        """,
        ".wait()",
        ".synchronize()",
    ),
    "a download that a closure takes to a thread": (
        """
        def save(x, path, pool):
            copy = x.cuda().to("cpu", non_blocking=True)
            def write():
                torch.save(copy, path)  # CUD402
            pass
            threading.Thread(target=write).start()
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "the output of a graph that a key picks": (
        """
        def embed(model, chunks):
            x, graphs, outputs = torch.zeros(8, device="cuda"), {}, {}
            for size in (2, 8):
                graphs[size] = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graphs[size]):
                    outputs[size] = model(x[:size])
            vectors = []
            for chunk in chunks:
                size = len(chunk)
                graphs[size].replay()
                vectors.append(outputs[size])  # CUD407
            return vectors
        """,
        "append(outputs[size])",
        "append(outputs[size].clone())",
    ),
    "a graph's input that some rounds rebind": (
        """
        def fit(steps):
            weights, rate = torch.zeros(8, device="cuda"), torch.ones((), device="cuda")
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                weights.sub_(rate)
            for step in range(1, steps):
                graph.replay()
                if step % 100 == 0:
                    rate = rate * 0.5  # CUD407
        """,
        "rate = rate * 0.5",
        "rate *= 0.5",
    ),
    "a read of unknown data waits for what was joined": after_a_join("loss.item()"),
    "so does one on a device that is handed in": after_a_join(
        "torch.ones(1, device=device).item()"
    ),
    "and a wait for that device's stream": after_a_join(
        "torch.cuda.current_stream(device).synchronize()"
    ),
    "and for an event of it": after_a_join(
        "torch.cuda.current_stream(device).record_event().synchronize()"
    ),
    "and code out of sight that may read": after_a_join('report(torch.ones(1, device="cuda"))'),
    "a list that is downloaded at once": (
        """
        stage = [torch.empty(8, pin_memory=True), torch.empty(8, pin_memory=True)]
        torch._foreach_copy_(stage, [torch.ones(8).cuda(), torch.ones(8).cuda()], non_blocking=True)
        print(stage[1].tolist())  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a download that gloo reduces": (
        """
        dist.init_process_group("gloo")
        host = torch.ones(8, device="cuda").to("cpu", non_blocking=True)
        dist.all_reduce(host)  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a download that is kept under a module": (
        """
        import weakref
        latest, layer = weakref.WeakKeyDictionary(), torch.nn.Linear(8, 8).cuda()
        latest[layer] = layer(torch.ones(8, device="cuda")).to("cpu", non_blocking=True)
        pass
        print(latest[layer].sum())  # CUD402
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "weights on the host that a step writes during their upload": (
        """
        master = torch.nn.Parameter(torch.ones(8).pin_memory())
        optimizer = torch.optim.SGD([master], lr=0.1)
        weights = master.detach().to("cuda", non_blocking=True)
        optimizer.step()  # CUD405
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a window on a buffer that is being uploaded": (
        """
        def load(file):
            bounce = torch.empty(8, pin_memory=True)
            window = memoryview(bounce.numpy())
            chunk = bounce.to("cuda", non_blocking=True)
            file.readinto(window)  # CUD405
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a later index of enumerate": awaited_in_later_rounds("n, _ in enumerate(batches)", "n"),
    "a later index from one": awaited_in_later_rounds("n, _ in enumerate(batches, 1)", "n != 1"),
    "a later index by steps": awaited_in_later_rounds("n in range(0, len(batches), 8)", "n > 0"),
    "a later index downwards": awaited_in_later_rounds("n in range(9, batches, -1)", "n < 9"),
    "a pinned buffer that a cached function keeps": (
        """
        @functools.lru_cache
        def scratch(size):
            return torch.empty(size, pin_memory=True)
        def upload(value, size):
            scratch(size).fill_(value)  # CUD405
            return scratch(size).to("cuda", non_blocking=True)
        first, second = upload(1, 8), upload(2, 8)
        """,
        "2, 8",
        "2, 9",
    ),
    "the outputs that a loop keeps as it captures": (
        """
        def warm_up(sizes, model):
            graph, outputs = torch.cuda.CUDAGraph(), {}
            for size in sizes:
                graph.reset()
                x = torch.ones(size, device="cuda")
                with torch.cuda.graph(graph):
                    outputs[size] = y = x * 2
                graph.replay()
                outputs[-size] = y  # CUD407
                graph.replay()
            return outputs
        """,
        "outputs[-size] = y",
        "pass",
    ),
    "an output that is kept under each round's number": (
        """
        def fit(batches):
            x, graph, losses = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph(), {}
            with torch.cuda.graph(graph):
                loss = x.sum()
            for step, batch in enumerate(batches):
                graph.replay()
                losses[step] = loss  # CUD407
            return losses
        """,
        "[step]",
        "[0]",
    ),
    "an output that only the later calls replay for": (
        """
        class Policy:
            def __init__(self, actor):
                self.actor, self.graph = actor.cuda(), None
            def act(self, state):
                if self.graph is None:
                    self.state, self.graph = state.cuda(), torch.cuda.CUDAGraph()
                    with torch.cuda.graph(self.graph):
                        self.action = self.actor(self.state).tanh()
                    pass
                else:
                    self.graph.replay()
                return self.action.tolist()  # CUD407
        """,
        "pass",
        "self.graph.replay()",
    ),
    "an input that is rebound for the next call's replay": (
        """
        class Cell:
            def __init__(self):
                self.state, self.graph = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph()
                with torch.cuda.graph(self.graph):
                    self.next = self.state + 1
            def advance(self):
                self.graph.replay()
                self.state = self.next.clone()  # CUD407
        """,
        "self.state = self.next.clone()",
        "self.state.copy_(self.next)",
    ),
    "a mask of a captured model's result": (
        """
        def capture(head, graph, threshold):
            x = torch.zeros(8, device="cuda")
            with torch.cuda.graph(graph):
                heat = head(x).sigmoid()
                return heat[heat > threshold]  # CUD404
        """,
        "heat[heat > threshold]",
        "heat * (heat > threshold)",
    ),
    "an output that a method keeps for its later calls": (
        """
        class Window:
            def __init__(self):
                self.x, self.kept = torch.zeros(8, device="cuda"), []
                self.graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self.graph):
                    self.y = self.x * 2
            def push(self):
                self.graph.replay()
                self.kept.append(self.y)  # CUD407
        """,
        "(self.y)",
        "(self.y.clone())",
    ),
}

"""Weights and data that are fetched while other work runs, and streams that are optional."""

JOINS = "torch.cuda.current_stream().wait_stream(side)"
FORKS = "side.wait_stream(torch.cuda.current_stream())"


def loaded(change, use="model(x)"):
    program = f"""
        def run(model, x, saved):
            side = torch.cuda.Stream()
            {FORKS}
            with torch.cuda.stream(side):
                {change}
            pass
            y = {use}  # CUD401
            side.synchronize()
            return y
        """
    return program, "pass", JOINS


def swapped(loop, block):
    program = f"""
        class Blocks(torch.nn.Module):
            def __init__(self, blocks):
                super().__init__()
                self.blocks, self.side = blocks, torch.cuda.Stream()
            def fetch(self, block):
                with torch.cuda.stream(self.side):
                    for each in block.parameters():
                        each.data = each.data.to("cuda", non_blocking=True)
            def forward(self, x):
                side = self.side
                for {loop}:
                    pass
                    if i + 1 < len(self.blocks):
                        self.fetch(self.blocks[i + 1])
                    x = {block}(x)  # CUD401
                side.synchronize()
                return x
        """
    return program, "pass", JOINS


def optional(manager, helper=""):
    """State is taken to come from outside only on a stream that is surely the current one."""
    program = f"""
        import contextlib
        {helper}
        class Average:
            def __init__(self, model, overlaps):
                self.model, self.overlaps, self.side = model, overlaps, torch.cuda.Stream()
            def update(self):
                side = self.side
                pass
                with {manager}:
                    for each in self.model.parameters():
                        dist.all_reduce(each.grad)  # CUD401
                {JOINS}
        """
    return program, "pass", FORKS


def kept(keeper, stream):
    program = f"""
        {keeper}
        def start(ids):
            side = {stream}
            pass
            with torch.cuda.stream(side):
                found = ids.abs()  # CUD401
            {JOINS}
            return found
        def main(batches):
            for each in batches:
                start(each)
            torch.cuda.synchronize()
        """
    return program, "pass", FORKS


def published(base, method, after):
    return f"""
        class Camera({base}):
            def __init__(self, source):
                self.source, self.side = source, torch.cuda.Stream()
            def {method}(self):
                side = self.side
                {FORKS}
                with torch.cuda.stream(side):
                    frame = self.source.grab().to("cuda", non_blocking=True) / 255  # CUD401
                pass
                self.frame = frame
                {after}
            def latest(self):
                return self.frame
        """


def used(expression):
    """An upload of the result shows that it was all on the host."""
    program = f"""
        def run(x, y):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                z = {expression}  # CUD401
                pass
            side.synchronize()
            return z
        """
    return program, "pass", "z = z.to('cuda', non_blocking=True)"


GETTER = """
        _side = None
        def get_side():
            global _side
            if _side is None:
                _side = torch.cuda.Stream()
            return _side"""
MANAGER = """
        @contextlib.contextmanager
        def aside(stream, is_on):
            if not is_on:
                yield
                return
            with torch.cuda.stream(stream):
                yield"""
UPLOADS = "p.data = p.data.to('cuda', non_blocking=True)"
CHANGES = {
    "a download whose stream only waits for its source": (
        f"""
        def collect(model, batches):
            out, side = torch.empty(9, 9, pin_memory=True), torch.cuda.Stream()
            for row, batch in enumerate(batches):
                x = model(batch.cuda())
                {FORKS}
                with torch.cuda.stream(side):
                    out[row].copy_(x, non_blocking=True)
            pass
            return out  # CUD402
        """,
        "pass",
        "side.synchronize()",
    ),
    "parameters that are being replaced": loaded(f"for p in model.parameters(): {UPLOADS}"),
    "buffers that are being filled": loaded(
        "for name, b in model.named_buffers(): b.copy_(saved[name], non_blocking=True)",
        "model.forward(x)",
    ),
    "the weight of each layer": loaded(
        "for layer in model.modules(): layer.weight.data.copy_(saved, non_blocking=True)"
    ),
    "weights that a hook may wait for": (
        loaded(f"for p in model.parameters(): {UPLOADS}")[0],
        "pass",
        "model.head.register_forward_pre_hook(saved)",
    ),
    "a gradient, which a call of its model does not read": (
        loaded("for p in model.parameters(): p.data.mul_(2)")[0],
        "p.data",
        "p.grad",
    ),
    "weights that are being broadcast": (
        """
        def run(model, x):
            model.cuda()
            handles = [dist.broadcast(p.data, 0, async_op=True) for p in model.parameters()]
            pass
            return model(x), handles  # CUD406
        """,
        "pass",
        "[each.wait() for each in handles]",
    ),
    "the next block, by its index": swapped("i in range(len(self.blocks))", "self.blocks[i]"),
    "the next block, by enumerate": swapped("i, block in enumerate(self.blocks)", "block"),
    "arguments that are joined": used("torch.cat([x, y])"),
    "the operand of a formula": used("torch.einsum('ab,bc', x, y)"),
    "a sum that turns out to be a tensor": used("(x + y).softmax(0)"),
    "likewise a multiple": used("torch.relu(2 * x)"),
    "a method that arrays on the host have too": used("x.isnan()"),
    "a stream or no context": optional(
        "torch.cuda.stream(side) if self.overlaps else contextlib.nullcontext()"
    ),
    "a stream or none": optional("torch.cuda.stream(side if self.overlaps else None)"),
    "a manager that may enter no stream": optional("aside(side, self.overlaps)", MANAGER),
    "an argument, under a manager of the project's": (
        f"""
        import contextlib
        {MANAGER}
        def run(a, b, is_on):
            side = torch.cuda.Stream()
            pass
            with aside(side, is_on):
                y = a @ b  # CUD401
            side.synchronize()
        """,
        "pass",
        FORKS,
    ),
    "a buffer that the branch with no stream has filled": (
        """
        def run(x, overlaps):
            side, y = torch.cuda.Stream(), torch.empty(8, device="cuda")
            side.wait_stream(torch.cuda.current_stream())
            if not overlaps:
                torch.ops.own.fill(x, y)
            else:
                with torch.cuda.stream(side):
                    torch.ops.own.fill(x, y)
            pass
            print(y.sum())  # CUD401
            side.synchronize()
        """,
        "pass",
        JOINS,
    ),
    "an operand that differs by path": (
        """
        def run(x, overlaps):
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            if overlaps:
                with torch.cuda.stream(side):
                    y = x.abs()
            else:
                y = x.abs()
            pass
            return y @ y  # CUD401
        """,
        "pass",
        JOINS,
    ),
    "a module's stream, whose callers wait only for the device": kept(
        "SIDE = torch.cuda.Stream()", "SIDE"
    ),
    "a getter's stream, likewise": kept(GETTER, "get_side()"),
    "a result that is left on a getter's stream": (
        f"""
        {GETTER}
        def scale(x):
            side = get_side()
            {FORKS}
            with torch.cuda.stream(side):
                y = x.abs()  # CUD401
            return y
        def finish():
            get_side().wait_stream(torch.cuda.current_stream())
        """,
        "get_side().wait_stream(torch.cuda.current_stream())",
        "get_side().synchronize()",
    ),
    "a stream from another package's getter": (
        """
        import runtime
        def run(a, b):
            side = runtime.get_copy_stream()
            with torch.cuda.stream(side):
                y = a @ b  # CUD401
            side.synchronize()
        """,
        "get_copy_stream",
        "get_cuda_stream",
    ),
    "an optimizer that joins the streams that it is given": (
        """
        class Optimizer(torch.optim.Optimizer):
            def __init__(self, parameters, streams):
                super().__init__(parameters, {})
                self.streams = streams
            def step(self):
                for group in self.param_groups:
                    for place, each in enumerate(group["params"]):
                        with torch.cuda.stream(self.streams[place % len(self.streams)]):
                            each.add_(each.grad.to(torch.float32))  # CUD401
                for stream in self.streams:
                    torch.cuda.current_stream().wait_stream(stream)
        """,
        "torch.cuda.current_stream().wait_stream(stream)",
        "pass",
    ),
    "a base class's private method, which this class has no use for": (
        """
        class Base:
            def __init__(self, batches):
                self.batches, self.side, self.ready = batches, torch.cuda.Stream(), None
            def _fill(self):
                self.use(self.upload())
                self.side.synchronize()
        class Pipeline(Base):
            def upload(self):
                with torch.cuda.stream(self.side):
                    batch = next(self.batches).to("cuda", non_blocking=True)
                    self.marked = self.side.record_event()
                return batch
            def use(self, batch):
                if self.ready is not None:
                    self.ready.wait()
                with torch.cuda.stream(torch.cuda.default_stream()):
                    print(batch.sum())  # CUD401
            def step(self):
                batch = self.upload()
                pass
                self.use(batch)
        """,
        "pass",
        "self.ready = self.marked",
    ),
    "a private method that makes the stream wait beforehand": (
        """
        class Trainer:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def _mark(self):
                pass
            def step(self):
                self._mark()
            def stage(self, weights):
                with torch.cuda.stream(self.side):
                    total = weights.abs()  # CUD401
                return total, self.side.record_event()
        """,
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "a caller's stream, which a helper enters": (
        f"""
        import contextlib
        {MANAGER}
        def run(a, b, stream):
            side = torch.cuda.Stream()
            with aside(side, True):
                y = a @ b  # CUD401
            side.synchronize()
        """,
        "side = torch.cuda.Stream()",
        "side = stream",
    ),
    "an argument that may be None is a place to run": (
        """
        import contextlib
        def on(stream):
            pass
            return torch.cuda.stream(stream)
        def run(a, b, stream):
            with on(stream):
                return a @ b  # CUD401
        """,
        "pass",
        "if stream is None: return contextlib.nullcontext()",
    ),
    "an engine's input, which a stream that nothing joins fills": (
        """
        class Upscaler:
            def __init__(self, context):
                self.context, self.input = context, torch.zeros(8, device="cuda")
                self.side = torch.cuda.Stream()
                self.engine = torch.cuda.Stream()
                context.set_tensor_address("input", self.input.data_ptr())
            def fill(self, frame):
                self.side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.side):
                    self.input.copy_(frame.cuda() / 255)  # CUD401
            def run(self):
                pass
                self.context.execute_async_v3(self.engine.cuda_stream)
                self.engine.synchronize()
        """,
        "pass",
        "self.engine.wait_stream(self.side)",
    ),
    "an upload in the branch with no stream": (
        """
        def reduce(bucket, side, target, overlaps):
            flat = bucket.flatten_all()
            flat /= 2
            pass
            with torch.cuda.stream(side if overlaps else None):
                if target:
                    flat = flat.to(target)
                dist.all_reduce(flat)  # CUD401
        """,
        "pass",
        FORKS,
    ),
    "two uses in one statement are one fault": (
        """
        def gather(x, results, is_scaled):
            host = x.cuda().to("cpu", non_blocking=True)
            pass
            results[:] = host * 2 if is_scaled else host  # CUD402
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a result that is kept for another method": (published("", "fetch", ""), "pass", JOINS),
    "one that only its own stream reads": (
        published("", "fetch", ""),
        "return self.frame",
        "return self.frame.shape",
    ),
    "one that a thread puts in its object": (
        published("threading.Thread", "run", "self.source.join()"),
        "pass",
        "side.synchronize()",
    ),
    "a write after an error, which may strike anywhere": (
        """
        def run(work):
            side, weight = torch.cuda.Stream(), torch.ones(1, device="cuda")
            side.wait_stream(torch.cuda.current_stream())
            try:
                with torch.cuda.stream(side):
                    weight.copy_(work(weight))
            finally:
                weight.fill_(-1)  # CUD401
            side.synchronize()
        """,
        "finally",
        "except RuntimeError",
    ),
    "a stream that has been told to wait is there": (
        """
        import contextlib
        def on(stream):
            return contextlib.nullcontext() if stream is None else torch.cuda.stream(stream)
        def run(halos, x):
            padded = torch.empty(4, 4, device="cuda")
            halos.first.wait_stream(torch.cuda.current_stream())
            with on(halos.first):
                halos.exchange(x[:1], padded[:1])
            halos.second.wait_stream(torch.cuda.current_stream())
            with on(halos.second):
                top = padded[:1].clone()  # CUD401
            torch.cuda.synchronize()
        """,
        "second.wait_stream(torch.cuda.current_stream())",
        "second.wait_stream(halos.first)",
    ),
    "an early stop, beside a broadcast that rank 0 leads": (
        """
        def train(model, rank, epochs):
            for epoch in range(epochs):
                if rank == 0:
                    dist.broadcast(model.signal, 0)
                else:
                    dist.broadcast(model.signal, 0)
                if rank == 0:
                    pass
                    if model.has_stalled():
                        break
                dist.barrier()  # CUD408
        """,
        "        if rank == 0:\n            pass",
        "        if epoch:\n            pass",
    ),
}

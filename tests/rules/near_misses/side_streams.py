"""Side streams, and data, that come from out of sight."""

WAITS = "side.wait_stream(torch.cuda.current_stream())"


def on_the_side(line, parameters, before="pass"):
    program = f"""
        {before}
        def run({parameters}):
            side = torch.cuda.Stream()
            pass  # wait
            with torch.cuda.stream(side):
                {line}  # CUD401
            side.synchronize()
    """
    return program, "pass  # wait", WAITS


def after_the_side(value, use):
    program = f"""
        def run(model, x):
            side = torch.cuda.Stream()
            {WAITS}
            with torch.cuda.stream(side):
                y = {value}
            pass
            {use}  # CUD401
    """
    return program, "pass", "torch.cuda.current_stream().wait_stream(side)"


BUCKET = """
    class Bucket:
        def __init__(self, buffer):
            self.side, self.buffer = torch.cuda.Stream(), {1}
        def prepare(self):
            pass
        def launch(self, gradient):
            with torch.cuda.stream(self.side):
                dist.all_reduce({0})  # CUD401
        def finish(self):
            torch.cuda.current_stream().wait_stream(self.side)
"""
CHANGES = {
    "a collective's handle is no other stream": (
        """
        def upload(target, source, sizes, side):
            other = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                target.copy_(source, non_blocking=True)  # CUD401
            torch.cuda.current_stream().wait_stream(other)
        """,
        "torch.cuda.current_stream().wait_stream(other)",
        "dist.all_reduce(sizes, async_op=True).wait()",
    ),
    "record_stream, which is no wait": on_the_side(
        "x.record_stream(side); dist.all_reduce(x)", "x"
    ),
    "what record_stream shows to be a tensor": on_the_side(
        "x.record_stream(side); send(1, x)", "x", "from transport import send"
    ),
    "arguments that are spread": on_the_side("model(*inputs)", "model, inputs"),
    "an imported kernel's first argument": on_the_side(
        "add_kernel[(1,)](x)", "x", "from ops import add_kernel"
    ),
    "a stream from a table out of sight": (
        """
        from settings import streams
        def reduce(x):
            with torch.cuda.stream(streams["reduce"]):
                dist.all_reduce(x)  # CUD401
        """,
        '"reduce"',
        '"default"',
    ),
    "a stream that is picked from a list": (
        """
        def spread(count, place):
            x = torch.ones(8, 8, device="cuda")
            streams = [torch.cuda.Stream() for _ in range(count)]
            pass
            with torch.cuda.stream(streams[place]):
                y = x @ x  # CUD401
        """,
        "pass",
        "streams[place].wait_stream(torch.cuda.current_stream())",
    ),
    "a generator that another method passes on": (
        """
        class Prefetcher:
            def batches(self):
                side = torch.cuda.Stream()
                for batch in self.loader:
                    with torch.cuda.stream(side):
                        batch = batch.cuda(non_blocking=True)
                    pass
                    yield batch  # CUD401
            def __iter__(self):
                return self.batches()
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "another package's layer on a side stream": (
        """
        from layers import Scale
        class Block(torch.nn.Module):
            def __init__(self):
                self.side, self.scale = torch.cuda.Stream(), Scale(8)
            def forward(self, x):
                pass
                with torch.cuda.stream(self.side):
                    y = self.scale(x)  # CUD401
                torch.cuda.current_stream().wait_stream(self.side)
                return y
        """,
        "pass",
        f"self.{WAITS}",
    ),
    "a product of two arguments": on_the_side("y = a @ b", "a, b"),
    "a copy that blocks, and so is no upload": on_the_side("bucket.copy_(x)", "bucket, x"),
    "a list of tensors": on_the_side("torch._foreach_mul_([x], 2)", "x"),
    "gradients": on_the_side("for p in model.parameters(): p.grad.clamp_(-1, 1)", "model"),
    "an argument that is uploaded afterwards": (
        """
        def stage(images, side):
            with torch.cuda.stream(side):
                images.div_(255)  # CUD401
                pass
            torch.cuda.current_stream().wait_stream(side)
        """,
        "pass",
        "images = images.cuda()",
    ),
    "an object's state, on a stream that never waits": (
        BUCKET.format("self.buffer", "buffer"),
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "likewise one that it made": (
        BUCKET.format("self.buffer", "torch.zeros(8, device='cuda')"),
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "a stream that users are offered a method to make wait": (
        BUCKET.format("gradient", "buffer"),
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "a constant, which only a change shows to be none": (
        BUCKET.format("self.buffer", "buffer"),
        "dist.all_reduce(self.buffer)",
        "y = self.buffer.abs()",
    ),
    "what methods have made of an argument": after_the_side("x.abs().amax(1)", "return y @ y"),
    "a result that leaves": after_the_side("x.abs()", "return y"),
    "a field of a batch": after_the_side("x.to('cuda', non_blocking=True)", "model(y.dense)"),
    "a tree": after_the_side(
        "torch.utils._pytree.tree_map(lambda t: t.cuda(non_blocking=True), x)", "model(**y)"
    ),
    "a buffer that is like an argument": after_the_side(
        "x.new_empty(8); dist.all_gather_into_tensor(y, x)", "return y"
    ),
    "an upload that goes into a queue": (
        """
        def fill(loader, queue):
            side = torch.cuda.Stream()
            for x in loader:
                with torch.cuda.stream(side):
                    x = x.cuda(non_blocking=True)
                pass
                queue.put(x)  # CUD401
        """,
        "pass",
        "side.synchronize()",
    ),
    "a download that goes into a queue": (
        """
        def extract(x, queue):
            y = x.cuda().to("cpu", non_blocking=True)
            pass
            queue.put(y)  # CUD402
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "an upload that is stored in a parameter": (
        """
        class Offloader:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def load(self, module):
                with torch.cuda.stream(self.side):
                    for p in module.parameters():
                        p.data = p.data.to("cuda", non_blocking=True)  # CUD401
            def wait(self):
                pass
        """,
        "pass",
        "self.side.synchronize()",
    ),
    "what a hook unpacks": (
        """
        class Offload(torch.autograd.graph.saved_tensors_hooks):
            def __init__(self):
                side = torch.cuda.Stream()
                def unpack(host):
                    with torch.cuda.stream(side):
                        back = host.to("cuda", non_blocking=True)  # CUD401
                    pass
                    return back
                super().__init__(lambda t: t.cpu(), unpack)
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "state that is made on the stream that changes it": (
        """
        class Average:
            def __init__(self):
                self.side = torch.cuda.Stream()
                with torch.no_grad():
                    self.state = torch.zeros(8, device="cuda")
            def decay(self):
                with torch.cuda.stream(self.side):
                    self.state.mul_(0.9)  # CUD401
        """,
        "torch.no_grad()",
        "torch.cuda.stream(self.side)",
    ),
    "a product with a module's own parameter": (
        """
        class Expert(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.weight, self.side = torch.nn.Parameter(torch.ones(8, 8)), torch.cuda.Stream()
            def forward(self, x):
                self.side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.side):
                    y = x @ self.weight
                return y + x  # CUD401
        """,
        "return y",
        "self.side.synchronize(); return y",
    ),
    "a join that is handed to another package": (
        """
        import tracing
        def run(x):
            side, main = torch.cuda.Stream(), torch.cuda.current_stream()
            with torch.cuda.stream(side):
                y = x.cuda(non_blocking=True)
            tracing.span(lambda: print("join"))
            return y + 1  # CUD401
        """,
        'print("join")',
        "main.wait_stream(side)",
    ),
    "what a helper that is not followed has just computed": (
        """
        def project(x, options):
            options.check()
            return options.layer(x)
        def main(options):
            x, side = torch.ones(8, device="cuda"), torch.cuda.Stream()
            torch.cuda.synchronize()
            hidden = project(x, options)
            with torch.cuda.stream(side):
                hidden @ hidden  # CUD401
            side.synchronize()
        """,
        "hidden @ hidden",
        "x @ x",
    ),
    "a warm-up that is joined, and never made to wait": (
        """
        def warm_up(step, *args):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                out = step(*args)  # CUD401
            torch.cuda.current_stream().wait_stream(side)
            return out
        """,
        "Stream()",
        "Stream(); side.wait_stream(torch.cuda.current_stream())",
    ),
    "an optional stream that is told to wait": (
        """
        class Experts(torch.nn.Module):
            def __init__(self, other=None):
                self.other, self.shared, self.routed = other, build(), build()
            def overlap(self, x: torch.Tensor):
                other = self.other
                other.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(other):
                    shared = self.shared(x)
                pass
                return self.routed(x) + shared  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(other)",
    ),
    "one of the streams that are handed in": (
        """
        def branches(model, batch, streams, count):
            main, outputs = torch.cuda.current_stream(), [None] * count
            for n in range(count):
                side = streams[n % len(streams)]
                with torch.cuda.stream(side):
                    side.wait_stream(main)
                    outputs[n] = model(batch).detach()
                pass
            return torch.stack(outputs)  # CUD401
        """,
        "pass",
        "main.wait_stream(side)",
    ),
    "an iterator whose first batch comes from __iter__": (
        """
        class Batches:
            def __init__(self, loader):
                self.loader, self.side, self.batch = loader, torch.cuda.Stream(), None
            def __iter__(self):
                self.items = iter(self.loader)
                self.load()
                return self
            def load(self):
                with torch.cuda.stream(self.side):
                    self.batch = next(self.items).cuda(non_blocking=True)
            def __next__(self):
                pass
                batch = self.batch
                self.load()
                return batch  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(self.side)",
    ),
    "a stream that a cached property keeps": (
        """
        class Lane:
            @property
            def side(self):
                return torch.cuda.Stream()
            def run(self, x):
                y = x.cuda().relu()
                self.side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.side):
                    y.softmax(-1)  # CUD401
                torch.cuda.synchronize()
        """,
        "@property",
        "@functools.cached_property",
    ),
    "a block that a method gives, on an optional stream": (
        """
        class Adapter:
            def __init__(self, down, other=None):
                self.down, self.other = down, other
            def branch(self):
                if self.other is None:
                    return contextlib.nullcontext()
                self.other.wait_stream(torch.cuda.current_stream())
                return torch.cuda.stream(self.other)
            def __call__(self, x):
                with self.branch():
                    delta = torch.nn.functional.linear(x, self.down)
                return x + delta  # CUD401
        """,
        "        return x +",
        "        torch.cuda.synchronize()\n        return x +",
    ),
    "the stream that an object must be made with": (
        """
        class Scorer:
            def __init__(self, stream):
                self.stream = stream
            def score(self, x):
                x.div_(2)
                with torch.cuda.stream(self.stream):
                    x.softmax(-1)  # CUD401
                self.stream.synchronize()
        """,
        "self, stream)",
        "self, stream=None)",
    ),
    "one of the streams that an object is made with": (
        """
        class Optimizer:
            def __init__(self, lanes):
                self.lanes = lanes
            def step(self, gradient, place):
                gradient.div_(2)
                lane = self.lanes[place]
                with torch.cuda.stream(lane):
                    gradient.softmax(-1)  # CUD401
                lane.synchronize()
        """,
        "        with",
        "        lane.wait_stream(torch.cuda.current_stream())\n        with",
    ),
    "another class's attribute of the same name": (
        """
        class Uploader:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def send(self, target, host):
                with torch.cuda.stream(self.side):
                    target.copy_(host, non_blocking=True)  # CUD401
        class Other:
            def settle(self, uploader):
                self.side.synchronize()
        def make():
            return Uploader()
        """,
        "self.side.synchronize()",
        "uploader.side.synchronize()",
    ),
    "an engine on a new stream, given its input by address": (
        """
        def infer(context, images):
            context.set_tensor_address("images", images.data_ptr())
            stream = torch.cuda.Stream()
            context.execute_async_v3(stream_handle=stream.cuda_stream)  # CUD401
            stream.synchronize()
        """,
        "Stream()",
        "Stream(); stream.wait_stream(torch.cuda.current_stream())",
    ),
    "a helper that only enters the stream": (
        """
        import contextlib
        @contextlib.contextmanager
        def aside(stream):
            pass
            with torch.cuda.stream(stream):
                yield
        class Average:
            def __init__(self, model):
                self.model, self.stream = model, torch.cuda.Stream()
                self.shadows = [each.detach().clone() for each in model.parameters()]
            def update(self):
                torch.cuda.current_stream().wait_stream(self.stream)
                with aside(self.stream):
                    for shadow, each in zip(self.shadows, self.model.parameters()):
                        shadow.lerp_(each, 0.1)  # CUD401
        """,
        "pass",
        "stream.wait_stream(torch.cuda.current_stream())",
    ),
    "a transposed result that is made compact": (
        """
        def project(hidden, weights, helper):
            helper.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(helper):
                keys = hidden @ weights
            keys = keys.transpose(1, 2).contiguous()  # CUD401
            torch.cuda.current_stream().wait_stream(helper)
            return keys
        """,
        ".contiguous()",
        "",
    ),
    "a kept stream under a local name": (
        """
        class Reducer:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def reduce(self):
                stream = self.side
                pass
                with torch.cuda.stream(stream):
                    self.buffer.div_(2)  # CUD401
                torch.cuda.current_stream().wait_stream(stream)
            def begin(self):
                stream = self.side
                stream.query()
        """,
        "stream.query()",
        "self.order(stream)",
    ),
    "a stream of a kept pool": (
        """
        class Spread(torch.optim.Optimizer):
            def __init__(self, weights, count):
                super().__init__(weights, {})
                self.pool = [torch.cuda.Stream() for _ in range(count)]
            def step(self):
                for stream in self.pool:
                    pass
                for n, p in enumerate(self.param_groups[0]["params"]):
                    with torch.cuda.stream(self.pool[n % len(self.pool)]):
                        p.add_(p.grad, alpha=-0.1)  # CUD401
                for stream in self.pool:
                    torch.cuda.current_stream().wait_stream(stream)
        """,
        "pass",
        "stream.wait_stream(torch.cuda.current_stream())",
    ),
    "native code that is handed a stream's handle": (
        """
        import extension
        def test():
            x, side = torch.rand(8, device="cuda") * 2, torch.cuda.Stream()
            address = x.data_ptr()
            extension.scale(address, x.numel(), side.cuda_stream)  # CUD401
            side.synchronize()
        """,
        "side.cuda_stream",
        "torch.cuda.current_stream().cuda_stream",
    ),
    "native code that only keeps a stream's handle": (
        """
        import extension
        def test():
            x, side = torch.rand(8, device="cuda") * 2, torch.cuda.Stream()
            extension.scale(x, stream=side.cuda_stream)  # CUD401
        """,
        "scale",
        "set_workspace",
    ),
    "a result that is returned from inside its block": (
        """
        def work(model, x):
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            try:
                with torch.cuda.stream(side), torch.no_grad():
                    return model(x)  # CUD401
            finally:
                pass
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a gradient that is downloaded on a stream that never waits": (
        """
        class Offloader:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def offload(self, module):
                with torch.cuda.stream(self.side):
                    for p in module.parameters():
                        p.saved = p.grad.to("cpu", non_blocking=True)  # CUD401
                self.side.synchronize()
        """,
        "p.grad",
        "p.data",
    ),
    "a stream that is entered where it is made": (
        """
        import cupy
        def main():
            x = cupy.random.random((8, 8))
            with cupy.cuda.Stream(non_blocking=True) as side:
                y = x @ x  # CUD401
            side.synchronize()
        """,
        "True",
        "False",
    ),
    "a gradient of the side stream's own pass": (
        """
        class Trainer:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def step(self, model, x):
                with torch.cuda.stream(self.side):
                    pass
                    norms = [p.grad.norm() for p in model.parameters()]  # CUD401
                self.side.synchronize()
        """,
        "pass",
        "model(x.cuda()).sum().backward()",
    ),
    "a gradient of a model that is made on the side stream": (
        """
        def clear(model):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                pass
                model.weight.grad.zero_()  # CUD401
            side.synchronize()
        """,
        "pass",
        "model = torch.nn.Linear(8, 8).cuda()",
    ),
    "a layer on a kept stream that is joined and never made to wait": (
        """
        class Experts(torch.nn.Module):
            def __init__(self, shared):
                self.shared, self.side = shared, torch.cuda.Stream()
            def forward(self, features):
                pass
                with torch.cuda.stream(self.side):
                    extra = self.shared(features)  # CUD401
                torch.cuda.current_stream().wait_stream(self.side)
                return extra
        """,
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "a stream that a getter keeps from an earlier call": (
        """
        def download_stream():
            if not hasattr(download_stream, "stream"):
                download_stream.stream = torch.cuda.Stream()
            return download_stream.stream
        def fetch(ids):
            side = download_stream()
            pass
            with torch.cuda.stream(side):
                return ids.cpu()  # CUD401
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream())",
    ),
    "an extension that is handed no pinned buffer": (
        """
        import gather_cuda
        def buffer():
            if not hasattr(buffer, "kept"):
                buffer.kept = torch.empty(8, pin_memory=True)
            return buffer.kept
        def pull(rows: torch.Tensor, index):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                gather_cuda.pull(rows, index)  # CUD401
            side.synchronize()
        """,
        "pull(rows, index)",
        "pull(rows, buffer())",
    ),
    "a gradient that a hook downloads": (
        """
        class Offload:
            def __init__(self):
                self.side, self.hosts = torch.cuda.Stream(), {}
            def hook(self, weight):
                pass
                with torch.cuda.stream(self.side):
                    self.hosts[weight].copy_(weight.grad, non_blocking=True)  # CUD401
                self.side.synchronize()
        """,
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "an extension that fills its arguments on a stream that is dropped": (
        """
        import convolve_cuda
        def gradients(upstream, results):
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                convolve_cuda.weights(upstream, results)  # CUD401
            pass
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a product that a joined thread has left on its stream": (
        """
        SIDE = torch.cuda.Stream()
        def square(x, results):
            with torch.cuda.stream(SIDE):
                results.append(x @ x)
        def main():
            x, results = torch.randn(8, 8, device="cuda"), []
            torch.cuda.synchronize()
            worker = threading.Thread(target=square, args=(x, results))
            worker.start()
            worker.join()
            print(results[0].sum())  # CUD401
        """,
        "append(x @ x)",
        "append(x @ x); SIDE.synchronize()",
    ),
    "a stream from a table that waits for itself through a variable": (
        """
        from library import send
        def overlap(config, gradient):
            with torch.cuda.stream(config["side"]):
                main = torch.cuda.current_stream()
                config["side"].wait_stream(main)  # CUD401
                send(gradient.storage())
        """,
        "current_stream()",
        "default_stream()",
    ),
    "streams that take turns, of which only the last is joined": (
        """
        import itertools
        def decode(model, tiles):
            lanes, parts = [torch.cuda.Stream(), torch.cuda.Stream()], []
            for tile, lane in zip(tiles.cuda().split(8), itertools.cycle(lanes)):
                lane.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(lane):
                    parts.append(model(tile))
            lane.synchronize()
            return torch.cat(parts)  # CUD401
        """,
        "lane.synchronize()",
        "torch.cuda.synchronize()",
    ),
    "a context manager whose stream waits for itself": (
        """
        import contextlib
        @contextlib.contextmanager
        def forked(side):
            pass
            with torch.cuda.stream(side):
                side.wait_stream(torch.cuda.current_stream())  # CUD401
                yield
            side.synchronize()
        x = torch.ones(8, device="cuda") * 2
        with forked(torch.cuda.Stream()):
            y = x @ x
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream()); yield; return",
    ),
    "a stream that is handed in, made to wait and set": (
        """
        def shrink(image, side):
            before = torch.cuda.current_stream()
            side.wait_stream(before)
            torch.cuda.set_stream(side)
            half = torch.nn.functional.avg_pool2d(image, 2)
            torch.cuda.set_stream(before)
            return torch.relu(half)  # CUD401
        """,
        "set_stream(before)",
        "set_stream(before); before.wait_stream(side)",
    ),
    "a caller's list that a side stream changes in place": (
        """
        def measure(gradients):
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                torch._foreach_mul_(gradients, 0.5)
            pass
            return torch._foreach_norm(gradients)  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a layer's gradient that is cleared under its reader": (
        """
        layer, side = torch.nn.Linear(8, 8).cuda(), torch.cuda.Stream()
        gradient = layer.weight.grad
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            square = gradient * gradient
        pass
        gradient.zero_()  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a table's stream for one device under two names": (
        """
        STREAMS = {}
        def side_of(device):
            if device not in STREAMS:
                STREAMS[device] = torch.cuda.Stream(device)
            return STREAMS[device]
        def rotate(q, k):
            side_of(q.device).wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side_of(k.device)):
                k.mul_(2)
            pass
            return q @ k  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side_of(q.device))",
    ),
    "a join inside the block, with none after it": (
        """
        def upload(side, host):
            with torch.cuda.stream(side):
                host.cuda(non_blocking=True)
                torch.cuda.current_stream().wait_stream(side)  # CUD401
            pass
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a back end out of sight": (
        """
        from platforms import current_platform
        class Reducer:
            def __init__(self):
                self.side = current_platform.Stream()
            def reduce(self, gradient):
                with current_platform.stream(self.side):
                    gradient.div_(2)  # CUD401
                current_platform.current_stream().wait_stream(self.side)
        """,
        "        with current",
        "        self.side.wait_stream(current_platform.current_stream())\n        with current",
    ),
    "a back end that an argument holds": (
        """
        def hook(state, gradient):
            with state.device_handle.stream(state.reducing_stream):
                gradient.div_(2)  # CUD401
        """,
        "stream(state.reducing_stream)",
        'stream("GET")',
    ),
    "a stream that a class keeps for all its objects": (
        """
        class Expert:
            stream = None
            def __init__(self):
                if Expert.stream is None:
                    Expert.stream = torch.cuda.Stream()
        def start(hidden, results):
            with torch.cuda.stream(Expert.stream):
                results.append(torch.relu(hidden))  # CUD401
        """,
        "    with torch",
        "    Expert.stream.wait_stream(torch.cuda.current_stream())\n    with torch",
    ),
    "a stream that a function puts in a global": (
        """
        transport = None
        def set_up():
            global transport
            transport = torch.cuda.Stream()
        def start(hidden, results):
            with torch.cuda.stream(transport):
                results.append(torch.relu(hidden))  # CUD401
        """,
        "    with torch",
        "    transport.wait_stream(torch.cuda.current_stream())\n    with torch",
    ),
    "the download of an object's state": (
        """
        class Metrics:
            def __init__(self, sampler):
                self.sampler = sampler
                self.host = torch.tensor(0, pin_memory=True)
                self.side = torch.cuda.Stream()
            def collect(self):
                with torch.cuda.stream(self.side):
                    self.host.copy_(self.sampler.accepted, non_blocking=True)  # CUD401
                return self.side.record_event()
        """,
        "        with torch",
        "        self.side.wait_stream(torch.cuda.current_stream())\n        with torch",
    ),
    "what a caller has put in a table": (
        """
        def snapshot(gathered):
            side, copies = torch.cuda.Stream(), {}
            with torch.cuda.stream(side):
                for key, tensor in gathered.items():
                    copies[key] = torch.empty(tensor.shape, pin_memory=True)
                    copies[key].copy_(tensor, non_blocking=True)  # CUD401
            side.synchronize()
            return copies
        def export(model):
            return snapshot({key: each.full_tensor() for key, each in model.state_dict().items()})
        """,
        "    with torch",
        "    side.wait_stream(torch.cuda.current_stream())\n    with torch",
    ),
    "a copy of what the side stream has computed, which does not block": (
        """
        def norm(gradient):
            side, squares = torch.cuda.Stream(), torch.zeros(4, device="cuda")
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                squares[0].copy_(gradient.square().sum())
            pass
            print(squares.sum())  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a device's own stream, unpacked beside the current one": (
        """
        STREAMS = {}
        def stream_of(device):
            if device not in STREAMS:
                STREAMS[device] = torch.cuda.Stream(device)
            return STREAMS[device]
        def backward(dy, x):
            side, main = stream_of(dy.device), torch.cuda.current_stream()
            side.wait_stream(main)
            with torch.cuda.stream(side):
                dw = dy @ x  # CUD401
            side.wait_stream(main)  # Again.
            return dw
        """,
        "side.wait_stream(main)  # Again.",
        "main.wait_stream(side)",
    ),
    "a copy that does not block, from what may be the host": (
        """
        def fill(frame):
            side, buffer = torch.cuda.Stream(), torch.empty(8, device="cuda")
            scaled = frame.to(frame.place)
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                buffer.copy_(scaled, non_blocking=True)
            print(buffer.sum())  # CUD401
        """,
        ", non_blocking=True",
        "",
    ),
    "a handed module that is uploaded on a stream which nothing joins": (
        """
        class Shard:
            def __init__(self, layers, device):
                self.layers, self.device, self.side = layers, device, torch.cuda.Stream()
            def load(self, non_blocking=True):
                with torch.cuda.stream(self.side):
                    self.layers.to(self.device, non_blocking=non_blocking)  # CUD401
            def drop(self):
                with torch.cuda.stream(self.side):
                    self.layers.to("cpu")
            def forward(self, x):
                pass
                return self.layers(x)
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(self.side)",
    ),
    "a stream of unknown origin that is entered by itself": (
        """
        def norms(lane, rows):
            rows = rows.cuda()
            lane.side.wait_stream(torch.cuda.current_stream())
            with lane.side:
                squares = rows.square()
            pass
            return squares.sum()  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(lane.side)",
    ),
    "a step in place on an upload": (
        """
        def patch(layer, up, down):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                weight = layer.pinned.to("cuda", non_blocking=True)
            pass
            weight.addmm_(up, down)  # CUD401
            torch.cuda.current_stream().wait_stream(side)
        """,
        "pass",
        "side.synchronize()",
    ),
    "a side stream's events, beside work that is meant to overlap": (
        """
        def measure(x, start, end):
            x, own, other = x.cuda(), torch.cuda.Stream(), torch.cuda.Stream()
            torch.cuda.synchronize()
            start.record(own)
            with torch.cuda.stream(other):
                x @ x
            with torch.cuda.stream(own):
                pass
            end.record(own)  # CUD302
            torch.cuda.synchronize()
            return start.elapsed_time(end)
        """,
        "pass",
        "x @ x",
    ),
    "a helper's upload on a handed stream, used before its join": (
        """
        def upload(host, side):
            with torch.cuda.stream(side):
                return host.to("cuda", non_blocking=True)
        def patch(layer, side):
            weight = upload(layer.pinned, side)
            pass
            weight.mul_(2)  # CUD401
            torch.cuda.current_stream().wait_stream(side)
        """,
        "pass",
        "side.synchronize()",
    ),
}

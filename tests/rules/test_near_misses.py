"""Each program has one fault, and with one small change has none."""

from textwrap import dedent

import pytest

from cudalint import lint_source
from cudalint.core.limits import LIMITS

from support import codes_by_path, write

HEAD = """\
import functools, os, threading, time
import click, numpy as np, torch
import torch.distributed as dist
import torch.multiprocessing as mp
"""
SETS = 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))'
SPAWNED = """
    def worker(rank):
        dist.init_process_group("nccl", rank=rank, world_size=2)
        torch.ones(8).cuda()  # CUD207
    mp.spawn(worker, nprocs=2)
"""
EARLY = f"""
    dist.init_process_group("nccl")
    {{}}  # CUD207
    {SETS}
"""
CAPTURE = """
    x, graph = torch.ones(8, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2
"""
LEFT_RUNNING = """
    def load(weight, host):
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            weight.copy_(host, non_blocking=True)  # CUD401
        pass
"""
ON_AN_OPTION = """
    @click.command()
    @click.option("--device", type=str)
    def main(device):
        torch.ones(8, device=device) * 2
        if device != "cpu":
            torch.cuda.synchronize()  # CUD201
"""
BENCHMARK = """
    def test_product(benchmark):
        x = torch.ones(8, 8, device="cuda")
        benchmark.pedantic(torch.matmul, args=(x, x))  # CUD301
"""
DROPS_A_HANDLE = """
    def gather(state, x):
        out = torch.empty(8, device=x.device)
        handle = dist.all_gather_into_tensor(out, x, async_op=True)
        return out  # CUD406
"""
BROADCAST = """
    def share(x, is_sender):
        handle = dist.broadcast(x, src=0, async_op=True)
        y = x * 2  # CUD406
        handle.wait()
"""
CHANGES = {
    "a spawned rank that sets its device": (
        SPAWNED,
        "dist.init",
        "torch.cuda.set_device(rank); dist.init",
    ),
    "ranks that share a GPU over gloo": (SPAWNED, "nccl", "gloo"),
    "a rank that only meets the others": (
        SPAWNED,
        "torch.ones(8).cuda()",
        "dist.barrier(); torch.ones(8, device=f'cuda:{rank}')",
    ),
    "a job of one rank": (SPAWNED, "world_size=2", "world_size=1"),
    "a rank that is shown one GPU": (
        SPAWNED,
        "dist.init",
        'os.environ["CUDA_VISIBLE_DEVICES"] = str(rank); dist.init',
    ),
    "a launched rank that may be shown one GPU": (
        """
        def main():
            dist.init_process_group("nccl")
            rank = int(os.environ["LOCAL_RANK"])
            torch.ones(8, device=rank)
            torch.ones(8).cuda()  # CUD207
        """,
        "device=rank",
        'device="cuda"',
    ),
    "a barrier that names its device": (
        EARLY.format("dist.barrier()"),
        "barrier()",
        "barrier(device_ids=[1])",
    ),
    "a rank with a default, and no use before it": (
        """
        dist.barrier()  # CUD207
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK") or 0))
        """,
        "dist.barrier()",
        "torch.cuda.is_available()",
    ),
    "a helper object whose counter has moved": (
        """
        class Bucket:
            def __init__(self):
                self.size = 0
            def add(self):
                self.size += 1
        class Reducer:
            def __init__(self):
                self.bucket, self.side = Bucket(), torch.cuda.Stream()
            def reduce(self, flat):
                pass
                if self.bucket.size > 0:
                    with torch.cuda.stream(self.side):
                        dist.all_reduce(flat)  # CUD401
        """,
        "pass",
        "self.side.wait_stream(torch.cuda.current_stream())",
    ),
    "objects that go over another group": (
        EARLY.format("dist.broadcast_object_list([None])"),
        "[None]",
        "[None], group=on_the_host",
    ),
    "a thread that asks about its own GPU": (
        f"""
        def watch():
            print(torch.cuda.mem_get_info())  # CUD207
        {SETS}
        threading.Thread(target=watch).start()
        """,
        "mem_get_info()",
        "mem_get_info(1)",
    ),
    "an output that is read after a replay": (
        CAPTURE + "    pass\n    print(y.sum())  # CUD407",
        "pass",
        "graph.replay()",
    ),
    "a graph that code out of sight may replay": (
        CAPTURE + "    pass\n    print(y)  # CUD407",
        "pass",
        "runner.launch(graph)",
    ),
    "an output that only warms the next stage up": (
        CAPTURE + "    z = y + 1\n    print(z)  # CUD407",
        "print(z)",
        "print(z.shape)",
    ),
    "an attribute that is copied into": (
        """
        class Runner:
            def __init__(self):
                self.x, self.graph = torch.ones(8, device="cuda"), torch.cuda.CUDAGraph()
                with torch.cuda.graph(self.graph):
                    self.y = self.x * 2
            def run(self, x):
                self.x = x.cuda()  # CUD407
                self.graph.replay()
        Runner().run(torch.ones(8))
        """,
        "self.x = x.cuda()",
        "self.x.copy_(x)",
    ),
    "outputs that are cloned as they are collected": (
        CAPTURE
        + """
    def run():
        graph.replay()
        return y
    kept = [run() for _ in range(10)]  # CUD407
    """,
        "return y",
        "return y.clone()",
    ),
    "gradients that are reduced before the step": (
        """
        def step(model, optimizer):
            for each in model.parameters():
                dist.all_reduce(each.grad, async_op=True)
            optimizer.step()  # CUD406
        """,
        "True)",
        "True).wait()",
    ),
    "a rank from the environment": (
        """
        def main():
            if int(os.environ["RANK"]) == 0:
                dist.barrier()  # CUD408
            pass
        """,
        "pass",
        "else: dist.barrier()",
    ),
    "a variable that is only set": (
        """
        def main():
            if int(os.getenv("RANK")):
                dist.barrier()  # CUD408
        """,
        'int(os.getenv("RANK"))',
        'os.getenv("RANK")',
    ),
    "a partner under another test of rank": (
        """
        def main(local_rank):
            rank = dist.get_rank()
            if True:
                dist.barrier()
            if rank == 0:
                dist.barrier()  # CUD408
        """,
        "True",
        "local_rank",
    ),
    "a stream that is joined": (
        LEFT_RUNNING,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "a stream that is returned": (LEFT_RUNNING, "pass", "return side"),
    "a stream that leaves an event": (LEFT_RUNNING, "pass", "return side.record_event()"),
    "a batch that is joined before it is yielded": (
        """
        def prefetch(loader):
            side = torch.cuda.Stream()
            for batch in loader:
                with torch.cuda.stream(side):
                    batch = batch.cuda(non_blocking=True)
                pass
                yield batch  # CUD401
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(side)",
    ),
    "data that may be uploaded on another path": (
        """
        def reduce(bucket, side, target):
            flat = bucket.flatten_all()
            flat /= 2
            pass
            with torch.cuda.stream(side):
                if target:
                    flat = flat.to(target)
                dist.all_reduce(flat)  # CUD401
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream())",
    ),
    "a stream that a cache gives twice": (
        """
        @functools.wraps(print)
        def stream():
            return torch.cuda.Stream()
        with torch.cuda.stream(stream()):
            x = torch.ones(8, device="cuda")
        with torch.cuda.stream(stream()):
            x * 2  # CUD401
        """,
        "wraps(print)",
        "lru_cache",
    ),
    "a mover that is asked for a GPU": (
        """
        def move(batch, device):
            return batch.to(device, non_blocking=True)
        print(move(torch.ones(8, device="cuda"), "cpu").sum())  # CUD402
        """,
        '"cpu"',
        '"cuda"',
    ),
    "a flag that is named twice": (
        """
        YES = True
        AT_ONCE = YES
        def scores(x):
            return (x.cuda() * 2).to("cpu", None, AT_ONCE).tolist()  # CUD402
        """,
        "True",
        "False",
    ),
    "a reader that knows of the GPU": (
        """
        def keep(table):
            host = torch.ones(8, device="cuda").to("cpu", non_blocking=True)
            table.save(host)  # CUD402
        """,
        "save",
        "save_on_stream",
    ),
    "a callback that may keep a copy for its event": (
        """
        def offload(x, keep):
            host = (x.cuda() * 2).to("cpu", non_blocking=True)
            pass
            keep(host)  # CUD402
        """,
        "pass",
        "torch.cuda.Event().record()",
    ),
    "an average that is scaled": (
        """
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        times = []
        for _ in range(10):
            start.record(), end.record(), end.synchronize()
            times.append(start.elapsed_time(end))
        print(f"{np.mean(times)} s")  # CUD107
        """,
        "(times)",
        "(times) / 1000",
    ),
    "an option that is a plain cuda": (ON_AN_OPTION, '!= "cpu"', '== "cuda"'),
    "an option with plain choices": (ON_AN_OPTION, "=str", '=click.Choice(["cpu", "cuda"])'),
    "a benchmark that waits": (BENCHMARK, "torch.matmul", "lambda a, b: (a @ b).cpu()"),
    "a helper that is only handed work for the host": (
        """
        def measure(run):
            with torch.no_grad():
                began = time.time()
                run()
                return time.time() - began  # CUD301
        pass
        """,
        "pass",
        "measure(lambda: torch.ones(8).sum())",
    ),
    "a clock on the branch for the CPU": (
        """
        def main(device):
            if device != "cpu":
                torch.cuda.set_device(device)
            x = torch.ones(8, 8, device=device)
            if device:
                began = time.time()
                x @ x
                print(time.time() - began)  # CUD301
        """,
        "if device:",
        'if device == "cpu":',
    ),
    "a statement in a string that waits": (
        """
        import timeit
        x = torch.ones(8, 8, device="cuda")
        print(timeit.timeit("x @ x", globals=globals(), number=9))  # CUD301
        """,
        "x @ x",
        "x @ x; torch.cuda.synchronize()",
    ),
    "a string that is not Python": (
        """
        import timeit
        setup = "import torch; x = torch.ones(8, 8, device='cuda')"
        print(timeit.Timer("x @ x", setup).timeit(9))  # CUD301
        """,
        "x @ x",
        "x @ (",
    ),
    "a rate that is scaled": (
        """
        def report(tokens):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record(), end.record(), end.synchronize()
            print(f"{tokens / start.elapsed_time(end)} tokens/s")  # CUD107
        """,
        "tokens /",
        "1000 * tokens /",
    ),
    "a profiler that is on": (
        """
        x, began = torch.ones(8, 8, device="cuda"), time.time()
        with torch.autograd.profiler.profile(enabled=False, use_cuda=True):
            x @ x
        print(time.time() - began)  # CUD301
        """,
        "False",
        "True",
    ),
    "a step's closure that is awaited": (
        """
        model = torch.nn.Linear(8, 8).cuda()
        optimizer = torch.optim.SGD(model.parameters())
        def closure():
            model(torch.ones(8, device="cuda")).sum().backward()
        began = time.time()
        optimizer.step(closure)
        pass
        print(time.time() - began)  # CUD301
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a warm-up that is awaited in its last round": (
        """
        def measure(loader):
            model = torch.nn.Linear(8, 8).cuda()
            for count, batch in enumerate(loader):
                if count == 5:
                    pass
                    began = time.time()  # CUD303
                model(batch)
            torch.cuda.synchronize()
            print(time.time() - began)
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a kept stream that another method joins": (
        """
        class Loader:
            def __init__(self):
                self.side = torch.cuda.Stream()
            def load(self, weight, host):
                self.side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.side):
                    weight.copy_(host, non_blocking=True)  # CUD401
            def finish(self):
                pass
        """,
        "pass",
        "torch.cuda.current_stream().wait_stream(self.side)",
    ),
    "a helper's step after a wait for the gradients": (
        """
        def update(optimizer):
            optimizer.step()  # CUD401
        model, side = torch.nn.Linear(8, 8).cuda(), torch.cuda.Stream()
        optimizer = torch.optim.SGD(model.parameters())
        model(torch.ones(8, device="cuda")).sum().backward()
        pass
        with torch.cuda.stream(side):
            update(optimizer)
        torch.cuda.synchronize()
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream())",
    ),
    "a kernel's wrapper after a wait for its operands": (
        """
        import kernels
        def attend(q, k):
            kernels.attend(q, k, 0.5)  # CUD401
        q, k, side = torch.rand(8, device="cuda"), torch.rand(8, device="cuda"), torch.cuda.Stream()
        pass
        with torch.cuda.stream(side):
            attend(q, k)
        torch.cuda.synchronize()
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream())",
    ),
    "a loader that does not pin": (
        """
        dist.init_process_group("nccl")
        loader = torch.utils.data.DataLoader(range(8), pin_memory=True)  # CUD207
        for batch in loader:
            batch.to(int(os.environ["LOCAL_RANK"])) * 2
        """,
        "True",
        "False",
    ),
    "a print that some ranks silence": (
        """
        if os.environ["RANK"] != "0":
            print = lambda *_: None
        x, began = torch.ones(8, 8, device="cuda"), time.time()
        x @ x
        pass
        print(time.time() - began)  # CUD301
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a download that is kept for the backward pass": (
        """
        def forward(ctx, x):
            ctx.save(x.cuda().to("cpu", non_blocking=True))  # CUD402
        """,
        "save",
        "save_for_backward",
    ),
    "a barrier after an object has come from rank 0": (
        """
        def share(table):
            box = [table] if dist.get_rank() == 0 else [None]
            if box[0] is table and dist.get_rank() == 0:
                dist.barrier()  # CUD408
        """,
        "if box[0] is table and dist.get_rank() == 0:",
        "dist.broadcast_object_list(box)\n    if box[0].items():",
    ),
    "a product that only keeps the GPU busy": (
        """
        x = torch.rand(8, 8, device="cuda")
        with torch.cuda.stream(side := torch.cuda.Stream()):
            for _ in range(6):
                y = x @ x  # CUD401
        side.synchronize()
        """,
        "y = x",
        "x",
    ),
    "a function that Triton's benchmark times": (
        """
        from triton.testing import do_bench
        x = torch.rand(8, 8, device="cuda")
        torch.cuda.set_stream(torch.cuda.Stream())
        print((lambda: x @ x)())  # CUD401
        """,
        "(lambda: x @ x)()",
        "do_bench(lambda: x @ x)",
    ),
    "a pipeline that gives pictures": (
        """
        def draw(pipe):
            noise, began = torch.ones(8, device="cuda"), time.time()
            result = pipe(noise).sample
            print(time.time() - began)  # CUD301
        """,
        ".sample",
        ".images",
    ),
    "DDP that is made on a stream with no name": (
        """
        def wrap(model):
            with torch.cuda.stream(torch.cuda.Stream()):  # CUD401
                return warm_up(model)
        """,
        "warm_up",
        "torch.nn.parallel.DistributedDataParallel",
    ),
    "a back end with one device": (ON_AN_OPTION, "cuda.sync", "mps.sync"),
    "a lap that runs on into the next round": (
        """
        model, last = torch.nn.Linear(8, 8).cuda(), None
        for batch in range(100):
            x, now = torch.ones(8).cuda(), time.time()
            model(x)
            print(time.time() - now)  # CUD301
        """,
        "model(x)\n    print(time.time() - now)",
        "print(last and now - last)\n    last = now\n    model(x)",
    ),
    "a way that an enumeration rules out": (
        """
        import enum
        class Way(enum.Enum):
            FUSED, PLAIN = "fused", "plain"
        def total(x, way):
            return x.sum() if Way(way) is Way.FUSED else x.sum().item()  # CUD404
        x = torch.ones(8, device="cuda")
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            total(x, "plain")
        """,
        'total(x, "plain")',
        "total(x, Way.FUSED)",
    ),
    "a way that an automatic value rules out": (
        """
        import enum
        class Way(enum.Enum):
            FUSED = enum.auto()
            PLAIN = enum.auto()
        def total(x, way):
            return x.sum().item() if way == Way.PLAIN else x.sum()  # CUD404
        x = torch.ones(8, device="cuda")
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            total(x, Way.PLAIN)
        """,
        "x, Way.PLAIN",
        "x, Way.FUSED",
    ),
    "an engine that runs to its end": (
        """
        import pycuda.driver as cuda
        def infer(context, bindings):
            stream, began = cuda.Stream(), time.time()
            context.execute_async_v2(bindings=bindings, stream_handle=stream.handle)
            pass
            print(time.time() - began)  # CUD301
        """,
        "pass",
        "stream.synchronize()",
    ),
    "an engine on a stream of unknown origin": (
        """
        def infer(context, stream):
            began = time.time()
            context.execute_async_v3(stream.handle)
            pass
            print(time.time() - began)  # CUD301
        """,
        "pass",
        "stream.synchronize()",
    ),
    "a total that is held to a limit, unlike an average": (
        """
        def measure(x, count):
            x, began = x.cuda(), time.time()
            torch.matmul(x, x)
            taken = (time.time() - began) / count  # CUD301
            print(taken, taken > 30)
        """,
        " / count",
        "",
    ),
    "a warm-up of a callable that is handed in": (
        """
        def measure(run, x):
            for _ in range(10):
                run(x)
            pass
            began = time.time()  # CUD303
            for _ in range(100):
                run(x)
            torch.cuda.synchronize()
            print(time.time() - began)
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a tail after an awaited loop": (
        """
        x, began = torch.ones(8, 8, device="cuda"), time.time()
        for _ in range(1):
            x = x @ x
        torch.cuda.synchronize()
        torch.argsort(x)
        print(time.time() - began)  # CUD301
        """,
        "range(1)",
        "range(100)",
    ),
    "an epoch on an assumed device": (
        """
        def train(model, loader):
            began = time.time()
            for batch in range(100):
                model(loader[batch]).sum().backward()
            print(time.time() - began)  # CUD301
        """,
        "range(100)",
        "loader",
    ),
    "an engine that looks for an overflow": (
        """
        def train(engine, optimizer, batch):
            began = time.time()
            engine.backward(engine(batch))
            optimizer.step()
            print(time.time() - began)  # CUD301
        """,
        "optimizer.step",
        "engine.step",
    ),
    "an optimizer that reads its loss": (
        """
        model = torch.nn.Linear(8, 8).cuda()
        optimizer, began = torch.optim.SGD(model.parameters()), time.time()
        model(torch.ones(8, device="cuda")).sum().backward()
        optimizer.step()
        print(time.time() - began)  # CUD301
        """,
        "SGD",
        "LBFGS",
    ),
    "a result that is stored in an array": (
        """
        x, found, began = torch.ones(8, 8, device="cuda"), np.zeros((8, 8)), time.time()
        found = x @ x
        print(time.time() - began)  # CUD301
        """,
        "found = x",
        "found[:8, :] = x",
    ),
    "an evaluation that ends on the host": (
        """
        def measure(model, judge):
            x, began = torch.ones(8, device="cuda"), time.time()
            model.encode_image(x)
            judge.reset()
            print(time.time() - began)  # CUD301
        """,
        "reset",
        "evaluate",
    ),
    "a collective whose handle goes back with its tensor": (
        DROPS_A_HANDLE,
        "return out",
        "return out, handle",
    ),
    "a handle that is kept": (DROPS_A_HANDLE, "handle =", "state.handle ="),
    "a handle in a global": (DROPS_A_HANDLE, "out =", "global handle; out ="),
    "a handle that a closure awaits": (DROPS_A_HANDLE, "return out", "return out, handle.wait"),
    "a later handle that covers the dropped one": (
        DROPS_A_HANDLE,
        "return out",
        "state.last = dist.all_reduce(x, async_op=True); return out",
    ),
    "a tensor that is handed on once it is awaited": (
        """
        def gather(x, sink):
            dist.all_reduce(x, async_op=True)
            sink.consume(x)  # CUD406
        """,
        "True)",
        "True).wait()",
    ),
    "a broadcast that only its sender reads": (BROADCAST, "    y =", "    if is_sender: y ="),
    "a broadcast that only its sender starts": (BROADCAST, "handle =", "if is_sender: handle ="),
    "a receiver that waits for its broadcast": (
        """
        def receive(is_receiver):
            if is_receiver:
                x = torch.empty(8, device="cuda")
                handle = dist.broadcast(tensor=x, src=0, async_op=True)
                print(x + 1, handle)  # CUD406
        """,
        "print(",
        "handle.wait(); print(",
    ),
    "a gather on a side stream that is joined": (
        """
        def gather(x, side):
            out = torch.empty(8, device="cuda")
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                dist.all_gather_into_tensor(out, x)
            return out + 1  # CUD401
        """,
        "return",
        "side.synchronize(); return",
    ),
    "a gather on a side stream that waits for its input": (
        """
        def gather(x):
            side = torch.cuda.Stream()
            with torch.cuda.stream(side):
                out = torch.empty(8, device="cuda")
                dist.all_gather_into_tensor(out, x)  # CUD401
            side.synchronize()
        """,
        "Stream()",
        "Stream(); side.wait_stream(torch.cuda.current_stream())",
    ),
    "a prefetcher with callers that joins its stream": (
        """
        class Prefetcher:
            def __init__(self, loader, device):
                self.loader, self.device = iter(loader), device
                self.stream, self.refill = torch.cuda.Stream(), self.preload
                self.preload()
            def preload(self):
                self.batch = next(self.loader)
                with torch.cuda.stream(self.stream):
                    for key, value in self.batch.items():
                        self.batch[key] = value.to(self.device, non_blocking=True)  # CUD401
            def next(self):
                batch = self.batch
                self.preload()
                return batch
        def train(loader, trainer, device):
            batches = Prefetcher(loader, device)
            for _ in range(100):
                print(trainer.feed(batches.next()).item())
        """,
        "batch = self.batch",
        "torch.cuda.current_stream().wait_stream(self.stream); batch = self.batch",
    ),
    "a generator with callers that joins its stream": (
        """
        def prefetch(loader, device):
            stream = torch.cuda.Stream()
            for batch in loader:
                with torch.cuda.stream(stream):
                    batch = batch.to(device, non_blocking=True)  # CUD401
                yield batch
        def train(loader, device, trainer):
            for batch in prefetch(loader, device):
                trainer.consume(batch)
        """,
        "yield",
        "torch.cuda.current_stream().wait_stream(stream); yield",
    ),
    "a race that no caller reaches, with its wait": (
        """
        def total(x, group=None):
            x = x.cuda()
            if group is not None:
                handle = dist.all_reduce(x, group=group, async_op=True)
                print(handle)
            x += 1  # CUD406
        total(torch.ones(8))
        """,
        "print(handle)",
        "handle.wait()",
    ),
    "a clock that no caller reaches, with its wait": (
        """
        def product(x, is_timed=False):
            if is_timed:
                began = time.time()
                x.cuda() @ x.cuda()
                print(time.time() - began)  # CUD301
        product(torch.ones(8, 8))
        """,
        "print(",
        "torch.cuda.synchronize(); print(",
    ),
    "a timed function of an extension that saves": (
        """
        import fast
        x, out = torch.ones(8, 8, device="cuda"), torch.empty(8, 8, device="cuda")
        torch.cuda.synchronize()
        began = time.time()
        fast.lookup(x, out)
        print(time.time() - began)  # CUD301
        """,
        "lookup",
        "save_pair",
    ),
    "each of a list of models, awaited": (
        """
        def compare(models, inputs):
            for model in models:
                began = time.time()
                with torch.no_grad():
                    outputs = model(*inputs)
                print(time.time() - began)  # CUD301
        """,
        "print(",
        "torch.cuda.synchronize(); print(",
    ),
    "a warm-up for each size, awaited": (
        """
        def measure(step):
            for _ in range(10):
                step()
            began = time.time()  # CUD303
            for _ in range(100):
                step()
            torch.cuda.synchronize()
            return time.time() - began
        def main(sizes):
            for size in sizes:
                x = torch.empty(size, size, device="cuda")
                print(measure(lambda: x @ x))
        """,
        "began = time",
        "torch.cuda.synchronize(); began = time",
    ),
    "a script whose rank makes its GPU current": (
        """
        dist.init_process_group("nccl")
        device = f"cuda:{dist.get_rank() % torch.cuda.device_count()}"
        torch.ones(8, 8, device=device) * 2
        torch.cuda.Event().record()  # CUD201
        """,
        "torch.ones",
        "torch.cuda.set_device(device); torch.ones",
    ),
    "a set-up that runs only the first time": (
        f"""
        def test_copy():
            x = torch.ones(8, device="cuda")  # CUD207
            if x is not None:
                {SETS}
        """,
        "x is not None",
        "not dist.is_initialized()",
    ),
    "a helper that asks warily whether it is captured": (
        """
        def is_capturing():
            if not hasattr(torch.cuda, "is_current_stream_capturing"):
                return False
            try:
                return settings.is_capturing
            except Exception:
                return False
        x = torch.ones(8, device="cuda")
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            if not is_capturing():
                x.cpu()  # CUD404
        """,
        "settings.is_capturing",
        "torch.cuda.is_current_stream_capturing()",
    ),
    "a clock in the branch that events do not time": (
        """
        def cost(module, x, device=None):
            if device is not None and device.type == "cuda":
                first, last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
                first.record(); module(x); last.record()
                torch.cuda.synchronize(device)
                return 0
            began = time.time()
            module(x)
            return time.time() - began  # CUD301
        """,
        "return 0",
        "return first.elapsed_time(last) / 1000",
    ),
    "a clock in the branch for the CPU": (
        """
        def cost(kind):
            x = torch.ones(8, 8, device="cuda")
            if kind == "fast":
                began = time.time()
                x @ x
                return time.time() - began  # CUD301
        """,
        "fast",
        "cpu",
    ),
}


def found(source, **options):
    return [(each.line, each.code) for each in lint_source(source, **options)]


@pytest.mark.parametrize(("program", "old", "new"), CHANGES.values(), ids=CHANGES)
def test_the_fault_is_found_and_its_neighbour_passes(program, old, new):
    source = HEAD + dedent(program)
    lines = enumerate(source.splitlines(), 1)
    assert found(source) == [(number, line[-6:]) for number, line in lines if "# CUD" in line]
    assert found(source.replace(old, new)) == []


def test_a_load_whose_save_is_out_of_sight_is_strict():
    source = f'{HEAD}{SETS}\nstate = torch.load("weights.pt")\n'
    assert (found(source), found(source, strict=True)) == ([], [(6, "CUD207")])


def test_a_projects_own_benchmark_fixture_is_not_the_plugins(tmp_path):
    write(tmp_path, {"pyproject.toml": "", "tests/test_a.py": HEAD + dedent(BENCHMARK)})
    assert codes_by_path(cwd=tmp_path) == [("tests/test_a.py", "CUD301")]
    write(tmp_path, {"conftest.py": "import pytest\n@pytest.fixture\ndef benchmark(): ...\n"})
    assert codes_by_path(cwd=tmp_path) == []


def test_a_timer_that_is_read_through_an_unknown_object_is_left_to_its_readers(tmp_path):
    timer = """
        import torch
        class Timer:
            def __init__(self):
                self.first, self.last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            def start(self):
                self.first.record()
            def stop(self):
                self.last.record()
            def milliseconds(self):
                return self.first.elapsed_time(self.last)
    """
    users = {
        "make.py": "from timer import Timer\ndef make(state):\n    state.timer = Timer()\n",
        "read.py": "def read(state):\n    state.wait()\n    return state.timer.milliseconds()\n",
    }
    write(tmp_path, {"pyproject.toml": "", "timer.py": timer})
    assert codes_by_path(cwd=tmp_path) == [("timer.py", "CUD101")]
    assert codes_by_path(cwd=write(tmp_path, users)) == []


def test_long_set_up_leaves_effort_for_the_clock_after_it():
    set_up = "".join(f"    x = scale(x, {n})\n" for n in range(LIMITS.effort.value // 2))
    source = f"""{HEAD}
def scale(x, n):
    return x.cuda() * n
def product(x):
    return x.cuda() @ x
def main():
    x = torch.ones(8, 8, device="cuda")
{set_up}
    torch.cuda.synchronize()
    began = time.time()
    product(x)
    print(time.time() - began)
"""
    assert [code for _, code in found(source)] == ["CUD301"]


def test_a_wait_under_another_files_unknown_flag_is_strict(tmp_path):
    capture = """
        import torch, layers
        def capture(options):
            x = torch.ones(8, device="cuda")
            with torch.cuda.graph(torch.cuda.CUDAGraph()):
                layers.scale(x, options.is_eager)
    """
    layers = "def scale(x, is_eager):\n    if is_eager:\n        return x / x.max().item()\n"
    write(tmp_path, {"pyproject.toml": "", "capture.py": capture, "layers.py": layers})
    assert codes_by_path(cwd=tmp_path) == []
    assert codes_by_path("--strict", cwd=tmp_path) == [("capture.py", "CUD404")]
    write(tmp_path, {"capture.py": capture.replace("options.is_eager", "True")})
    assert codes_by_path(cwd=tmp_path) == [("capture.py", "CUD404")]

"""Streams, copies, collectives and graphs."""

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
    "DDP that is made on a stream with no name": (
        """
        def wrap(model):
            with torch.cuda.stream(torch.cuda.Stream()):  # CUD401
                return warm_up(model)
        """,
        "warm_up",
        "torch.nn.parallel.DistributedDataParallel",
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
    "a download that a pool saves": (
        """
        from concurrent.futures import ThreadPoolExecutor
        def save(x):
            copy = x.cuda().to("cpu", non_blocking=True)
            ThreadPoolExecutor().submit(torch.save, copy, "state.pt")  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "handles that are gathered and never awaited": (
        """
        def receive(shapes, device):
            tensors, handles = {}, []
            for name, shape in shapes:
                tensors[name] = torch.empty(shape, device=device)
                handles.append(dist.irecv(tensors[name], 0))
            return tensors  # CUD406
        """,
        "return tensors",
        "return tensors, handles",
    ),
    "a download that is sent to another rank": (
        """
        def send(x, peer):
            host = torch.empty(x.shape, pin_memory=True)
            host.copy_(x, non_blocking=True)
            dist.isend(host, peer).wait()  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a download for a model on the host": (
        """
        def run(expert, x):
            expert.to("cpu")
            return expert(x.cuda().to("cpu", non_blocking=True))  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "an event from before a download": (
        """
        def plan(planner, lengths):
            event = torch.cuda.Event()
            event.record()
            host = lengths.to("cpu", non_blocking=True)
            pass
            return planner.plan(host), event  # CUD402
        """,
        "pass",
        "event.record()",
    ),
    "a thread that opens a file, which is no lock": (
        """
        def write(data, path):
            with open(path, "wb") as file:
                torch.save(data, file)  # CUD402
        def save(path):
            data = torch.ones(8, device="cuda").to("cpu", non_blocking=True)
            threading.Thread(target=write, args=(data, path)).start()
        """,
        '"wb") as file',
        '"wb") as file, path.lock',
    ),
    "a look-up in an unknown tensor, which is no wait": (
        """
        def gather(cache, rows):
            host = torch.zeros(8, dtype=torch.long, pin_memory=True)
            for row in rows:
                host[0] = row  # CUD405
                found = cache.index_select(0, host.to("cuda", non_blocking=True))
        """,
        "True))",
        "True)).cpu()",
    ),
    "a move to an object's own device, which is the CPU": (
        """
        class Scorer:
            def __init__(self):
                self.store = self.device = torch.device("cpu")
            def score(self, x):
                return x.to(self.store, non_blocking=True).tolist()  # CUD402
        """,
        "to(self.store",
        "to(self.device",
    ),
    "weights that a model in sight loads too soon": (
        """
        class Net(torch.nn.Module): ...
        def load():
            weights = {"w": torch.ones(8, device="cuda").to("cpu", non_blocking=True)}
            Net().load_state_dict(weights)  # CUD402
        """,
        "=True",
        "=False",
    ),
    "a module that is saved while it is downloaded": (
        """
        def offload(model):
            model.to("cpu", non_blocking=True)
            torch.save(model.state_dict(), "weights.pt")  # CUD402
        """,
        'torch.save(model.state_dict(), "weights.pt")',
        "return print(model, len(model.state_dict())) or model",
    ),
    "a module that saves itself while it is downloaded": (
        """
        def offload(model):
            model.to("cpu", non_blocking=True)
            model.save_pretrained("out")  # CUD402
        """,
        'save_pretrained("out")',
        'to("cuda", non_blocking=True)',
    ),
    "a module that is cast while it is downloaded": (
        """
        def offload(model):
            model.to("cpu", non_blocking=True)
            model.half()  # CUD402
        """,
        "    model.half",
        "    torch.cuda.synchronize(); model.half",
    ),
    "a count that is used while it is downloaded": (
        """
        def repeat(counts, x):
            most = counts.max().to("cpu", non_blocking=True)
            return [x for _ in range(most)]  # CUD402
        """,
        "True",
        "False",
    ),
    "a dropped handle of a caller's tensor": (
        """
        def share(model):
            for buffer in model.buffers():
                dist.broadcast(buffer.data, 0, async_op=True)  # CUD406
        """,
        "0, async_op=True)  # CUD406",
        "0, async_op=True)\n    torch.cuda.synchronize()",
    ),
    "a move to the device of a parameter, which moves with its module": (
        """
        def embed(x):
            weight = torch.ones(8).to("cpu")
            y = x.cuda().to(weight.device, non_blocking=True)
            return y.tolist()  # CUD402
        """,
        'torch.ones(8).to("cpu")',
        'torch.nn.Parameter(torch.ones(8).to("cpu"))',
    ),
    "the return that hands a tensor back": (
        """
        def hook(grad, is_owner):
            dist.all_reduce(grad, async_op=True)
            if not is_owner:
                return None
            return grad  # CUD406
        """,
        "True)",
        "True).wait()",
    ),
    "a move to the device of a layer, which moves with its holder": (
        """
        class Embed(torch.nn.Module):
            def __init__(self):
                self.table = torch.nn.Linear(8, 8)
            def forward(self, x):
                host = torch.ones(8).to("cpu")
                y = x.cuda().to(host.device, non_blocking=True)
                return y.tolist()  # CUD402
        """,
        "host.device",
        "self.table.weight.device",
    ),
    "a captured choice between a module and an engine": (
        """
        def estimate(model, x):
            if isinstance(model, Engine):
                return model(x)
            return model.run(x.cpu())  # CUD404
        def capture(model):
            x = torch.ones(8, device="cuda")
            with torch.cuda.graph(torch.cuda.CUDAGraph()):
                estimate(model, x)
        """,
        "Engine",
        "torch.nn.Module",
    ),
    "a batch of transfers whose peer is chosen by a test": (
        """
        def shift(chunk, rank, is_up):
            peer = rank + 1 if is_up else rank - 1
            received = torch.empty_like(chunk)
            batch = [dist.P2POp(dist.irecv, received, peer), dist.P2POp(dist.isend, chunk, peer)]
            handles = dist.batch_isend_irecv(batch)
            return torch.cat([received, chunk])  # CUD406
        """,
        "    return torch",
        "    for each in handles:\n        each.wait()\n    return torch",
    ),
    "a download waits for no collective": (
        """
        counts = torch.ones(8, device="cuda")
        sizes = torch.empty_like(counts)
        handle = dist.all_to_all_single(sizes, counts, async_op=True)
        sent = counts.cpu()
        received = sizes.cpu()  # CUD406
        """,
        "sent = ",
        "handle.wait()\nsent = ",
    ),
    "a download waits for no other stream": (
        """
        first, second = torch.ones(8, device="cuda"), torch.ones(8, device="cuda")
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            late = second * 2
        early = first.cpu()
        print(late + 1)  # CUD401
        """,
        "early = ",
        "side.synchronize()\nearly = ",
    ),
    "a download that one method keeps for another, in a class with hooks": (
        """
        class Tracer:
            def __init__(self, model):
                self.records = []
                model.register_forward_hook(lambda *_: print("ran"))
            def record(self, indices):
                self.records.append(indices.to("cpu", non_blocking=True))
            def flush(self, file):
                for each in self.records:
                    file.write(str(each.tolist()))  # CUD402
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a field of a result may be a mere number": (
        """
        import wrappers
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            out = wrappers.kernel(torch.ones(8, device="cuda"))
        print(f"{out.loss.item()}")  # CUD401
        """,
        "out.loss.item()",
        "out.device_id",
    ),
    "a collective whose handle is kept in an object from out of sight": (
        """
        def exchange(request, sent):
            received = torch.empty(8, device=sent.device)
            handle = dist.all_to_all_single(received, sent, async_op=True)
            request.tensor = received
            return received + 1  # CUD406
        """,
        "return received + 1",
        "request.handle = handle",
    ),
    "two spellings of one test of a count": (
        """
        def fetch(count):
            host = torch.ones(8, device="cuda").to("cpu", non_blocking=True)
            if count >= 2:
                torch.cuda.synchronize()
            if count > 0:
                print(host.tolist())  # CUD402
        """,
        "count >= 2",
        "count >= 1",
    ),
    "a dropped handle of a gradient that has just been computed": (
        """
        def average(mirrors, model):
            for mirror, weight in zip(mirrors, model.parameters()):
                mirror.grad = mirror.data - weight.data.to(mirror.device)
                dist.all_reduce(mirror.grad, async_op=True)  # CUD406
        """,
        "True)",
        "True).wait()",
    ),
    "a flag for waiting, turned into one for not waiting": (
        """
        def add_up(x, blocks=True):
            return dist.all_reduce(x, async_op=not blocks)
        def total():
            x = torch.ones(8, device="cuda")
            add_up(x, blocks=False)
            return x.tolist()  # CUD406
        """,
        ", blocks=False",
        "",
    ),
    "an optimizer on the host, whose gradients are on their way": (
        """
        def step(weight):
            master = torch.zeros(8, pin_memory=True)
            master.grad, optimizer = torch.zeros(8, pin_memory=True), torch.optim.Adam([master])
            master.grad.copy_(weight.cuda(), non_blocking=True)
            pass
            optimizer.step()  # CUD402
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a weight of a downloaded module that is cast": (
        """
        def park(model):
            model.to("cuda")
            model.to("cpu", non_blocking=True)
            for weight in model.parameters():
                weight.data = weight.data.to(torch.bfloat16)  # CUD402
        """,
        ", non_blocking=True",
        "",
    ),
    "a buffer that a helper object uploads, refilled in the next call": (
        """
        class Mirror:
            def __init__(self):
                self.host, self.gpu = torch.zeros(8, pin_memory=True), torch.zeros(8, device="cuda")
                self.array = self.host.numpy()
            def push(self):
                return self.gpu.copy_(self.host, non_blocking=True)
        class Engine:
            def __init__(self):
                self.slots = Mirror()
            def step(self, numbers):
                self.slots.array[:] = numbers  # CUD405
                return self.slots.push().sum()
        """,
        ".sum()",
        ".sum().item()",
    ),
    "a download that is cast, unless to the type that it most likely has": (
        """
        def park(model):
            model.to("cuda")
            model.to("cpu", non_blocking=True)
            for weight in model.parameters():
                weight.data = weight.data.half()  # CUD402
        """,
        ".half()",
        ".float()",
    ),
}

"""Clocks and timing events."""

BENCHMARK = """
    def test_product(benchmark):
        x = torch.ones(8, 8, device="cuda")
        benchmark.pedantic(torch.matmul, args=(x, x))  # CUD301
"""


def on_a_gpu(*lines, mend):
    return "\n".join(['x = torch.ones(8, 8, device="cuda")', *lines, ""]), *mend


CHANGES = {
    "a stopwatch whose reader stops it too": (
        """
        class Stopwatch:
            def start(self):
                torch.cuda.synchronize()
                self.began, self.is_on = time.time(), True
            def stop(self):
                pass
                self.total += time.time() - self.began  # CUD301
            def read(self):
                if self.is_on:
                    self.stop()
                return self.total
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "the backward pass of a loss that is handed in": (
        """
        def learn(info, weight):
            loss = weight * info.loss
            began = time.time()
            loss.backward()
            pass
            return time.time() - began  # CUD301
        """,
        "pass",
        "info.is_best = bool(loss < info.best)",
    ),
    "the backward pass of a loss from another package": (
        """
        from criteria import score
        def learn():
            loss = score(torch.ones(8).cuda().numel())
            began = time.time()
            loss.backward()
            return time.time() - began  # CUD301
        """,
        ".cuda()",
        "",
    ),
    "a loop that blocks only on its other branch": on_a_gpu(
        "began = time.time()",
        "while os.path.exists('go'):",
        "    if os.environ.get('EAGER'):",
        "        x @ x",
        "    else:",
        "        x.sum().item()",
        "print(time.time() - began)  # CUD301",
        mend=("    else:", "    if True:"),
    ),
    "a layer that fills its result in parts": (
        """
        from boxes import decode
        class Head(torch.nn.Module):
            def forward(self, x):
                made = decode(8)
                made[:2] = x @ x
                return made
        head, x = Head().cuda(), torch.ones(8, 8, device="cuda")
        began = time.time()
        head(x)
        print(time.time() - began)  # CUD301
        """,
        "= x @ x",
        "= (x @ x).cpu()",
    ),
    "a figure from timeit that is dropped": on_a_gpu(
        "import timeit",
        "print(timeit.repeat(lambda: x @ x))  # CUD301",
        mend=("print(timeit", "(timeit"),
    ),
    "a timer's start that is tested against None": (
        """
        def measure(x):
            x, paused, began = x.cuda(), None, time.time()
            x @ x
            paused = time.time()  # CUD301
            return (paused if paused is not None else time.time()) - began
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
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
    "a list of stamps": on_a_gpu(
        "stamps = [time.time()]",
        "for _ in range(100): x @ x; stamps.append(time.time())  # CUD301",
        "print(np.diff(stamps))",
        mend=("x @ x", "(x @ x).cpu()"),
    ),
    "a test for a tensor": on_a_gpu(
        "began, y = time.time(), x @ x",
        "if torch.is_tensor(y): pass",
        "print(time.time() - began)  # CUD301",
        mend=("pass", "y.cpu()"),
    ),
    "a test for a tensor's method": on_a_gpu(
        "began, y = time.time(), x @ x",
        "if hasattr(y, 'cpu'): pass",
        "print(time.time() - began)  # CUD301",
        mend=("pass", "y.cpu()"),
    ),
    "a hook that is added, and called by its name": (
        """
        class Fence:
            def after(self):
                pass
        class Runner:
            def __init__(self):
                self.hooks = []
            def add(self, hook):
                self.hooks.append(hook)
            def tell(self, name):
                for hook in self.hooks:
                    getattr(hook, name)()
            def run(self, x):
                began = time.time()
                x @ x
                self.tell("after")
                print(time.time() - began)  # CUD301
        runner = Runner()
        runner.add(Fence())
        runner.run(torch.ones(8, 8, device="cuda"))
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a forward pass of a module that takes settings": (
        """
        class Net(torch.nn.Module):
            def __init__(self, width):
                self.layer = torch.nn.Linear(width, width)
            def forward(self, x):
                began = time.time()
                x = self.layer(x)
                print(time.time() - began)  # CUD301
        """,
        "layer(x)",
        "layer(x).cpu()",
    ),
    "a timer that decorates": (
        """
        import contextlib
        class Timed(contextlib.ContextDecorator):
            def __enter__(self):
                self.began = time.time()
            def __exit__(self, *_):
                print(time.time() - self.began)  # CUD301
        def main():
            x = torch.ones(8, 8, device="cuda")
            with Timed():
                pass
            Timed()(lambda: x @ x)()
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a benchmark on a device from a fixture": (
        """
        def test_product(benchmark, device):
            x = torch.ones(8, 8, device=device)
            benchmark(torch.mm, x, x)  # CUD301
        """,
        "device=device",
        "device='cpu'",
    ),
    "a function that JAX compiles ahead": (
        """
        import jax
        def run(f, x):
            compiled = jax.jit(f).lower(jax.numpy.ones(8)).compile()
            began = time.time()
            compiled(x)
            print(time.time() - began)  # CUD301
        """,
        "compiled(x)",
        "compiled(x).block_until_ready()",
    ),
    "lists of events that are handed in": (
        """
        def times(starts, ends):
            pass
            return [a.elapsed_time(b) for a, b in zip(starts, ends)]  # CUD106
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a total that is added before the start is taken off": (
        """
        def main(x):
            x, total = x.cuda(), 0
            for _ in range(100):
                began = time.time()
                x @ x
                total = total + time.time() - began  # CUD301
            print(total)
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "Lightning's hooks round a test batch": (
        """
        import lightning
        class Speed(lightning.Callback):
            def on_test_batch_start(self, trainer, module, batch, index):
                self.began = time.time()
            def on_test_batch_end(self, trainer, module, outputs, batch, index):
                print(time.time() - self.began)  # CUD301
        """,
        "print(",
        "torch.cuda.synchronize(); print(",
    ),
    "a start that a module's table keeps": (
        """
        starts = {}
        def begin(name):
            print(name.upper())
            starts[name] = time.time()
        def end(name):
            print(name.upper(), time.time() - starts[name])  # CUD301
        def main():
            x = torch.ones(8, 8, device="cuda")
            begin("product")
            x @ x
            end("product")
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a timer that is named by a call, which gives the timer": (
        """
        class Timer:
            def __init__(self, waits):
                self.waits = waits
                self.first, self.last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            def __call__(self, name):
                self.name = name.upper()
                return self
            def __enter__(self):
                self.first.record()
            def __exit__(self, *error):
                self.last.record()
            def read(self):
                if self.waits:
                    torch.cuda.synchronize()
                return self.first.elapsed_time(self.last)  # CUD101
        timer = Timer(False)
        with timer("product"):
            x @ x
        print(timer.read())
        """,
        "Timer(False)",
        "Timer(True)",
    ),
    "a model from a helper, whose last step checks its data": (
        """
        from codec import Codec
        def make():
            return Codec.from_pretrained("speech")
        def speak(features):
            vocoder, features = make().cuda(), features.cuda()
            began = time.time()
            vocoder.decode(features)
            print(time.time() - began)  # CUD301
        """,
        "from codec import Codec",
        "from vocos import Vocos as Codec",
    ),
    "a tree of JAX's that is only averaged": (
        """
        import jax, jax.numpy as jnp
        def epoch(step, state):
            began = time.time()
            metrics = jax.tree_map(jnp.mean, jax.pmap(step)(state))
            print(time.time() - began)  # CUD301
        """,
        "jnp.mean,",
        "lambda each: each.block_until_ready(),",
    ),
    "a scan after a wait": (
        """
        def score(x):
            x, began = x.cuda(), time.time()
            kept = torch.matmul(x, x)[x > 0]
            torch.mm(kept, kept)
            print(time.time() - began, os.getpid())  # CUD301
        """,
        "torch.mm(kept, kept)",
        "torch.divide(torch.cumsum(kept, 0), 2)",
    ),
    "times that a far helper filters": (
        """
        def measure(x):
            began = time.time()
            x @ x
            return [time.time() - began]  # CUD301
        def plausible(times, least):
            return [each for each in times if each >= least]
        def main(least):
            print(plausible(measure(torch.ones(8, 8, device="cuda")), least))
        """,
        "return [time.time() - began]",
        "return [time.time() - began > 5]",
    ),
    "a start that is negated": (
        """
        x = torch.ones(8, 8, device="cuda")
        taken = -time.time()
        x @ x
        taken += time.time()  # CUD301
        print(taken)
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a gather on a device that the code waits for": (
        """
        def measure(device):
            rows, ids = torch.ones(8, 8, device=device), torch.ones(8, device=device).long()
            torch.cuda.synchronize(device)
            began = time.time()
            torch.index_select(rows, 0, ids)
            print(time.time() - began)  # CUD301
        """,
        "torch.cuda.synchronize(device)",
        "pass",
    ),
    "hooks on the layers of a model that is moved": (
        """
        class Times:
            def __init__(self, model):
                for layer in model.cuda().children():
                    layer.register_forward_pre_hook(self._enter)
                    layer.register_forward_hook(self._leave)
            def _enter(self, layer, given):
                self.began = time.time()
            def _leave(self, layer, given, result):
                pass
                print(time.time() - self.began)  # CUD301
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a figure that is named where it is printed": (
        """
        x = torch.ones(8, 8, device="cuda")
        began = time.time()
        x @ x
        taken = time.time() - began  # CUD301
        print(f"product: {taken}")
        """,
        "product:",
        "overhead:",
    ),
    "the time for data": (
        """
        x = torch.ones(8, 8, device="cuda")
        began = time.time()
        x @ x
        step_time = time.time() - began  # CUD301
        print(step_time)
        """,
        "step_time",
        "data_time",
    ),
    "laps whose total gets the closing wait too": (
        """
        def timed(model, x, count):
            x, total = x.cuda(), 0
            for _ in range(count):
                began = time.time()
                model.cuda()(x)
                total += time.time() - began  # CUD301
            began, rest = time.time(), 0
            torch.cuda.synchronize()
            rest += time.time() - began
            return total, rest
        """,
        "rest +=",
        "total +=",
    ),
    "a handed callable is like its default": (
        """
        def clear(module):
            module.cache = None
        def clone(module, prepare=None):
            module.eval()
            began = time.time()
            prepare(module)
            print(time.time() - began)  # CUD301
        """,
        "prepare=None",
        "prepare=clear",
    ),
    "a tensor that is made from another library's array, through NumPy": (
        """
        import jax
        def main(key):
            x = torch.tensor(np.asarray(jax.random.normal(key, (8, 8))), device="cuda")
            began = time.time()
            x @ x
            print(time.time() - began)  # CUD301
        """,
        ', device="cuda"',
        "",
    ),
    "a clock that is restarted in the measured rounds, and not only in the warm-up": (
        """
        def train(model, loader):
            for step, x in enumerate(loader):
                if step > 10:
                    began = time.time()
                loss = model(x.cuda()).sum()
                print(loss.item())
                loss.backward()
                if step >= 10:
                    print((time.time() - began) / (step - 9))  # CUD301
        """,
        "step > 10",
        "step <= 10",
    ),
    "a lap that is not kept for another maker's accelerator": (
        """
        import habana_frameworks.torch as ht
        def lap(model, x, is_profiled):
            began = time.time()
            model.cuda()(x.cuda())
            if is_profiled:
                pass
                print(time.time() - began)  # CUD301
        """,
        "pass",
        "ht.core.mark_step()",
    ),
    "a timer's paths that record nothing": (
        """
        class Timer:
            def start(self, options):
                self.began, self.on_the_host = time.time(), options.on_the_host
                if True:
                    torch.cuda.Event().record()
            def stop(self):
                if self.on_the_host:
                    print(time.time() - self.began)  # CUD301
                else:
                    torch.cuda.synchronize()
        """,
        "if True",
        "if not self.on_the_host",
    ),
    "after a nest of loops whose last round is empty": (
        """
        def run(size):
            for first in range(size):
                for second in range(first + 1, size):
                    print(first, second)
            x = torch.ones(8, 8, device="cuda")
            began = time.time()
            y = x @ x
            print(time.time() - began)  # CUD301
        """,
        "y = x @ x",
        "y = (x @ x).cpu()",
    ),
    "where a loop has had one round": (
        """
        def run(size):
            for rank in range(size):
                print(rank)
            if size == 1:
                x = torch.ones(8, 8, device="cuda")
                began = time.time()
                y = x @ x
                print(time.time() - began)  # CUD301
        """,
        "y = x @ x",
        "y = (x @ x).cpu()",
    ),
    "a graph that is handed in": (
        """
        def measure(graph, rounds):
            began = time.perf_counter()
            for _ in range(rounds):
                graph.replay()
            return time.perf_counter() - began  # CUD301
        """,
        "graph.replay()",
        "graph.replay(rounds)",
    ),
    "a flag that a class keeps": (
        """
        class Timing:
            waits = False
            @classmethod
            def enable(cls):
                cls.level = True
        def run():
            x = torch.ones(8, 8, device="cuda")
            began = time.time()
            y = x @ x
            if Timing.waits:
                torch.cuda.synchronize()
            print(time.time() - began)  # CUD301
        """,
        "cls.level",
        "cls.waits",
    ),
    "a share that lies between nothing and all": (
        """
        def blend(share):
            if share <= 0 or share >= 1:
                return
            x = torch.ones(8, 8, device="cuda")
            began = time.time()
            y = x @ x
            print(time.time() - began)  # CUD301
        """,
        "share >= 1",
        "share > 0",
    ),
    "the clock that timeit imports": (
        """
        import timeit
        x = torch.ones(8, 8, device="cuda")
        began = timeit.time.perf_counter()
        x @ x
        print(timeit.time.perf_counter() - began)  # CUD301
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a product of handed data, in a function that waits for the device": (
        """
        def measure(a, b):
            torch.cuda.synchronize()
            began = time.time()
            a @ b
            return time.time() - began  # CUD301
        """,
        "torch.cuda.synchronize()",
        "pass",
    ),
    "the last batch's events, in an object that a callback keeps": (
        """
        class Lap:
            start = end = None
        class Timer:
            def __init__(self):
                self.lap = Lap()
            def on_train_batch_start(self):
                lap = self.lap
                if lap.end is not None:
                    print(lap.start.elapsed_time(lap.end))  # CUD101
                lap.start = torch.cuda.Event(enable_timing=True)
                lap.start.record()
            def on_train_batch_end(self):
                lap = self.lap
                lap.end = torch.cuda.Event(enable_timing=True)
                lap.end.record()
        """,
        "is not None",
        "is not None and lap.end.query()",
    ),
    "events that are made for each letter": (
        """
        pair = [torch.cuda.Event(enable_timing=True) for _ in "ab"]
        pair[0].record()
        pair[1].record()
        pair[0].synchronize()
        print(pair[0].elapsed_time(pair[1]))  # CUD101
        """,
        "pair[0].synchronize",
        "pair[1].synchronize",
    ),
    "functions to time, handed by keyword": (
        """
        def compare(**contenders):
            for name, run in contenders.items():
                began = time.time()
                run()
                print(name, time.time() - began)  # CUD301
        a = torch.ones(4096, 4096, device="cuda")
        compare(square=lambda: a @ a)
        """,
        "a @ a",
        "(a @ a).cpu()",
    ),
    "functions to time, handed as the rest of the arguments": (
        """
        def compare(*contenders):
            for run in contenders:
                began = time.time()
                run()
                print(time.time() - began)  # CUD301
        a = torch.ones(4096, 4096, device="cuda")
        compare(lambda: a @ a)
        """,
        "a @ a",
        "(a @ a).cpu()",
    ),
    "an evaluator's eval is no change of mode": (
        """
        def score(x, judge):
            model = torch.nn.Linear(8, 8).cuda()
            began = time.time()
            guesses = model(x.cuda()).argmax(-1)
            accuracy = judge.eval()
            print(time.time() - began, accuracy)  # CUD301
        """,
        "judge.eval()",
        'judge.eval({"guesses": guesses})',
    ),
}

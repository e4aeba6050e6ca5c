"""One half of the fault, or its cure, lies in a helper that shows little of it."""

CHANGES = {
    **{
        f"a number that is tested against {classes}": (
            f"""
            import numbers
            def measure(x, kinds):
                x, scale = x.cuda(), 0.5
                began = time.time()
                x @ x
                if not isinstance(scale, {classes}):
                    torch.cuda.synchronize()
                print(time.time() - began)  # CUD301
            """,
            "0.5",
            "'0.5'",
        )
        for classes in ("numbers.Real", "numbers.Number", "(int, float)")
    },
    "a helper that runs its module's model": (
        """
        model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8).cuda()
        def step():
            model(x)
        began = time.time()
        step()
        print(time.time() - began)  # CUD301
        """,
        "    model(x)",
        "    model(x).cpu()",
    ),
    "a method that computes on what its object was handed": (
        """
        class Square:
            def __init__(self, x):
                self.x = x
            def step(self):
                self.x.mm(self.x)
        square = Square(torch.ones(8, 8).cuda())
        began = time.time()
        square.step()
        print(time.time() - began)  # CUD301
        """,
        ".cuda()",
        "",
    ),
    "a helper that calls the model that its caller was handed": (
        """
        def run(model, x):
            return model(x)
        def evaluate(model, x):
            model.eval()
            began = time.time()
            y = run(model, x)
            return y, time.time() - began  # CUD301
        """,
        "model(x)",
        "model(x).cpu()",
    ),
    "a helper for each batch of a whole pass": (
        """
        def run(model, batch):
            model(batch)
        def evaluate(model, loader):
            model.eval()
            began = time.time()
            if loader: run(model, loader)
            return time.time() - began  # CUD301
        """,
        "if loader: run(model, loader)",
        "for batch in loader: run(model, batch)",
    ),
    "a helper that ends an evaluation on the host": (
        """
        def finish(judge):
            judge.reset()
        def measure(judge):
            x = torch.ones(8, 8, device="cuda")
            began = time.time()
            x @ x
            finish(judge)
            return time.time() - began  # CUD301
        """,
        "reset",
        "evaluate",
    ),
    "a warm-up in a helper, of a model that is then timed in place": (
        """
        model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8).cuda()
        def warm_up():
            model(x)
        warm_up()
        began = time.time()  # CUD303
        model(x)
        torch.cuda.synchronize()
        print(time.time() - began)
        """,
        "    model(x)",
        "    model(x).cpu()",
    ),
    "an object that a set-up puts in a global": (
        """
        class Engine:
            def __init__(self):
                self.net = torch.nn.Linear(8, 8).cuda()
            def answer(self, x):
                return self.net(x.cuda())
        engine = None
        def load():
            global engine
            engine = Engine()
        def handle(x):
            began = time.time()
            return engine.answer(x), time.time() - began  # CUD301
        """,
        "(x.cuda())",
        "(x.cuda()).cpu()",
    ),
    "a stream that a set-up puts in a global": (
        """
        def set_up():
            global side
            side = torch.cuda.Stream()
        set_up()
        with torch.cuda.stream(side):
            x = torch.ones(8, device="cuda")
        print(x.sum())  # CUD401
        """,
        "print(",
        "side.synchronize(); print(",
    ),
    "a generator that repeats, unlike one that shows the progress of a loader": (
        """
        def timed(rounds):
            began = time.time()
            for each in range(rounds):
                yield each
            print(time.time() - began)  # CUD301
        def main(rounds):
            x = torch.ones(8, 8, device="cuda")
            for _ in timed(rounds):
                x @ x
        """,
        "range(rounds)",
        "rounds",
    ),
    "a caller's warm-up, and a helper that times": (
        """
        def measure(model, x):
            began = time.time()  # CUD303
            model(x)
            torch.cuda.synchronize()
            return time.time() - began
        model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8).cuda()
        y = model(x)
        print(measure(model, x))
        """,
        "y = model(x)",
        "y = model(x).cpu()",
    ),
    "a rank that joins, and leaves the rest to a helper": (
        """
        def train(rank):
            torch.ones(8, device=rank) * 2
            torch.ones(8).cuda()  # CUD207
        dist.init_process_group("nccl")
        train(int(os.environ["LOCAL_RANK"]))
        """,
        "\ntrain(",
        "\ntorch.cuda.set_device(int(os.environ['LOCAL_RANK'])); train(",
    ),
    "a kernel that is wrapped for torch.compile": (
        """
        import triton
        @triton.jit
        def fill(target): ...
        torch.library.wrap_triton(fill)[(1,)](torch.ones(8, device="cuda:1"))  # CUD204
        """,
        "cuda:1",
        "cuda:0",
    ),
    "a singleton's getter": (
        """
        class Watch:
            only = None
            @classmethod
            def get(cls):
                if cls.only is None:
                    cls.only = cls()
                return cls.only
            def start(self):
                self.began = time.time()
            def stop(self):
                print(time.time() - self.began)  # CUD301
        x = torch.ones(8, 8, device="cuda")
        Watch.get().start()
        x @ x
        Watch.get().stop()
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a helper that reads the timer that it is handed": (
        """
        class Timer:
            def __init__(self, waits):
                self.waits = waits
                self.first, self.last = (torch.cuda.Event(True) for _ in range(2))
            def read(self):
                self.first.record(), self.last.record()
                if self.waits:
                    self.last.synchronize()
                return self.first.elapsed_time(self.last)  # CUD101
        def show(timer):
            print(timer.read())
        show(Timer(False))
        """,
        "False",
        "True",
    ),
    "a helper that changes its argument on the side stream": (
        """
        def clip(x):
            x.clamp_(-1, 1)
        def reduce(x):
            side = torch.cuda.Stream()
            pass
            with torch.cuda.stream(side):
                clip(x)  # CUD401
            torch.cuda.current_stream().wait_stream(side)
        """,
        "pass",
        "side.wait_stream(torch.cuda.current_stream())",
    ),
    "a helper that gives back a collective's handle": (
        """
        def start(x):
            return dist.all_reduce(x, async_op=True)
        def average(x):
            x = x.cuda()
            handle = start(x)
            print(handle)
            x /= 2  # CUD406
        """,
        "print(handle)",
        "handle.wait()",
    ),
    "a helper that sets the device": (
        """
        def choose():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        dist.init_process_group("nccl")
        dist.barrier()  # CUD207
        choose()
        """,
        "dist.barrier()",
        "pass",
    ),
    "a function that others add to by type": (
        """
        @functools.cache
        def plain(value):
            return value
        x = torch.ones(8, 8, device="cuda")
        began = time.time()
        plain(x @ x)
        print(time.time() - began)  # CUD301
        """,
        "functools.cache",
        "functools.singledispatch",
    ),
    "a mover that calls itself for each entry": (
        """
        def move(tree, device):
            if isinstance(tree, dict):
                return {key: move(value, device) for key, value in tree.items()}
            if isinstance(tree, list):
                return [move(each, device) for each in tree]
            return tree.to(device, non_blocking=True)
        def total(x):
            return move({"sums": [x.cuda().sum()]}, "cpu")["sums"][0].item()  # CUD402
        """,
        ", non_blocking=True",
        "",
    ),
    "a method that is left for a subclass to fill in": (
        """
        class Fetcher:
            def settle(self):
                self.count = 1
            def fetch(self, x):
                host = x.cuda().to("cpu", non_blocking=True)
                self.settle()
                return host.item()  # CUD402
        """,
        "self.count = 1",
        "pass",
    ),
    "a model that is frozen, whose head waits": (
        """
        class Net(torch.nn.Module):
            def forward(self, x):
                return torch.relu(x @ x)
        net, x = Net().cuda().requires_grad_(False), torch.ones(8, 8).cuda()
        began = time.time()
        net(x)
        print(time.time() - began)  # CUD301
        """,
        "relu",
        "nonzero",
    ),
    "a model that is declared to be of a class that waits": (
        """
        class Net(torch.nn.Module):
            def forward(self, x):
                return x.tolist()
        def measure(model: "torch.nn.Module | None", x):
            x = x.cuda()
            began = time.time()
            y = model(x)
            print(time.time() - began)  # CUD301
        """,
        '"torch.nn.Module',
        '"Net',
    ),
    "a fixture that gives a model which waits": (
        """
        import pytest
        class Net(torch.nn.Module):
            def forward(self, x):
                return x.relu()
        @pytest.fixture
        def net():
            return Net()
        def test_speed(net):
            x = torch.ones(8, 8, device="cuda")
            began = time.time()
            y = net(x)
            print(time.time() - began)  # CUD301
        """,
        "relu",
        "tolist",
    ),
    "what may be a wait is none between two laps": (
        """
        def train(loader, after_a_step):
            began, x = time.time(), torch.ones(8, 8, device="cuda")
            for _ in loader:
                x.sum().item()
                x @ x
                lap = time.time() - began  # CUD301
                torch.cuda.synchronize()
                print(lap)
                began = time.time()
        """,
        "torch.cuda.synchronize()",
        "after_a_step()",
    ),
    "a function that calls itself with a list": (
        """
        def report(module, kinds=[int, str]):
            host = torch.ones(8, device="cuda").to("cpu", non_blocking=True)
            print(host.tolist())  # CUD402
            for child in module.children():
                report(child, kinds=kinds)
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
}

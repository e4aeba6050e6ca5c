"""What is work for a clock to miss, and what makes the host wait for it."""

from textwrap import dedent


def timed(code, before=""):
    return f"""{dedent(before)}
x = torch.ones(8, 8, device="cuda")
began = time.time()
{code}
print(time.time() - began)  # CUD301
"""


def repeated(forward, set_up="pass", before=""):
    """One wait, anywhere in the model, makes the whole loop right."""
    model = f"""{before}
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 8)
        {set_up}
    def forward(self, x, extra=None):
        {forward}
        return self.layer(x)
net = Net().cuda()
"""
    return timed("for _ in range(100):\n    net(x)", model)


def then(line, instead):
    return timed(f"y = x @ x\nn = y.argmax()\n{line}"), line, instead


def clocked_by(clock):
    program = timed("x @ x", "import cv2\nfrom mpi4py import MPI").replace("time.time()", clock)
    return program, "x @ x", "(x @ x).cpu()"


WAIT = "torch.cuda.synchronize()"
CHANGES = {
    "a backward pass, and not the clipping after it": (
        """
        def step(model, optimizer, x):
            began = time.time()
            loss = model(x.cuda())
            loss.backward()
            pass
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            print(time.time() - began)  # CUD301
        """,
        "pass",
        "print(loss.item())",
    ),
    "a model whose declared class has an heir that waits": (
        """
        class Base(torch.nn.Module):
            pass
        class Counter(Base):
            def forward(self, x):
                return x.relu()
        def measure(model: Base, x):
            torch.cuda.synchronize()
            began = time.time()
            model(x)
            print(time.time() - began)  # CUD301
        """,
        "x.relu()",
        "x.relu().sum().item()",
    ),
    "a method of a generic base": (
        timed(
            "Square().make().softmax(0)",
            """
            class Step(typing.Generic[T]):
                def make(self):
                    return torch.ones(8, 8, device="cuda")
            class Square(Step[int]): ...
            """,
        ),
        'return torch.ones(8, 8, device="cuda")',
        "return torch.ones(8, 8)",
    ),
    "another package's layer": (
        repeated("x = self.mix(x)", "self.mix = Mlp(8)", "from timm.layers import Mlp"),
        "self.mix(x)",
        "self.mix(x).unique()",
    ),
    "a buffer, which has moved with its module": (
        repeated("x = x + self.at.to(x.device)", 'self.register_buffer("at", torch.ones(8))'),
        'self.register_buffer("at", torch.ones(8))',
        "self.at = torch.ones(8)",
    ),
    "a tensor that is compared with None": (repeated("if x != None: pass"), "None: ", "1: "),
    "the name of a tensor's type": (
        repeated('assert x.type().startswith("torch")'),
        "type()",
        "tolist()",
    ),
    "a type that is chosen by a default": (
        repeated("x = x.to(self.kind)", "self.kind = settings.kind or torch.half"),
        "torch.half",
        '"cpu"',
    ),
    "a bare callable that its caller chooses": (
        """
        def measure(run):
            began = time.time()
            for _ in range(10):
                run()
            return time.time() - began  # CUD301
        def main():
            x = torch.ones(8, 8, device="cuda")
            print(measure(lambda: x @ x))
        """,
        '"cuda"',
        '"cpu"',
    ),
    "an extension's kernel": (timed("ops_cuda.mul(x)", "import ops_cuda"), ".mul", ".nms"),
    "an extension that is built on the spot": (
        timed("ops.mul(x)", 'ops = torch.utils.cpp_extension.load("ops", ["ops.cu"])'),
        ".mul",
        ".unique",
    ),
    "a default type of tensor": (
        'torch.set_default_tensor_type("torch.cuda.FloatTensor")'
        + timed("x @ x").replace(', device="cuda"', ""),
        "torch.cuda.FloatTensor",
        "torch.FloatTensor",
    ),
    "a model that Accelerate prepares": (
        """
        from accelerate import Accelerator
        def evaluate():
            model, loader = Accelerator().prepare(build(), load())
            model.eval()
            for batch in loader:
                began = time.time()
                out = model(**batch)
                print(time.time() - began, out.cpu())  # CUD301
        """,
        "model(**batch)",
        "model(**batch).cpu()",
    ),
    "a step of Lightning's": (
        """
        class Task(lightning.LightningModule):
            def test_step(self, batch, index):
                began = time.time()
                scores = self.model(batch)
                self.log("seconds", time.time() - began)  # CUD301
        """,
        "test_step",
        "describe",
    ),
    "the module of an array": (
        """
        import cupy
        a = cupy.ones((8, 8))
        began = time.time()
        cupy.get_array_module(a).dot(a, a)
        print(time.time() - began)  # CUD301
        """,
        "cupy.ones",
        "np.ones",
    ),
    "a warm-up in JAX": (
        """
        import jax
        step = jax.experimental.pjit.pjit(work)
        step(1)
        began = time.time()  # CUD303
        step(2).block_until_ready()
        print(time.time() - began)
        """,
        "step(1)",
        "step(1).block_until_ready()",
    ),
    "a gather from a store that is handed in": (
        f"""
        def bandwidth(store):
            wanted = torch.randint(99, (99,), device="cuda")
            {WAIT}
            began = time.time()
            rows = store[wanted]
            return time.time() - began  # CUD301
        """,
        WAIT,
        "pass",
    ),
    "OpenCV's clock": clocked_by("cv2.getTickCount()"),
    "MPI's clock": clocked_by("MPI.Wtime()"),
    "a clock that is chosen by number": clocked_by("time.clock_gettime(1)"),
    "a size from the GPU": then("torch.zeros(8)", "torch.zeros(n)"),
    "a list's index from the GPU": then("[1, 2][0]", "[1, 2][n]"),
    "an unknown's index from the GPU": then("names[0]", "names[n]"),
    "an index from the host": then("y[:, 1]", "y[:, [1, 2]]"),
    "an index that may be a mask": then("y[n]", "y[chosen.cuda(non_blocking=True)]"),
    "Python's max": then("sum([n, n])", "max([n, n])"),
    "a search of a list": then("1 in stops", "n in stops"),
    "an old constructor's data": then("torch.cuda.FloatTensor(8)", "torch.cuda.FloatTensor([8])"),
    "a move through the class": then("torch.Tensor.half(y)", 'torch.Tensor.to(y, "cpu")'),
    "emptying the cache": then("torch.cuda.memory_allocated()", "torch.cuda.empty_cache()"),
    "a scaler out of sight": (
        timed("scaler.scale(1)\n(x @ x).backward()\noptimizer.step()"),
        "optimizer.step()",
        "scaler.step(optimizer)",
    ),
    "launches that block": (
        timed("x @ x", 'os.environ["CUDA_LAUNCH_BLOCKING"] = "0"'),
        '"0"',
        '"1"',
    ),
    "a detector of another package": (
        timed("model(x)", "from torchvision import models\nmodel = models.resnet50().cuda()"),
        "resnet50",
        "detection.ssd300_vgg16",
    ),
    "a callable that is handed the model": (
        """
        def cost(run_fn, model, x):
            model, x = torch.nn.Linear(8, 8).cuda(), x.cuda()
            began = time.time()
            run_fn(x, model)
            return time.time() - began  # CUD301
        """,
        "(x, model)",
        "(model, x)",
    ),
    "a helper that moves whatever is a tensor": (
        timed(
            "release(model(x))",
            """
            def release(item):
                if isinstance(item, Ragged):
                    return item.cpu()
            """,
        ),
        "Ragged",
        "torch.Tensor",
    ),
    "a helper that moves what is not yet on the host": (
        """
        def release(item, device):
            if item.dtype != device:
                item = item.to(device)
        def cost(x, config):
            x = x.to(config.device)
            began = time.time()
            release(x @ x, torch.device("cpu"))
            return time.time() - began  # CUD301
        """,
        "item.dtype",
        "item.device",
    ),
    "a model that is moved on another branch": (
        """
        def latency(model, images, is_fast):
            if is_fast:
                model.cuda()
            if is_fast == True:
                began = time.time()
                model(images)
                return time.time() - began  # CUD301
        """,
        "== True",
        "== False",
    ),
    "a wait on the wrong device, after a model that has waited": (
        f"""
        model = build().to("cuda:1")
        model.embed(texts)
        {WAIT}  # CUD201
        """,
        "embed",
        "evaluate",
    ),
    "a whole pass over the data": (
        """
        def validate(model, loader):
            model.eval()
            began = time.time()
            for _ in range(10):
                model(loader)
            return time.time() - began  # CUD301
        """,
        "_ in range(10):\n        model(loader)",
        "batch in loader:\n        model(batch)",
    ),
    "a callable whose result is uploaded has only prepared it": (
        """
        @torch.no_grad()
        def run(model, first, frame, device):
            began = time.time()
            x = first(frame)
            print(time.time() - began)  # CUD301
            return model(x)
        """,
        "model(x)",
        "model(x.to(device))",
    ),
    "a model that a factory builds": (
        """
        import zoo
        def main(name):
            made, x = zoo.create(name), torch.ones(8, device="cuda")
            began = time.time()
            made(x)
            print(time.time() - began)  # CUD301
        """,
        "made(x)",
        "made(x).cpu()",
    ),
    "an adapter round a model": (
        """
        from peft import get_peft_model
        def main(config):
            tuned = get_peft_model(torch.nn.Linear(8, 8), config).cuda()
            x = torch.ones(8, device="cuda")
            began = time.time()
            tuned(x)
            print(time.time() - began)  # CUD301
        """,
        "tuned(x)",
        "tuned(x).tolist()",
    ),
    "a threshold on a model's result": (
        """
        def main(model):
            x = torch.ones(8, device="cuda")
            began = time.time()
            scores = model.cuda()(x)
            kept = scores > 0.5
            print(time.time() - began, kept)  # CUD301
        """,
        "scores > 0.5",
        "scores[scores > 0.5]",
    ),
    "a function that JAX compiles for the host": (
        """
        import jax
        @functools.partial(jax.jit, backend="gpu")
        def make(key): ...
        began = time.time()
        make(0)
        print(time.time() - began)  # CUD301
        """,
        '"gpu"',
        '"cpu"',
    ),
    "a count of a result's matches": (
        """
        def main(model, x, labels):
            x = x.cuda()
            began = time.time()
            right = (model(x) == labels).sum()
            print(time.time() - began, right)  # CUD301
        """,
        ".sum()",
        ".sum().item()",
    ),
    "a mixin that calls itself": (
        """
        class Generation:
            @torch.no_grad()
            def generate(self, tokens):
                began = time.time()
                logits = self(tokens)
                print(time.time() - began)  # CUD301
        """,
        "print(",
        "print(logits.tolist(), ",
    ),
    "a benchmark that pytest knows by its mark": (
        """
        import pytest
        @pytest.mark.benchmark(group="products")
        def bench_product(benchmark):
            x = torch.ones(8, 8, device="cuda")
            benchmark(lambda: x @ x)  # CUD301
        """,
        '@pytest.mark.benchmark(group="products")',
        "",
    ),
    "a check of an unknown loss": (
        """
        import math
        def step(loss, size):
            x = torch.ones(8, 8, device="cuda")
            began = time.time()
            y = x @ x
            print(math.ceil(size), time.time() - began)  # CUD301
        """,
        "math.ceil(size)",
        "math.isnan(loss)",
    ),
    "an extension that reads a file": (
        """
        import loader_cuda
        def load(file):
            x = torch.empty(8, device="cuda")
            began = time.time()
            loader_cuda.rotate(file, x)
            print(time.time() - began)  # CUD301
        """,
        "rotate",
        "read",
    ),
    "the forward pass of a model that a global is handed": (
        """
        def prepare(given):
            global model
            model = given
        def prefill(tokens):
            torch.manual_seed(0)
            torch.cuda.synchronize()
            began = time.time()
            model.forward(tokens)
            print(time.time() - began)  # CUD301
        """,
        "model = given",
        "model = torch.nn.Linear(8, 8)",
    ),
    "`forward` on an argument, in a function that never waits": (
        """
        def measure(model, tokens):
            torch.manual_seed(0)
            tokens.to(place)
            began = time.time()
            model.forward(tokens.ids)
            print(time.time() - began)  # CUD301
        """,
        "model.forward",
        "model.tidy",
    ),
    "a collective after an awaited product": (
        """
        x = torch.ones(8, 8, device="cuda")
        began = time.time()
        (x @ x).shape
        dist.all_reduce(x)
        print(time.time() - began)  # CUD301
        """,
        ".shape",
        ".tolist()",
    ),
    "a backward pass that is handed a gradient on the host": (
        """
        def measure(build):
            y, gradient = build(), torch.ones(8, device="cuda")
            began = time.time()
            y.backward(gradient)
            print(time.time() - began)  # CUD301
        """,
        '"cuda"',
        '"cpu"',
    ),
    "the branch for a name that does not start as a GPU does": (
        """
        def measure(name):
            x = torch.ones(8, 8, device="cuda")
            if not name.startswith("debug"):
                began = time.time()
                x @ x
                print(time.time() - began)  # CUD301
        """,
        '"debug"',
        '"cuda"',
    ),
    "a less common method of a model's result": (
        """
        def label(model, x):
            model, began = model.cuda(), time.time()
            labels = model(x.cuda())["out"].argmax(1).byte().roll(1)
            print(time.time() - began)  # CUD301
        """,
        ".roll(1)",
        ".cpu()",
    ),
    "light work of a back end that may be NumPy": (
        """
        import cupy
        def relax(options):
            xp = np if options.small else cupy
            grid, began = xp.ones(8), time.time()
            energy = xp.square(grid).sum()
            print(time.time() - began)  # CUD301
        """,
        "xp.square(grid).sum()",
        "float(xp.square(grid).sum())",
    ),
    "a parameter that is declared to be a module": (
        """
        def infer(model: torch.nn.Module, sample, device):
            mask, began = torch.ones(8).to(device), time.time()
            labels = model(sample)
            return labels, time.time() - began  # CUD301
        """,
        "torch.nn.Module",
        "typing.Callable",
    ),
    "the kernels of a product of lists": (
        """
        import itertools
        x = torch.ones(8, 8, device="cuda")
        for run, size in itertools.product([lambda: x @ x], range(100)):
            began = time.time()
            run()
            print(time.time() - began)  # CUD301
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a helper that tells two back ends apart by identity": (
        """
        import cupy as xp
        def fetch(array):
            return array if xp is xp else xp.asnumpy(array)
        x, began = xp.ones((8, 8)), time.time()
        fetch(x @ x)
        print(time.time() - began)  # CUD301
        """,
        "xp is xp",
        "xp is np",
    ),
    "a model of the project's that another package's registry builds": (
        """
        from library import Registry
        MODELS = Registry("models")
        @MODELS.register_module()
        class Detector(torch.nn.Module):
            def forward(self, x):
                return x.exp()
        model, x = MODELS.build({"type": "Detector"}).cuda(), torch.ones(8, device="cuda")
        began = time.time()
        model(x)
        print(time.time() - began)  # CUD301
        """,
        "x.exp()",
        "x.exp().cpu()",
    ),
    "a callable that is handed in, and is no optional extra": (
        """
        def search(index, query, refine):
            index.eval()
            began = time.time()
            hits = query if refine is None else refine(query)
            return hits, time.time() - began  # CUD301
        """,
        "query, refine",
        "query, refine=None",
    ),
    "a tensor's backward pass that is given a gradient": (
        """
        import engine
        def bench(x, accelerator):
            y = engine.solve(3)
            gradient = engine.ones(y.shape)
            torch.cuda.synchronize()
            began = time.time()
            accelerator.backward(gradient)
            print(time.time() - began)  # CUD301
        """,
        "accelerator.backward",
        "y.backward",
    ),
}

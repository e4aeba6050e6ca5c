"""What Python or PyTorch calls with no call written out."""

from textwrap import dedent, indent


def timing(definitions, timed, mend=("pass", "torch.cuda.synchronize()")):
    program = f"""{dedent(definitions)}
def main():
    x = torch.ones(8, 8, device="cuda")
    began = time.time()
{indent(timed, "    ")}
    print(time.time() - began)  # CUD301
"""
    return program, *mend


def method(head, timed):
    """An object's method is the only place for a wait."""
    return timing(f"class Thing:\n    def {head}:\n        pass\n", f"thing = Thing()\n{timed}")


PROBE = """
    class Probe(torch.nn.Module):
        is_on = False
        def forward(self, x):
            return x.tolist() if self.is_on else x @ x
    def switch(layer):
        if isinstance(layer, Probe):
            layer.is_on = 0
"""
HEAD = """
    class Head(torch.nn.Module):
        def forward(self, x):
            return (x @ x).relu()
"""
READS = ".relu()", ".tolist()"

CHANGES = {
    "an item that is set": method("__setitem__(self, key, value)", "thing[0] = x @ x"),
    "any attribute that is set": method("__setattr__(self, name, value)", "thing.y = x @ x"),
    "an object that is tested": method("__bool__(self)", "y = x @ x\nbool(thing)"),
    "an object that is printed": method("__str__(self)", "y = x @ x\nprint([thing])"),
    "an object that is logged": method("__repr__(self)", "y = x @ x\nlog.info('%s', thing)"),
    "an object that is converted": method("__float__(self)", "y = x @ x\nfloat(thing)"),
    "an object that is added to": method("__iadd__(self, other)", "thing += x @ x"),
    "an object that is deleted": method("__del__(self)", "y = x @ x\ndel thing"),
    "a table in a text": timing("", "losses = {'a': x @ x}\nf'{len(losses)}'", ("len", "")),
    "a list that holds one part many times over": timing(
        "",
        "tree = [(x @ x).shape]\n" + "tree = [tree, tree]\n" * 40 + "print(tree)",
        (".shape", ""),
    ),
    "a list that holds a part on some paths, and then on all": timing(
        "", "part = [(x @ x).shape]\nprint([part if input() else [], part])", (".shape", "")
    ),
    "a table for a template": timing("", "'{a}'.format_map({'a': (x @ x).shape})", (".shape", "")),
    "a generator that is joined": timing(
        "", "y = x @ x\n' '.join(str(len(y)) for _ in 'a')", ("len", "")
    ),
    "keys that are compared": timing(
        "", "y = x @ x\nmax(range(8), key=lambda n: n)", (": n", ": y[n]")
    ),
    "pairs that are sorted": timing(
        "", "y = x @ x\nsorted([(0, y), (1, y)])", ("(0, y)", "(y, 0)")
    ),
    "a chain of transforms": timing(
        "from torchvision import transforms",
        "transforms.Resize(8)(x @ x)",
        ("Resize(8)", "Compose([])"),
    ),
    "a hook on a layer of a library's model": timing(
        "import torchvision",
        "net = torchvision.models.resnet50().cuda()\n"
        "net.fc.register_forward_hook(lambda layer, given, y: y.relu())\nnet(x)",
        READS,
    ),
    "a program that hides every GPU": timing(
        "os.environ['CUDA_VISIBLE_DEVICES'] = '0'", "x @ x", ("'0'", "''")
    ),
    "a property that is set": timing(
        """
        class Meter:
            @property
            def loss(self): ...
            @loss.setter
            def loss(self, value):
                self.last = value.relu()
        """,
        "Meter().loss = x @ x",
        READS,
    ),
    "a decorator that is a descriptor": timing(
        """
        class wrapped:
            def __init__(self, function):
                functools.update_wrapper(self, function)
            def __get__(self, owner, of):
                return functools.partial(self, owner)
            def __call__(self, *given):
                return self.__wrapped__(*given).relu()
        class Index:
            @wrapped
            def search(self, x):
                return x @ x
        """,
        "Index().search(x)",
        READS,
    ),
    "a base that wraps its subclasses' methods": timing(
        """
        class Base:
            def __init_subclass__(cls):
                inner = cls.run
                cls.run = lambda self, x: inner(self, x).relu()
        class Product(Base):
            def run(self, x):
                return x @ x
        """,
        "Product().run(x)",
        READS,
    ),
    "a registry that is a dict": timing(
        """
        class Registry(dict):
            def add(self, of):
                self[of.__name__] = of
                return of
        HEADS = Registry()
        @HEADS.add"""
        + indent(HEAD, "    "),
        "HEADS[os.environ['HEAD']]()(x)",
        READS,
    ),
    "a copy of a model": timing(
        f"\n    import copy{HEAD}", "copy.deepcopy(Head().cuda())(x)", READS
    ),
    "a layer that is added, and found among the children": timing(
        f"""{HEAD}
    class Net(torch.nn.Module):
        def __init__(self):
            self.add_module("head", Head())
        def forward(self, x):
            for layer in self.children():
                x = layer(x)
        """,
        "Net().cuda()(x)",
        READS,
    ),
    "a flag that is applied to each layer": timing(
        PROBE, "torch.nn.Sequential(Probe()).apply(switch)(x)", ("= 0", "= 1")
    ),
    "a flag that a loop sets in each layer": timing(
        PROBE,
        "net = torch.nn.Sequential(Probe())\nfor each in net.modules(): switch(each)\nnet(x)",
        ("= 0", "= 1"),
    ),
    "a hook on a gradient": timing(
        "", "x.register_hook(lambda each: each.relu())\n(x @ x).backward()", READS
    ),
    "an object that is awaited": (
        """
        class Mark:
            def __init__(self):
                self.event = torch.cuda.Event(enable_timing=True)
                self.event.record()
            def __await__(self):
                yield self.event
        async def main():
            first, last = Mark(), Mark()
            await last
            return first.event.elapsed_time(last.event)  # CUD101
        """,
        "yield self.event",
        "yield self.event.synchronize()",
    ),
    "an input whose setter copies": (
        """
        class Inputs:
            def __init__(self):
                self.x = torch.ones(8, device="cuda")
            def other(self, name, value): ...
        def run(graph):
            inputs = Inputs()
            with torch.cuda.graph(graph):
                y = inputs.x * 2
            inputs.x = torch.zeros(8, device="cuda")  # CUD407
            graph.replay()
        """,
        "other",
        "__setattr__",
    ),
    "a barrier whose partner is in another method": (
        """
        class FirstGoesFirst:
            def __enter__(self):
                self.follows = dist.get_rank() > 0
                if self.follows:
                    dist.barrier()  # CUD408
            def __exit__(self, *error):
                if not self.follows:
                    pass
        """,
        "pass",
        "dist.barrier()",
    ),
    "a wait that is kept as a callback": (
        """
        class Engine:
            def __init__(self):
                self.handlers = {"after": []}
            def on(self, name, handler):
                self.handlers[name].append(handler)
        engine = Engine()
        engine.on("after", torch.cuda.is_available)
        x = torch.ones(8, 8, device="cuda")
        began = time.time()
        x @ x
        for each in engine.handlers["after"]:
            each()
        print(time.time() - began)  # CUD301
        """,
        "is_available",
        "synchronize",
    ),
    "a setting that is replaced": (
        """
        import dataclasses
        @dataclasses.dataclass
        class Settings:
            timing: bool = True
        def main():
            settings = dataclasses.replace(Settings(), timing=False)
            start, end = torch.cuda.Event(settings.timing), torch.cuda.Event(True)
            start.record(), end.record(), end.synchronize()
            return start.elapsed_time(end)  # CUD102
        """,
        "=False",
        "=True",
    ),
    "a batch whose keys are declared": (
        """
        class Batch(typing.TypedDict):
            y: torch.Tensor
        def main():
            batch = Batch(y=torch.ones(8, device="cuda").to("cpu", non_blocking=True))
            return batch["y"].tolist()  # CUD402
        """,
        "=True",
        "=False",
    ),
    "a method with a fixed argument": (
        """
        class Group:
            def add_up(self, x, overlaps=False):
                return dist.all_reduce(x, async_op=overlaps)
            begin = functools.partialmethod(add_up, overlaps=True)
        def main():
            x = torch.ones(8, device="cuda")
            Group().begin(x)
            return x * 2  # CUD406
        """,
        "=True",
        "=False",
    ),
    "a hook that a helper adds before a capture": (
        """
        def guard(layer):
            layer.register_forward_pre_hook(lambda layer, given: given[0].item())  # CUD404
        def main(graph):
            layer, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8, device="cuda")
            guard(layer)
            with torch.cuda.graph(graph):
                layer(x)
        """,
        ".item()",
        ".relu()",
    ),
    "a timer that is shown after a figure that blocks": (
        """
        class Span:
            def __enter__(self):
                self.start, self.end = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
                self.start.record()
                return self
            def __exit__(self, *error):
                self.end.record()
            def __str__(self):
                return str(self.start.elapsed_time(self.end))  # CUD101
        def main():
            with Span() as span:
                total = torch.ones(8, device="cuda").sum()
            print(f"{span} {total}")
        """,
        "{span} {total}",
        "{total} {span}",
    ),
    "what follows the call of an abstract method": (
        """
        class Runner:
            def prepare(self, x):
                "Left to a subclass."
                raise NotImplementedError("prepare")
            def run(self, x):
                x = self.prepare(x).cuda()
                began = time.time()
                y = x @ x
                print(time.time() - began)  # CUD301
        """,
        "x @ x",
        "(x @ x).cpu()",
    ),
    "a function that waits, and is only decorated": (
        """
        import registry
        def bench(x):
            x = x.cuda()
            began = time.time()
            y = x @ x
            @registry.operator
            def later():
                torch.cuda.synchronize()
            print(time.time() - began)  # CUD301
        """,
        "    print",
        "    registry.operator(later)\n    print",
    ),
    "a method that a subclass fills in may wait": (
        """
        class Trainer:
            def finish(self):
                os.stat("a")
            def step(self):
                start, end = torch.cuda.Event(True), torch.cuda.Event(True)
                start.record()
                end.record()
                self.finish()
                return start.elapsed_time(end)  # CUD101
        """,
        'os.stat("a")',
        "...",
    ),
}

"""Clocks that start while work is queued."""

from rules.near_misses.clocks import on_a_gpu

CHANGES = {
    "a warm-up inside a total": on_a_gpu(
        "first = time.time()",
        "x @ x",
        "began = time.time()  # CUD303",
        "x @ x",
        "torch.cuda.synchronize()",
        "print(time.time() - began)",
        "print(time.time() - first)",
        mend=("x @ x\nbegan", "x @ x; torch.cuda.synchronize()\nbegan"),
    ),
    "a warm-up of the same graph, through a helper": (
        """
        def run(graph):
            graph.replay()
        def encode(graph):
            run(graph)
        x, graphs = torch.ones(8, device="cuda"), [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()]
        for each in graphs:
            with torch.cuda.graph(each):
                x @ x
        encode(graphs[0])
        began = time.time()  # CUD303
        encode(graphs[0])
        torch.cuda.synchronize()
        print(time.time() - began)
        """,
        "encode(graphs[0])\nbegan",
        "run(graphs[1])\nbegan",
    ),
    "a collective that warms up, unlike one beside the timed work": on_a_gpu(
        "dist.all_reduce(x)",
        "began = time.time()  # CUD303",
        "dist.all_reduce(x); pass",
        "torch.cuda.synchronize()",
        "print(time.time() - began)",
        mend=("pass", "x @ x"),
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
    "a warm-up that a blocking read takes in": on_a_gpu(
        "for _ in range(20): x @ x",
        "pass",
        "began = time.time()  # CUD303",
        "(x @ x).sum().item()",
        "print(time.time() - began)",
        mend=("pass", "torch.cuda.synchronize()"),
    ),
    "a warm-up in a helper": (
        """
        def warm_up(model, x):
            for _ in range(10):
                model(x)
        def main():
            model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8, device="cuda")
            warm_up(model, x)
            began = time.time()  # CUD303
            model(x)
            torch.cuda.synchronize()
            print(time.time() - began)
        """,
        "    warm_up(model, x)",
        "    warm_up(model, x); torch.cuda.synchronize()",
    ),
    "a backward pass before the clock of a step": (
        """
        def train(model, x, optimizer):
            model.cuda()(x.cuda()).sum().backward()
            began = time.time()  # CUD303
            optimizer.step()
            torch.cuda.synchronize()
            print(time.time() - began)
        """,
        ".backward()",
        ".backward(); torch.cuda.synchronize()",
    ),
    "a product before the clock of its download": (
        """
        x = torch.ones(8, 8, device="cuda")
        y = torch.mm(x, x)
        began = time.time()  # CUD303
        y.cpu()
        print(time.time() - began)
        """,
        "torch.mm(x, x)",
        "torch.tril(x)",
    ),
    "a warm-up that only an inherited method leads to": (
        """
        class Case:
            def repeat(self):
                self.kernel()
            def prepare(self):
                self.repeat()
        class Product(Case):
            def __init__(self):
                self.x = torch.ones(8, 8, device="cuda")
            def kernel(self):
                return self.x @ self.x
        def measure():
            case = Product()
            case.prepare()
            began = time.time()  # CUD303
            case.repeat()
            torch.cuda.synchronize()
            return time.time() - began
        """,
        "        self.repeat()",
        "        self.repeat(); torch.cuda.synchronize()",
    ),
    "one helper for the warm-up and for what is read back": (
        """
        def main():
            model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8).cuda()
            def run():
                return model(x)
            run()
            began = time.time()  # CUD303
            run().sum().item()
            print(time.time() - began)
        """,
        "    run()\n    began",
        "    run().cpu()\n    began",
    ),
    "a loss between two timed stages": (
        """
        def train(model, criterion, x):
            first = time.time()
            y = model.cuda()(x.cuda())
            torch.cuda.synchronize()
            print(time.time() - first)
            loss = criterion.cuda()(y)
            loss.backward()
            began = time.time()  # CUD303
            loss.mean()
            torch.cuda.synchronize()
            print(time.time() - began)
        """,
        "    loss.backward()\n",
        "",
    ),
    "a helper that is handed the model to warm up": (
        """
        def warm_up(model, x):
            for _ in range(10):
                y = model(x)
        def measure():
            model, x = torch.nn.Linear(8, 8).cuda(), torch.ones(8, device="cuda")
            warm_up(model, x)
            began = time.time()  # CUD303
            model(x).cpu()
            print(time.time() - began)
        """,
        "y = model(x)",
        "y = model(x).cpu()",
    ),
    "a warm-up that the only caller in sight never comes to": (
        """
        def bench(model, x, is_wanted):
            x = x.cuda()
            if not is_wanted:
                return
            for _ in range(5):
                model(x)
            pass
            began = time.time()  # CUD303
            model(x)
            torch.cuda.synchronize()
            print(time.time() - began)
        def main(model, x):
            bench(model, x, False)
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a pass before the step of another package's optimizer": (
        """
        def cost(make_optimizer, x):
            model = torch.nn.Linear(8, 8).cuda()
            optimizer = make_optimizer(model.parameters())
            model(x).sum().backward()
            pass
            began = time.time()  # CUD303
            optimizer.step()
            torch.cuda.synchronize()
            return time.time() - began
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
    "a pass just before a block whose timer waits only at its end": (
        """
        import contextlib
        @contextlib.contextmanager
        def timed():
            pass
            began = time.time()  # CUD303
            yield
            torch.cuda.synchronize()
            print(time.time() - began)
        body, head = torch.nn.Linear(8, 8).cuda(), torch.nn.Linear(8, 1).cuda()
        features = body(torch.ones(8, device="cuda"))
        with timed():
            head(features)
        """,
        "pass",
        "torch.cuda.synchronize()",
    ),
}

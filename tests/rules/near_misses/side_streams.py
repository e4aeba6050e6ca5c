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


CHANGES = {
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
}

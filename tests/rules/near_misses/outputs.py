"""What kernels, collectives and optimizers write of the tensors that they are handed."""

JOINS = "torch.cuda.current_stream().wait_stream(side)"
KERNEL = """
        import triton
        from library import ops
        @triton.jit
        def kernel(first, second): ...
        x = torch.randn(8, device="cuda")
        side, other = torch.cuda.Stream(), torch.cuda.Stream()
"""


def filled(line, out="torch.empty_like(x)", read="out"):
    program = f"""{KERNEL}
        out = {out}
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            {line}
        pass
        print({read}.cpu())  # CUD401
    """
    return program, "pass", JOINS


def on_two_streams(made, first, second, old, new):
    program = f"""{KERNEL}
        {made}
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            {first}
        with torch.cuda.stream(other):
            {second}  # CUD401
        torch.cuda.synchronize()
    """
    return program, old, new


def averaged(before_the_step, after_it, faulty):
    marks = {faulty: "  # CUD401"}
    program = f"""
        def fit(model, average, batches):
            model.cuda()
            optimizer, side = torch.optim.AdamW(model.parameters()), torch.cuda.Stream()
            for batch in batches:
                model(batch).sum().backward()
                {before_the_step}
                optimizer.step(){marks.get("step", "")}
                {after_it}
                with torch.cuda.stream(side):
                    for mean, weight in zip(average, model.parameters()):
                        mean = weight * 0.1{marks.get("read", "")}
            side.synchronize()
    """
    return program, "pass", JOINS if faulty == "step" else FORKS


FORKS = "side.wait_stream(torch.cuda.current_stream())"
TWO = "[torch.empty_like(x), torch.empty_like(x)]"
CHANGES = {
    "a kernel's output": filled("kernel[(1,)](x, out)"),
    "an extension's output": filled("ops.normalize(out, x, 1e-6)"),
    "a custom operator's output": filled("torch.ops.library.normalize(out, x)"),
    "an output that a keyword names": filled("ops.normalize(x, out=out)", "torch.zeros_like(x)"),
    "two outputs of one operation": filled("torch.topk(x, 3, out=out)", TWO, "out[1]"),
    "a list that is gathered into": filled("dist.all_gather(out, x)", TWO, "out[0]"),
    "a list that is changed in place": filled("torch._foreach_add_(out, 1)", TWO, "out[0]"),
    "a buffer that code out of sight has not filled": (
        filled("kernel[(1,)](x, out)")[0],
        "out = torch.empty_like(x)",
        "out = torch.empty_like(x); ops.load_weights(out)",
    ),
    "one kernel's output, which another reads and does not fill a part of": on_two_streams(
        "middle, last = torch.empty_like(x), torch.empty_like(x)",
        "kernel[(1,)](x, middle)",
        "kernel[(1,)](middle, last)",
        "(middle, last)",
        "(x, middle, 4)",
    ),
    "a benchmark's data that is never filled": on_two_streams(
        "a, b, c = torch.empty_like(x), torch.empty_like(x), torch.empty_like(x)",
        "kernel[(1,)](x, a)",
        "kernel[(1,)](a, c)",
        "(x, a)",
        "(a, b)",
    ),
    "a placeholder that two kernels are handed": on_two_streams(
        "unused, a, b = torch.empty_like(x), torch.empty_like(x), torch.empty_like(x)",
        "kernel[(1,)](x, x, a)",
        "kernel[(1,)](x, a, b)",
        "(x, x, a)",
        "(x, unused, a)",
    ),
    "what a kernel of CuPy's fills": (
        """
        import cupy
        kernel, x = cupy.RawKernel("", "scale"), cupy.ones(8)
        out, side = cupy.empty_like(x), cupy.cuda.Stream(non_blocking=True)
        cupy.cuda.Device().synchronize()
        with side:
            kernel((1,), (8,), (x, out))
        print(out.sum())  # CUD401
        """,
        "non_blocking=True",
        "non_blocking=False",
    ),
    "a part that a method fills, on one of its object's two streams": (
        """
        def run(halos, x):
            padded = torch.empty(4, 4, device="cuda")
            halos.first.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(halos.first):
                halos.exchange(x[:1], padded[:1])
            halos.second.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(halos.second):
                top = padded[:1].clone()  # CUD401
            torch.cuda.synchronize()
        """,
        "second.wait_stream(torch.cuda.current_stream())",
        "second.wait_stream(halos.first)",
    ),
    "weights that a step is still writing": averaged(JOINS, "pass", "read"),
    "weights that a step overwrites while they are read": averaged("pass", FORKS, "step"),
    "an engine's output": (
        """
        def infer(context):
            side, logits = torch.cuda.Stream(), torch.empty(8, device="cuda")
            context.set_tensor_address("logits", logits.data_ptr())
            context.execute_async_v3(side.cuda_stream)
            print(logits.softmax(-1))  # CUD401
        """,
        "    print",
        "    side.synchronize()\n    print",
    ),
}

"""Buffers and handles of unknown origin, in each way that they are written or kept."""

JOINS = "torch.cuda.current_stream().wait_stream(side)"
FORKS = "side.wait_stream(torch.cuda.current_stream())"
WRITES = {
    "a copy": "state.buffer.copy_(x)",
    "a copy to its data": "state.buffer.data.copy_(x)",
    "a copy to a part": "state.buffer.narrow(0, 0, 4).copy_(x)",
    "a slice": "state.buffer[:4] = x.relu()",
    "`out=`": "torch.add(x, x, out=state.buffer)",
    "a fill": "state.buffer.zero_()",
}


def filled_first(write):
    program = f"""
        def reduce(state, x, side):
            {FORKS}
            {write}
            pass
            with torch.cuda.stream(side):
                dist.all_reduce(state.buffer)  # CUD401
            {JOINS}
        """
    return program, "pass", FORKS


def after_the_block(inside, after):
    program = f"""
        def run(state, x, side):
            {FORKS}
            with torch.cuda.stream(side):
                {inside}
            pass
            {after}  # CUD401
            {JOINS}
        """
    return program, "pass", JOINS


def apart(write, overlapping, other):
    program, _, _ = after_the_block(write, f"print({overlapping}.sum())")
    return program, f"print({overlapping}", f"print({other}"


def collected(body):
    program = f"""
        def reduce(tensors):
            handles = []
            {body}
            pass
        """
    return program, "pass", "for handle in handles: handle.wait()"


UPLOADS = "state.buffer.copy_(x, non_blocking=True)"
SUMS_GRADIENTS = "for each in state.parameters(): dist.all_reduce(each.grad.data)"
REFILLED = f"""
    def run(state, loader, side):
        for x in loader:
            pass
            with torch.cuda.stream(side):
                {UPLOADS}  # CUD401
            {JOINS}
            y = state.model(state.buffer)
            y = y
    """
REDUCES = "dist.all_reduce(each, async_op=True)"
CHANGES = {
    **{f"{name} before the block": filled_first(write) for name, write in WRITES.items()},
    **{
        f"{name} in the block": after_the_block(write, "print(state.buffer.sum())")
        for name, write in WRITES.items()
    },
    **{
        f"{name} while the block reads": after_the_block("y = state.buffer.relu()", write)
        for name, write in {**WRITES, "a sum in place": "state.buffer += 1"}.items()
    },
    "another part of the buffer": apart(
        "state.buffer[:4].copy_(x)", "state.buffer[:4]", "state.buffer[4:]"
    ),
    "another part, after a step in place": apart(
        "state.buffer[:, :4].mul_(2)", "state.buffer[:, :4]", "state.buffer[:, 4:]"
    ),
    "a parameter beside its gradient": apart(
        "state.grad.copy_(x)", "state.grad.data", "state.data"
    ),
    "a buffer that turns out to be on the host": (
        filled_first(WRITES["a copy"])[0],
        "dist.all_reduce(state.buffer)",
        'y = state.buffer.to("cuda", non_blocking=True)',
    ),
    "a part that is filled from the host": (
        after_the_block(WRITES["a slice"], "print(state.buffer.sum())")[0],
        "x.relu()",
        "x.relu().cpu()",
    ),
    **{
        f"an upload that is {name}": after_the_block(UPLOADS, use)
        for name, use in {
            "a second operand": "y = torch.nn.functional.linear(x, state.buffer)",
            "added": "y = x + state.buffer",
            "copied on": "x.copy_(state.buffer, non_blocking=True)",
            "stored": "x[:4] = state.buffer",
        }.items()
    },
    "the source of a copy that is cleared": after_the_block(UPLOADS, "x.zero_()"),
    "a second operand that is scaled": after_the_block(
        "y = torch.matmul(x, state.weight)", "state.weight.mul_(0.9)"
    ),
    "a count beside an operand": (
        after_the_block("y = torch.add(x, state.count)", "x += 1")[0],
        "x += 1",
        "state.count += 1",
    ),
    "a count that a layer is given": (
        after_the_block("y = state.layer(x.relu())", "x += 1")[0],
        "x.relu()",
        "x",
    ),
    "the whole of a view that is reduced": after_the_block(
        "dist.all_reduce(x.view(-1))", "print(x.sum())"
    ),
    "gradients that are clipped": after_the_block(
        SUMS_GRADIENTS, "torch.nn.utils.clip_grad_norm_(state.parameters(), 1)"
    ),
    "gradients that a step takes": after_the_block(SUMS_GRADIENTS, "x.step()"),
    "a buffer that a model is still reading": (REFILLED, "pass", FORKS),
    "one whose result a stranger may read": (REFILLED, "y = y", "state.writer.write(y)"),
    "one that may be for a model on the host": (REFILLED, JOINS, "side.synchronize()"),
    "a buffer for downloads that the host clears": (
        """
        def run(loader, side):
            pool = make_pool()
            for x in loader:
                pool.buffer.zero_()
                with torch.cuda.stream(side):
                    pool.buffer.add_(1)  # CUD401
                side.synchronize()
        """,
        "pool.buffer.add_(1)",
        "pool.buffer.copy_(x, non_blocking=True)",
    ),
    "handles in a list that nothing reads": collected(
        f"for each in tensors: handles.append({REDUCES})  # CUD406"
    ),
    "handles that reach it through a variable": collected(
        f"for each in tensors: work = {REDUCES}; handles += [work]  # CUD406"
    ),
    "handles in a comprehension": collected(f"handles = [{REDUCES} for each in tensors]  # CUD406"),
    "handles in a list that the caller has": (
        collected(f"for each in tensors: handles.append({REDUCES})  # CUD406")[0],
        "handles = []",
        "handles = tensors.pending",
    ),
    "a collective on what may be None": (
        """
        import blocks
        def backward(ctx, grad):
            dx = blocks.product(grad, ctx.weight) if ctx.needs_it else None
            handle = dist.all_reduce(dx, async_op=True)
            pass
            return dx  # CUD406
        """,
        "pass",
        "handle.wait()",
    ),
}

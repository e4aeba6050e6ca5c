"""Ways to get at a library, and the copies and loads of others than PyTorch."""

TIMED = """
    {}
    def run(n):
        x = xp.ones((n, n), {})
        began = time.time()
        y = xp.matmul(x, x)
        print(time.time() - began)  # CUD301
"""
IMPORTS = (
    'xp = pytest.importorskip("torch")',
    'xp: ModuleType = importlib.import_module("torch")',
    'xp, is_there = optional_import("torch")',
    'xp = LazyLoader("torch", globals(), "torch")',
    "xp, nn = try_import_torch()",
)
LOADED = """
    from safetensors.torch import load_file
    weights = {}
    began = time.time()
    y = weights["a"] @ weights["b"]
    print(time.time() - began)  # CUD301
"""
PYCUDA = """
    import pycuda.driver as cuda
    def run(data, gpu):
        stream, host = cuda.Stream(), cuda.pagelocked_empty(8, np.float32)
"""
CHANGES = {
    **{line: (TIMED.format(line, 'device="cuda"'), '"cuda"', '"cpu"') for line in IMPORTS},
    "a call that only asks about a library": (
        TIMED.format('xp = lazy_import("torch")', 'device="cuda"'),
        "lazy_import",
        "can_import",
    ),
    "a call that only ends in a library's name": (
        TIMED.format("xp = import_torch()", 'device="cuda"'),
        "import_torch",
        "require_torch",
    ),
    "an array library that is chosen at run time": (
        TIMED.format("import cupy; xp = cupy if os.cpu_count() > 8 else np", ""),
        "= cupy if",
        "= np if",
    ),
    "an array library that is handed in": (
        TIMED.format("import cupy", "").replace("(n):", "(xp, n):") + "    run(cupy, 8)\n",
        "run(cupy",
        "run(np",
    ),
    "weights that are loaded onto a GPU": (
        LOADED.format('torch.load("a.pt", map_location="cuda")'),
        '"cuda"',
        '"cpu"',
    ),
    "safetensors that are loaded onto a GPU": (
        LOADED.format('load_file("a.safetensors", device="cuda:0")'),
        ', device="cuda:0"',
        "",
    ),
    "a download by PyCUDA": (
        PYCUDA
        + """
        cuda.memcpy_dtoh_async(host, gpu, stream)
        return host.sum()  # CUD402
        """,
        "return",
        "stream.synchronize(); return",
    ),
    "a download by PyCUDA that blocks, as its target is not pinned": (
        PYCUDA
        + """
        cuda.memcpy_dtoh_async(host, gpu, stream)
        return np.argmax(host)  # CUD402
        """,
        "cuda.pagelocked_empty",
        "np.empty",
    ),
    "an upload by PyCUDA": (
        PYCUDA
        + """
        for batch in data:
            host[:] = batch  # CUD405
            cuda.memcpy_htod_async(gpu, host, stream)
        """,
        "host, stream)",
        "host, stream); stream.synchronize()",
    ),
    "a download by Numba": (
        """
        from numba import cuda
        stream, host = cuda.stream(), cuda.pinned_array(8)
        cuda.device_array(8).copy_to_host(host, stream=stream)
        print(host.sum())  # CUD402
        """,
        ", stream=stream",
        "",
    ),
    "a download by CuPy": (
        """
        import cupy as cp
        host = cp.ones(8).get(blocking=False)
        print(host.sum())  # CUD402
        """,
        "print(",
        "cp.cuda.get_current_stream().synchronize(); print(",
    ),
    "a kernel on either of two streams": (
        """
        import cupy as cp
        kernel, x = cp.RawKernel("", "scale"), cp.ones(8)
        side = cp.cuda.Stream(non_blocking=True) if os.cpu_count() > 8 else cp.cuda.Stream()
        cp.cuda.runtime.deviceSynchronize()
        began = time.time()
        kernel((1,), (8,), (x,), stream=side)
        print(time.time() - began)  # CUD301
        """,
        "print(",
        "side.synchronize(); print(",
    ),
    "a test for CuPy's way to the host": (
        """
        import cupy
        x = cupy.ones((8, 8))
        began, y = time.time(), cupy.dot(x, x)
        y = y.get() if hasattr(y, "fetch") else y
        print(time.time() - began)  # CUD301
        """,
        '"fetch"',
        '"get"',
    ),
    "a test for CuPy's class": (
        """
        import cupy
        x = cupy.ones((8, 8))
        began, y = time.time(), cupy.dot(x, x)
        y = y.get() if isinstance(y, np.ndarray) else y
        print(time.time() - began)  # CUD301
        """,
        "np.ndarray",
        "cupy.ndarray",
    ),
    "Equinox's compiled functions, which wait": (
        """
        import equinox, jax
        step = equinox.filter_pmap(lambda x: x @ x)
        began = time.time()
        step(jax.numpy.ones(8))
        print(time.time() - began)  # CUD301
        """,
        "filter_pmap",
        "filter_jit",
    ),
    "a kernel that waits for a flag": (
        """
        import triton, triton.language as tl
        @triton.jit
        def kernel(flag):
            tl.atomic_add(flag, 1, 1)
        flag, stream = torch.zeros(1, device="cuda"), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            kernel[(1,)](flag)
        flag.fill_(1)  # CUD401
        """,
        "atomic_add",
        "atomic_cas",
    ),
    "a model that is handed a picture": (
        """
        import PIL.Image, data, zoo
        model, given = zoo.load().cuda(), data.open("a.png")
        began = time.time()
        model(given)
        print(time.time() - began)  # CUD301
        """,
        "data.open",
        "PIL.Image.open",
    ),
    "a Flax model": (
        """
        import jax
        def main(model, weights):
            x = jax.numpy.ones((8, 8)).block_until_ready()
            began = time.time()
            y = model.apply(weights, x)
            print(time.time() - began)  # CUD301
        """,
        "y = model.apply(weights, x)",
        "y = model.apply(weights, x).block_until_ready()",
    ),
    "JAX's Jacobian": (
        """
        import jax
        def main(function, x):
            began = time.time()
            y = jax.jacfwd(function)(x)
            print(time.time() - began)  # CUD301
        """,
        "(function)(x)",
        "(function)",
    ),
    "a JAX array that has been awaited": (
        """
        import jax
        def main():
            x = jax.numpy.ones((8, 8)).block_until_ready()
            began = time.time()
            y = jax.block_until_ready(x) @ x
            print(time.time() - began)  # CUD301
        """,
        "jax.block_until_ready(x) @ x",
        "jax.block_until_ready(x @ x)",
    ),
    "FlexAttention": (
        """
        from torch.nn.attention.flex_attention import flex_attention
        def main():
            x = torch.ones(1, 1, 8, 8, device="cuda")
            began = time.time()
            torch.compile(flex_attention)(x, x, x)
            print(time.time() - began)  # CUD301
        """,
        "(x, x, x)",
        "(x, x, x).cpu()",
    ),
    "a barrier in a capture": (
        """
        def capture(on_the_host):
            with torch.cuda.graph(torch.cuda.CUDAGraph()):
                dist.barrier()  # CUD404
        """,
        "barrier()",
        "barrier(on_the_host)",
    ),
    "CuPy's views are no work": (
        """
        import cupy
        def main():
            x, side = cupy.random.random(8), cupy.cuda.Stream(non_blocking=True)
            x.get()
            halves = cupy.sort(x)
            with side:
                cupy.sum(halves[0])  # CUD401
            side.synchronize()
        """,
        "sort(x)",
        "split(cupy.asarray(x), 2)",
    ),
    "a pinned array of CuPy's that is being set": (
        """
        import cupy, cupyx
        host, stream = cupyx.zeros_pinned(8), cupy.cuda.Stream()
        cupy.empty(8).set(host, stream=stream)
        pass
        host.fill(1)  # CUD405
        """,
        "pass",
        "stream.synchronize()",
    ),
    "streams of CuPy's that are used in turn": (
        """
        import cupy
        first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
        first.use()
        x = cupy.ones(8) * 2
        second.use()
        y = cupy.exp(x)  # CUD401
        """,
        "second.use()",
        "second.use().wait_event(first.record())",
    ),
    "an upload of Numba's that a kernel on another stream reads": (
        """
        from numba import cuda
        @cuda.jit
        def square(values): ...
        upload, compute = cuda.stream(), cuda.stream()
        values = cuda.to_device(cuda.pinned_array(8), stream=upload)
        square[1, 8, compute](values)  # CUD401
        """,
        "8, compute]",
        "8, upload]",
    ),
    "classes that are counted during a capture": (
        """
        labels = torch.zeros(8, device="cuda").long()
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            hot = torch.nn.functional.one_hot(labels)  # CUD404
        """,
        "(labels)",
        "(labels, 10)",
    ),
    "the address of PyCUDA's memory, which is no read": (
        """
        import pycuda.driver as cuda
        def bench(context):
            stream, data = cuda.Stream(), cuda.mem_alloc(64)
            began = time.time()
            context.execute_async_v2([int(data)], stream.handle)
            print(hex(int(data)))
            print(time.time() - began)  # CUD301
        """,
        "print(hex(int(data)))",
        "stream.synchronize()",
    ),
    "the strides of CuPy's array": (
        """
        import cupy
        side = cupy.cuda.Stream(non_blocking=True)
        with side:
            a = cupy.ones(8) * 2
        print(abs(a[0]))  # CUD401
        """,
        "a[0]",
        "a.strides[0]",
    ),
    "an operator of torchvision's whose size does not depend on the data": (
        """
        import torchvision
        def bench(features, boxes):
            features = features.cuda()
            began = time.time()
            torchvision.ops.roi_align(features, boxes, 7)
            print(time.time() - began)  # CUD301
        """,
        "roi_align",
        "nms",
    ),
}

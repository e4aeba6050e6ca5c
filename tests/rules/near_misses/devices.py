"""Devices and ranks."""

SETS = 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))'
SPAWNED = """
    def worker(rank):
        dist.init_process_group("nccl", rank=rank, world_size=2)
        torch.ones(8).cuda()  # CUD207
    mp.spawn(worker, nprocs=2)
"""
IN_A_THREAD = f"""
    import asyncio
    from multiprocessing.pool import ThreadPool
    def work(x):
        return {{}}  # CUD207
    async def main(loop, x):
        {SETS}
        {{}}
"""
USES = (
    "x.to(torch.cuda.current_device())",
    'x.to(f"cuda:{torch.cuda.current_device()}")',
    "torch.cuda.max_memory_allocated()",
    'torch.load(x, map_location="cuda")',
)
STARTS = (
    "await asyncio.to_thread(work, x)",
    "await loop.run_in_executor(None, work, x)",
    "threading.Timer(1, work, [x]).start()",
    "ThreadPool(2).apply_async(work, (x,))",
)
EARLY = f"""
    dist.init_process_group("nccl")
    {{}}  # CUD207
    {SETS}
"""
ON_AN_OPTION = """
    @click.command()
    @click.option("--device", type=str)
    def main(device):
        torch.ones(8, device=device) * 2
        if device != "cpu":
            torch.cuda.synchronize()  # CUD201
"""
CHANGES = {
    "a kernel behind the project's own autotuner": (
        """
        import triton
        class Tuner(triton.KernelInterface):
            def __init__(self, kernel):
                self.kernel = kernel
        @Tuner
        @triton.jit
        def fill(target): ...
        fill[(1,)](torch.ones(8, device="cuda:1"))  # CUD204
        """,
        "cuda:1",
        "cuda:0",
    ),
    "a spawned rank that sets its device": (
        SPAWNED,
        "dist.init",
        "torch.cuda.set_device(rank); dist.init",
    ),
    "ranks that share a GPU over gloo": (SPAWNED, "nccl", "gloo"),
    "a rank that only meets the others": (
        SPAWNED,
        "torch.ones(8).cuda()",
        "dist.barrier(device_ids=[rank]); torch.ones(8, device=f'cuda:{rank}')",
    ),
    "a job of one rank": (SPAWNED, "world_size=2", "world_size=1"),
    "a rank that is shown one GPU": (
        SPAWNED,
        "dist.init",
        'os.environ["CUDA_VISIBLE_DEVICES"] = str(rank); dist.init',
    ),
    "a launched rank that may be shown one GPU": (
        """
        def main():
            dist.init_process_group("nccl")
            rank = int(os.environ["LOCAL_RANK"])
            torch.ones(8, device=rank)
            torch.ones(8).cuda()  # CUD207
        """,
        "device=rank",
        'device="cuda"',
    ),
    "a barrier that names its device": (
        EARLY.format("dist.barrier()"),
        "barrier()",
        "barrier(device_ids=[1])",
    ),
    "a rank with a default, and no use before it": (
        """
        dist.barrier()  # CUD207
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK") or 0))
        """,
        "dist.barrier()",
        "torch.cuda.is_available()",
    ),
    "objects that go over another group": (
        EARLY.format("dist.broadcast_object_list([None])"),
        "[None]",
        "[None], group=on_the_host",
    ),
    "a thread that asks about its own GPU": (
        f"""
        def watch():
            print(torch.cuda.mem_get_info())  # CUD207
        {SETS}
        threading.Thread(target=watch).start()
        """,
        "mem_get_info()",
        "mem_get_info(1)",
    ),
    "an option that is a plain cuda": (ON_AN_OPTION, '!= "cpu"', '== "cuda"'),
    "an option with plain choices": (ON_AN_OPTION, "=str", '=click.Choice(["cpu", "cuda"])'),
    "a loader that does not pin": (
        """
        dist.init_process_group("nccl")
        loader = torch.utils.data.DataLoader(range(8), pin_memory=True)  # CUD207
        for batch in loader:
            batch.to(int(os.environ["LOCAL_RANK"])) * 2
        """,
        "True",
        "False",
    ),
    "a back end with one device": (ON_AN_OPTION, "cuda.sync", "mps.sync"),
    "a script whose rank makes its GPU current": (
        """
        dist.init_process_group("nccl")
        device = f"cuda:{dist.get_rank() % torch.cuda.device_count()}"
        torch.ones(8, 8, device=device) * 2
        torch.cuda.Event().record()  # CUD201
        """,
        "torch.ones",
        "torch.cuda.set_device(device); torch.ones",
    ),
    "a set-up that runs only the first time": (
        f"""
        def test_copy():
            x = torch.ones(8, device="cuda")  # CUD207
            if x is not None:
                {SETS}
        """,
        "x is not None",
        "not dist.is_initialized()",
    ),
    "an option that click passes": (
        """
        @click.command()
        @click.option("--gpu", type=int)
        def main(gpu):
            x = torch.ones(8, 8, device=f"cuda:{gpu}")
            began = time.time()
            x @ x
            torch.cuda.synchronize()  # CUD201
            print(time.time() - began)
        main()
        """,
        "synchronize()",
        "synchronize(gpu)",
    ),
    **{
        f"{use} in {start}": (IN_A_THREAD.format(use, start), "return", f"{SETS}; return")
        for use, start in zip(USES, STARTS, strict=True)
    },
    "what the current device was before it is set": (
        EARLY.format("torch.ones(8, device=torch.cuda.current_device())"),
        "torch.ones(8, device=torch.cuda.current_device())",
        "print(torch.cuda.current_device(), torch.cuda.memory_allocated())",
    ),
    "a device context that an object enters by hand": (
        """
        class Guard:
            def __init__(self):
                self.inner = torch.cuda.device(0)
            def __enter__(self):
                self.inner.__enter__()
            def __exit__(self, *error):
                self.inner.__exit__(*error)
        with Guard():
            torch.ones(8, device="cuda:1").relu()
            torch.cuda.synchronize()  # CUD201
        """,
        "device(0)",
        "device(1)",
    ),
    "a device in a settings class's field": (
        """
        import dataclasses
        @dataclasses.dataclass
        class Places:
            critic: str = "cuda:1"
        def settle(x, device):
            x.to(device).relu()
            torch.cuda.synchronize()  # CUD201
        settle(torch.ones(8), Places().critic)
        """,
        "cuda:1",
        "cuda:0",
    ),
    "a capture of another device's work": (
        """
        def capture():
            a, graph = torch.randn(8, 8, device="cuda:1"), torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):  # CUD201
                b = a @ a
            return graph, b
        """,
        "with torch",
        "with torch.cuda.device(a.device), torch",
    ),
    "Triton's benchmark of another device's work": (
        """
        import triton
        def measure():
            a = torch.randn(8, 8, device="cuda:1")
            pass
            return triton.testing.do_bench(lambda: a @ a)  # CUD201
        """,
        "pass",
        "torch.cuda.set_device(a.device)",
    ),
    "an option's device, in a program that sets one only in a job": (
        """
        import argparse
        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--device", default="cuda")
            args = parser.parse_args()
            if "RANK" in os.environ:
                torch.cuda.set_device(int(os.environ["RANK"]))
            else:
                pass
            torch.ones(8, device=args.device).sum()
            torch.cuda.synchronize()  # CUD201
        """,
        "pass",
        "torch.cuda.set_device(0)",
    ),
    "a helper that a loop over every device calls": (
        """
        def warm_up(index):
            torch.ones(8, 8, device=f"cuda:{index}").sum()
            torch.cuda.synchronize()  # CUD201
        def main():
            for index in range(torch.cuda.device_count()):
                warm_up(index)
        """,
        "synchronize()",
        "synchronize(index)",
    ),
    "a stream that is asked for by its device where it is awaited": (
        """
        far = torch.cuda.current_stream("cuda:1")
        far.synchronize()  # CUD203
        """,
        "far.synchronize()",
        'torch.cuda.current_stream("cuda:1").synchronize()',
    ),
    "a use on rank 0 alone, where a lone process is rank 0 too": (
        """
        def main(args):
            rank = 0
            if args.is_distributed:
                dist.init_process_group("nccl")
                rank = dist.get_rank()
            if rank >= 0:
                torch.ones(1).cuda()  # CUD207
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        main(torch.load("args"))
        """,
        ">= 0",
        "== 0",
    ),
    "a job of Horovod": (
        """
        import horovod.torch as hvd
        if __name__ == "__main__":
            hvd.init()
            torch.ones(1).cuda()  # CUD207
        """,
        "hvd.init()",
        "hvd.init(); torch.cuda.set_device(hvd.local_rank())",
    ),
    "a branch that the only caller does not take": (
        """
        def measure(is_detailed):
            if is_detailed:
                torch.ones(8, device="cuda:1").sum()
                torch.cuda.synchronize()  # CUD201
        measure(False)
        """,
        "synchronize()",
        "synchronize(1)",
    ),
    "a stream for a capture of another device's work": (
        """
        x = torch.zeros(8, device="cuda:1")
        side = torch.cuda.Stream()  # CUD201
        with torch.cuda.graph(torch.cuda.CUDAGraph(), stream=side):
            x.add_(1)
        """,
        "Stream()",
        "Stream(x.device)",
    ),
    "an event loop's call in a pool of the program's own": (
        """
        from concurrent.futures import ThreadPoolExecutor
        async def serve(loop):
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
            def infer():
                return torch.ones(8, device="cuda")  # CUD207
            return await loop.run_in_executor(ThreadPoolExecutor(2), infer)
        """,
        "(2)",
        "(2, initializer=loop.choose)",
    ),
}

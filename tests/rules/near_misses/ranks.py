"""Ranks and their threads."""

SETS = 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))'
CHANGES = {
    "a collective in a helper": (
        """
        def get_rank():
            return dist.get_rank() if dist.is_initialized() else 0
        def is_first():
            return get_rank() == 0
        def total(x):
            dist.all_reduce(x)  # CUD408
        def log(x):
            if is_first():
                total(x)
        """,
        "== 0",
        ">= 0",
    ),
    "Lightning's decorator": (
        """
        from lightning.pytorch.utilities import rank_zero_only
        @rank_zero_only
        def save():
            dist.barrier()  # CUD408
        """,
        "@rank_zero_only",
        "",
    ),
    "Accelerate's test and barrier": (
        """
        def save(accelerator):
            if accelerator.is_main_process:
                accelerator.wait_for_everyone()  # CUD408
        """,
        "is_main_process",
        "sync_gradients",
    ),
    "a spawned rank's checkpoint": (
        """
        def work(rank):
            torch.cuda.set_device(rank)
            if rank == 0:
                torch.save(torch.ones(8, device="cuda"), "state.pt")
            dist.barrier()
            torch.load("state.pt")  # CUD207
        mp.spawn(work, nprocs=2)
        """,
        'load("state.pt"',
        'load("state.pt", "cpu"',
    ),
    "devices that a keyword hides": (
        """
        def work(rank):
            os.environ.update(NCCL_DEBUG=str(rank))
            dist.init_process_group("nccl", rank=rank, world_size=2)
            torch.zeros(1).cuda()  # CUD207
        mp.spawn(work, nprocs=2)
        """,
        "NCCL_DEBUG",
        "CUDA_VISIBLE_DEVICES",
    ),
    "a rank that names its GPU only to its wrapper": (
        """
        dist.init_process_group("nccl")
        gpu = int(os.environ["LOCAL_RANK"])
        net = torch.nn.Linear(4, 4).cuda()  # CUD207
        torch.nn.parallel.DistributedDataParallel(net, device_ids=[gpu])
        """,
        "cuda()",
        "cuda(gpu)",
    ),
    "a subclass of Thread": (
        f"""
        class Worker(threading.Thread):
            def run(self):
                pass
                torch.zeros(3).cuda()  # CUD207
        def main():
            {SETS}
            Worker().start()
        """,
        "pass",
        SETS,
    ),
    "a pool below the function that sets the device": (
        f"""
        from multiprocessing.pool import ThreadPool
        def load(name):
            pass
            return torch.load(name, "cpu").cuda()  # CUD207
        def load_all(names):
            with ThreadPool(8) as pool:
                pool.map(load, names)
        def main(names):
            {SETS}
            load_all(names)
        """,
        "pass",
        SETS,
    ),
}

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
    "a use of GPU 0 by rank 0 alone": (
        """
        def work(rank):
            dist.init_process_group("nccl", rank=rank, world_size=2)
            if rank == 1:
                torch.ones(8).cuda()  # CUD207
        mp.spawn(work, nprocs=2)
        """,
        "rank == 1",
        "rank == 0",
    ),
    "a helper's barrier after the group is gone": (
        """
        def meet():
            if dist.is_initialized():
                dist.barrier()  # CUD408
        def finish():
            rank = dist.get_rank()
            pass
            if rank == 0:
                meet()
        """,
        "pass",
        "dist.destroy_process_group()",
    ),
    "a distributed checkpoint": (
        """
        import torch.distributed.checkpoint as dcp
        def save(state):
            if dist.get_rank() == 0:
                dcp.save(state, checkpoint_id="last")  # CUD408
        """,
        '"last"',
        '"last", no_dist=True',
    ),
    "a collective that another method waits for too late": (
        """
        class Bucket:
            def __init__(self):
                self.flat = torch.zeros(8, device="cuda")
            def launch(self):
                self.work = dist.all_reduce(self.flat, async_op=True)
            def finish(self):
                self.flat.div_(2)  # CUD406
                self.work.wait()
        """,
        "async_op=True",
        "async_op=False",
    ),
    "gradients that are walked twice": (
        """
        def average(model):
            works = [dist.all_reduce(p.grad, async_op=True) for p in model.parameters()]
            pass
            for p in model.parameters():
                p.grad.div_(2)  # CUD406
            for work in works:
                work.wait()
        """,
        "pass",
        "[work.wait() for work in works]",
    ),
    "a collective whose tensors are given by keyword": (
        """
        def scatter(x, part):
            work = dist.reduce_scatter_tensor(input=x, output=part, async_op=True)
            total = part.sum()  # CUD406
            work.wait()
            return total
        """,
        "part.sum",
        "x.sum",
    ),
    "a collective's input that is cleared": (
        """
        def scatter(x, part):
            work = dist.reduce_scatter_tensor(part, x, async_op=True)
            x.zero_()  # CUD406
            work.wait()
        """,
        "x.zero_",
        "x.norm",
    ),
    **{
        call: (
            f"def run(x, y):\n    if dist.get_rank() == 0:\n        {call})  # CUD408",
            "y)  #",
            "y, group=x)  #",
        )
        for call in (
            "dist.all_gather_object(x, y",
            "dist.reduce_scatter_tensor(x, y",
            "dist.all_to_all_single(x, y",
        )
    },
    "gradients that are clipped before their handles are awaited": (
        """
        def step(model):
            handles = [dist.all_reduce(p.grad, async_op=True) for p in model.parameters()]
            pass
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)  # CUD406
            for handle in handles:
                handle.wait()
        """,
        "pass",
        "[handle.wait() for handle in handles]",
    ),
    "a poll whose answer is only shown": (
        """
        def total(x):
            work = dist.all_reduce(x, async_op=True)
            print(work.is_completed())
            return x.tolist()  # CUD406
        """,
        "print(work.is_completed())",
        "while not work.is_completed(): time.sleep(1)",
    ),
    "handles that a helper keeps": (
        """
        class Exchange:
            def start(self, x):
                self.work = dist.irecv(x, 0)
            def finish(self):
                self.work.wait()
        def mix(x):
            exchange, theirs = Exchange(), torch.empty_like(x)
            exchange.start(theirs)
            mixed = x + theirs  # CUD406
            exchange.finish()
            return mixed
        """,
        "start(theirs)",
        "start(theirs); exchange.finish()",
    ),
    "a reduction that only its destination makes": (
        """
        def report(loss):
            if dist.get_rank() == 0:
                dist.reduce(loss, 0)  # CUD408
        """,
        "  # CUD408",
        "\n    else:\n        dist.reduce(loss, 0)",
    ),
    "a test of the rank in the collective's own group": (
        """
        def gather(shards, own, group):
            if dist.get_rank(group) == 0:
                dist.all_gather_object(shards, own, group=group)  # CUD408
        """,
        "get_rank(group)",
        "get_rank()",
    ),
    "a script that joins its job and never chooses a GPU": (
        """
        if __name__ == "__main__":
            dist.init_process_group("nccl")
            rank = dist.get_rank()
            model = torch.nn.Linear(8, 8).cuda()  # CUD207
        """,
        "dist.get_rank()",
        "dist.get_rank(); torch.cuda.set_device(rank)",
    ),
    "a process for each rank, from a context": (
        """
        def work(rank, size):
            dist.init_process_group("nccl", rank=rank, world_size=size)
            torch.ones(8).cuda()  # CUD207
        def main(size):
            for rank in range(size):
                mp.get_context("spawn").Process(target=work, args=(rank, size)).start()
        """,
        ".cuda()",
        ".cuda(rank)",
    ),
    "a device that another package's function sets late": (
        """
        from cluster import set_cuda_device
        def main():
            dist.init_process_group("nccl")
            pass
            dist.all_reduce(torch.zeros(1).cuda())  # CUD207
            set_cuda_device(int(os.environ["LOCAL_RANK"]))
        """,
        "pass",
        'set_cuda_device(int(os.environ["LOCAL_RANK"]))',
    ),
    "a barrier whose group is the default one only on the other ranks": (
        """
        def meet(group):
            chosen = group if dist.get_rank() == 0 else None
            if dist.get_rank() != 0:
                dist.barrier(chosen)  # CUD408
        """,
        "!= 0",
        ">= 0",
    ),
}

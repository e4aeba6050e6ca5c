"""Ranks and their threads."""

SETS = 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))'


def met(imports, test, call):
    program = f"""
        {imports}
        def report(trainer, x):
            if {test}:
                {call}  # CUD408
        """
    return program, f"if {test}:", "if x.is_due:"


def unchosen(before="pass", backend='"nccl"', helper="", use="x = torch.ones(8).cuda()  # CUD207"):
    program = f"""
        import numpy, wandb
        {helper}
        def main(options):
            rank = int(os.environ["LOCAL_RANK"])
            dist.init_process_group({backend})
            pass
            {before}
            {use}
        if __name__ == "__main__":
            main(read_options())
        """
    return program, "pass", "torch.cuda.set_device(rank)"


def lone(beside, old="dist.get_rank() == 0:  # Alone.", new="x.is_due:"):
    program = f"""
        def report(x, options):
            if dist.get_rank() == 0:  # Alone.
                dist.barrier()  # CUD408
        {beside}
        """
    return program, old, new


CHANGES = {
    "another function's barrier for all": lone(
        """def set_up(options):
            if options.is_distributed:
                dist.barrier()
            return dist.get_rank()""",
        "options.is_distributed",
        "dist.get_rank() != 0",
    ),
    "another function's pair of barriers": lone(
        """def fetch(data):
            if dist.get_rank() != 0: dist.barrier()
            data.download()
            if dist.get_rank() == 0: dist.barrier()""",
        "if dist.get_rank() == 0: dist.barrier()",
        "",
    ),
    "a barrier on the other branch of a flag that may be the rank's": (
        """
        def meet(options):
            if options.leads:
                if dist.get_rank() == 0:
                    dist.barrier()  # CUD408
            else:
                pass
        """,
        "pass",
        "dist.barrier()",
    ),
    "others that only make a tensor": lone(
        """    else:
                x = torch.zeros(8)""",
        "torch.zeros(8)",
        "options.gather()",
    ),
    "a rank that only seeds NumPy": unchosen("numpy.random.seed(rank)"),
    "a rank that only starts its logger": unchosen("wandb.init()"),
    "a rank that only makes a sampler": unchosen(
        "Sampler(rank)",
        helper="""class Sampler(torch.utils.data.DistributedSampler):
            def __init__(self, rank): super().__init__([], rank=rank)""",
    ),
    "a back end from a setting": unchosen(backend="options.backend"),
    "a job that is joined on either of two branches": (
        """
        if __name__ == "__main__":
            rank = int(os.environ["LOCAL_RANK"])
            pass
            if os.environ.get("SLURM"):
                dist.init_process_group("nccl")
                x = torch.ones(8).cuda()  # CUD207
            else:
                dist.init_process_group("nccl", init_method="env://")
        """,
        "pass",
        "torch.cuda.set_device(rank)",
    ),
    "such a job with one rank on each machine": (
        unchosen(backend="options.backend")[0],
        "LOCAL_RANK",
        "SLURM_PROCID",
    ),
    "a job that a scheduler starts": (
        """
        if __name__ == "__main__":
            dist.init_process_group("nccl", rank=int(os.environ["RANK"]))
            x = torch.ones(8).cuda()  # CUD207
        """,
        '"RANK"',
        '"SLURM_PROCID"',
    ),
    "a back end that is left out": unchosen(backend=""),
    "a loader that pins, three calls down": unchosen(
        helper="""def load(it): return torch.utils.data.DataLoader(it, pin_memory=True)  # CUD207
        def prepare(options): return load(options.open())
        def train(options): prepare(options).run()""",
        use="train(options)",
    ),
    "Detectron's helpers": met(
        "from detectron2.utils import comm", "comm.is_main_process()", "comm.synchronize()"
    ),
    "OpenMMLab's": met(
        "from mmengine.dist import all_gather_object, get_dist_info",
        "get_dist_info()[0] == 0",
        "all_gather_object(x)",
    ),
    "one of those for a smaller group": (
        met("import mmengine.dist as mm", "mm.is_main_process()", "mm.barrier()")[0],
        "barrier()",
        "barrier(x.group)",
    ),
    "a job whose one rank is written out": (
        """
        def evaluate(rank):
            x = torch.ones(8).cuda()  # CUD207
            dist.init_process_group("nccl", rank=rank)
        if __name__ == "__main__":
            evaluate(int(os.environ["RANK"]))
        """,
        'int(os.environ["RANK"])',
        "0",
    ),
    "Horovod's": met("import horovod.torch as hvd", "hvd.rank() == 0", "hvd.allreduce(x)"),
    "Transformers' evaluation": met("", "trainer.is_world_process_zero()", "trainer.evaluate()"),
    "the rank as the environment spells it": met("", 'os.getenv("RANK") == "0"', "dist.barrier()"),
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
    "a barrier whose other side makes another collective": (
        """
        def save(loss):
            if dist.get_rank() == 0:
                dist.barrier()  # CUD408
            else:
                print("waiting", time.time())
            dist.all_reduce(loss)
        """,
        "time.time())",
        "dist.barrier())",
    ),
    "a barrier whose other side makes a call only after the next one of all ranks": (
        """
        from data import load
        def prepare(loss):
            if dist.get_rank() == 0:
                dist.barrier()  # CUD408
            dist.all_reduce(loss)
            if dist.get_rank() != 0:
                load()
        """,
        "dist.all_reduce(loss)",
        "pass",
    ),
    "a collective that names the whole job": (
        """
        def report(loss):
            if dist.get_rank() == 0:
                dist.all_reduce(loss, group=dist.group.WORLD)  # CUD408
        """,
        "dist.group.WORLD",
        "dist.new_group([0])",
    ),
    "a broadcast whose other ranks serve it in a class of their own": (
        """
        class Driver:
            def send(self, order):
                if dist.get_rank() == 0:
                    dist.broadcast(order, 0)  # CUD408
        class Worker:
            def serve(self, order):
                dist.all_reduce(order)
        """,
        "dist.all_reduce(order)",
        "dist.broadcast(order, 0)",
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
    "a rank that the job was joined with": (
        """
        def main(number, loss):
            dist.init_process_group("gloo", rank=number)
            if number == 0:
                dist.all_reduce(loss)  # CUD408
        """,
        "number == 0",
        "number >= 0",
    ),
    "a rank in an attribute, whose other side meets it": (
        """
        def prepare(args):
            torch.cuda.set_device(args.local_rank)
            pass
            if args.rank == 0:
                dist.barrier()  # CUD408
        """,
        "pass",
        "if args.rank != 0: dist.barrier()",
    ),
    "the rank of one of many is not this process's": (
        """
        def send(peers, x):
            if peers.rank == 0:
                dist.all_reduce(x)  # CUD408
        """,
        "peers.rank",
        "peers[x].rank",
    ),
    "a local rank": (
        """
        def main():
            if int(os.environ["LOCAL_RANK"]) == 0:
                dist.barrier()  # CUD408
        """,
        "== 0",
        "!= -1",
    ),
    "a rank that is -1 outside a job": (
        """
        RANK = int(os.getenv("RANK", -1))
        def main(loss):
            if RANK in (-1, 0):
                dist.all_reduce(loss)  # CUD408
        """,
        "in (-1, 0)",
        "== -1",
    ),
    "Accelerate's gather": (
        """
        def evaluate(accelerator, x):
            if accelerator.is_main_process:
                return accelerator.gather(x)  # CUD408
        """,
        "accelerator.gather(x)",
        "x.gather(0, x)",
    ),
    "Lightning's synchronized log": (
        """
        import lightning
        class Model(lightning.LightningModule):
            def on_validation_epoch_end(self):
                if self.global_rank == 0:
                    self.log("score", self.score, sync_dist=True)  # CUD408
        """,
        "True)",
        "True, rank_zero_only=True)",
    ),
    "Lightning's gather": (
        """
        import lightning
        class Model(lightning.LightningModule):
            def on_validation_epoch_end(self):
                if self.trainer.is_global_zero:
                    return self.all_gather(self.score)  # CUD408
        """,
        "self.score)",
        "self.score, group=self.own)",
    ),
    "Lightning's checkpoint": (
        """
        def save(trainer, store):
            if trainer.is_global_zero:
                trainer.save_checkpoint("last.ckpt")  # CUD408
        """,
        "trainer.save",
        "store.save",
    ),
    "DeepSpeed's checkpoint": (
        """
        import deepspeed
        def main(model):
            engine, optimizer, *_ = deepspeed.initialize(model=model)
            if dist.get_rank() == 0:
                engine.save_checkpoint("out")  # CUD408
        """,
        "engine.save",
        "model.save",
    ),
    "a sharded tensor that is put together": (
        """
        def save(weight):
            if dist.get_rank() == 0:
                torch.save(weight.full_tensor(), "weight.pt")  # CUD408
        """,
        "full_tensor",
        "to_local",
    ),
    "a barrier before a device of any origin is set": (
        """
        def set_up(args):
            dist.init_process_group("nccl")
            dist.barrier()  # CUD207
            torch.cuda.set_device(dist.get_rank() % torch.cuda.device_count())
        """,
        '"nccl"',
        '"nccl", device_id=args.device',
    ),
    "a barrier that only runs in a job, before there is one": (
        """
        def train(rank, size):
            if size > 1:
                dist.init_process_group("nccl", rank=rank, world_size=size)
                dist.barrier()  # CUD207
                torch.cuda.set_device(rank)
            if dist.is_initialized():
                dist.barrier()
        train(0, 1)
        train(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
        """,
        "dist.barrier()  # CUD207",
        "pass",
    ),
    "a model that is moved before a rank chooses, and joins": (
        """
        def main(number):
            model = torch.nn.Linear(8, 8).cuda()  # CUD207
            torch.cuda.set_device(number)
            dist.init_process_group(dist.Backend.NCCL)
        """,
        "dist.init_process_group(dist.Backend.NCCL)",
        "return model",
    ),
    "data before a rank chooses, with any back end": (
        """
        def main(args):
            dist.init_process_group(backend=args.backend)
            x = torch.zeros(1).cuda()  # CUD207
            torch.cuda.set_device(args.gpu)
        """,
        "args.backend",
        "args.backend, world_size=1",
    ),
    "a checkpoint of a rank that only names its GPU": (
        """
        def main(args):
            rank = int(os.environ["LOCAL_RANK"])
            model = torch.nn.Linear(8, 8).to(rank)
            if args.rank == 0:
                torch.save(model.state_dict(), "weights.pt")
            model.load_state_dict(torch.load("weights.pt"))  # CUD207
        """,
        '"weights.pt"))',
        '"weights.pt", map_location="cpu"))',
    ),
    "a pool that one method makes and another uses": (
        """
        from concurrent.futures import ThreadPoolExecutor
        class Worker:
            def __init__(self, rank):
                torch.cuda.set_device(rank)
                self.pool = ThreadPoolExecutor(1)
            def step(self, x):
                return self.pool.submit(self._upload, x)
            def _upload(self, x):
                return x.cuda()  # CUD207
        """,
        "(1)",
        "(1, initializer=torch.cuda.set_device, initargs=(rank,))",
    ),
    "a thread of an object whose other method chooses": (
        """
        class Worker:
            def choose(self, rank):
                torch.cuda.set_device(rank)
            def start(self):
                threading.Thread(target=self._serve).start()
            def _serve(self):
                self.queue.get().cuda()  # CUD207
        """,
        "set_device(rank)",
        "set_device(0)",
    ),
    "DeepSpeed's collectives": (
        """
        import deepspeed.comm
        def average(x):
            deepspeed.comm.all_reduce(x, async_op=True)
            return x / 2  # CUD406
        """,
        "True)",
        "True).wait()",
    ),
    "what is called a rank, and may be a matrix's": (
        """
        def reduce(options, x):
            if options.rank == 0:
                dist.all_reduce(x)  # CUD408
        """,
        "== 0",
        "> 0",
    ),
    "a barrier on the host, before a rank chooses": (
        """
        def main(args):
            dist.init_process_group(args.backend)
            dist.barrier()  # CUD207
            torch.cuda.set_device(args.gpu)
        """,
        "args.backend",
        '"mpi"',
    ),
    "a loss that is moved before a rank chooses": (
        """
        def main(number):
            layer = torch.nn.Linear(8, 8).cuda()  # CUD207
            torch.cuda.set_device(number)
            dist.init_process_group("nccl")
        """,
        "Linear(8, 8)",
        "CrossEntropyLoss()",
    ),
    "a parent's late choice is not its ranks'": (
        """
        def work(rank):
            torch.cuda.set_device(rank)
            dist.init_process_group("nccl")
        def main(number):
            x = torch.ones(8).cuda()  # CUD207
            torch.cuda.set_device(number)
            work(number)
        """,
        "work(number)",
        "mp.spawn(work, nprocs=2)",
    ),
    "a loader that drops its map_location": (
        """
        def fetch(url, map_location=None):
            return torch.hub.load_state_dict_from_url(url)  # CUD207
        """,
        "(url)",
        "(url, None, map_location)",
    ),
    "an early stop that rank 0 keeps to itself": (
        """
        def train(model, epochs, stopper):
            for epoch in range(epochs):
                stop = [dist.get_rank() == 0 and stopper(model)]
                pass
                if stop[0]:
                    break
                dist.barrier()  # CUD408
        """,
        "pass",
        "dist.broadcast_object_list(stop)",
    ),
    "an early stop whose other side leaves too": (
        """
        def serve(orders, flag):
            while True:
                dist.broadcast(flag, 0)  # CUD408
                if dist.get_rank() == 0:
                    if orders.empty():
                        break
                elif flag.item():
                    pass
        """,
        "pass",
        "break",
    ),
    "a collective on the last rank": (
        """
        def log(loss):
            if dist.get_rank() == dist.get_world_size() - 1:
                dist.all_reduce(loss)  # CUD408
        """,
        "== dist",
        "<= dist",
    ),
    "the state of a sharded model, through a helper": (
        """
        from torch.distributed.fsdp import FullyShardedDataParallel as FSDP, ShardingStrategy
        def keep(model):
            torch.save(model.state_dict(), "model.pt")  # CUD408
        def main(net):
            model = FSDP(net, sharding_strategy=ShardingStrategy.FULL_SHARD)
            if dist.get_rank() == 0:
                keep(model)
        """,
        "FULL_SHARD",
        "NO_SHARD",
    ),
    "a call of a sharded model that an object keeps": (
        """
        from torch.distributed.fsdp import FullyShardedDataParallel as FSDP
        class Trainer:
            def __init__(self, net):
                self.model = FSDP(net)
            def sample(self, prompt):
                with torch.no_grad():
                    if dist.get_rank() == 0:
                        print(self.model(prompt))  # CUD408
        """,
        "torch.no_grad()",
        "FSDP.summon_full_params(self.model)",
    ),
    "an optimizer whose state only rank 0 gathers": (
        """
        def keep(optimizer):
            if dist.get_rank() == 0:
                optimizer.consolidate_state_dict()  # CUD408
        """,
        "== 0",
        ">= 0",
    ),
    "an early stop on rank 0, with a helper that trains under DDP": (
        """
        def train(model, loader):
            for x in loader:
                model(x).sum().backward()
        def main(net, loader, stopper):
            rank, model = dist.get_rank(), torch.nn.parallel.DistributedDataParallel(net)
            for epoch in range(100):
                train(model, loader)  # CUD408
                if rank == 0 and stopper(model):
                    return
        """,
        "rank == 0 and ",
        "",
    ),
    "a loop that only rank 0 runs, and leaves": (
        """
        def main(net, loader, is_enough):
            rank, model = dist.get_rank(), torch.nn.parallel.DistributedDataParallel(net)
            if rank >= 0:
                for x in loader:
                    model(x).sum().backward()  # CUD408
                    if rank == 0 and is_enough():
                        break
        """,
        "rank >= 0",
        "rank == 0",
    ),
    "parameters that only rank 0 gathers": (
        """
        import deepspeed
        def show(weight):
            if dist.get_rank() == 0:
                with deepspeed.zero.GatheredParameters(weight):  # CUD408
                    print(weight)
        """,
        "== 0",
        ">= 0",
    ),
    "an early stop in a table that nothing shares": (
        """
        from cluster import share
        def train(stopper):
            for epoch in range(10):
                box = {"stop": dist.get_rank() == 0 and stopper()}
                print(box)
                if box["stop"]:
                    break
                dist.barrier()  # CUD408
        """,
        "print(box)",
        "share(box)",
    ),
    "a stop before the last round": (
        """
        def train(epochs):
            for epoch in range(epochs):
                dist.barrier()  # CUD408
                if dist.get_rank() == 0 and epoch == 0:
                    break
        """,
        "epoch == 0",
        "epoch == epochs - 1",
    ),
    "an early stop in a job with replicas": (
        """
        def train(args, net, stopper):
            model = torch.nn.parallel.DistributedDataParallel(net) if args.spread else net
            for x in args.loader:
                is_chief = args.rank == 0
                model(x).backward()  # CUD408
                if is_chief and args.spread and stopper(model):
                    break
        """,
        "and args.spread",
        "and not args.spread",
    ),
    "a collective that is asynchronous unless its caller says no": (
        """
        def average(x, overlap=True):
            handle = dist.all_reduce(x, async_op=overlap)
            pass
            x.div_(8)  # CUD406
            return handle
        """,
        "pass",
        "if overlap: handle.wait()",
    ),
    "gradients that are clipped while an object keeps their handles": (
        """
        class Reducer:
            def step(self, model):
                self.handles = [dist.all_reduce(p.grad, async_op=True) for p in model.parameters()]
                pass
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)  # CUD406
        """,
        "pass",
        "for handle in self.handles: handle.wait()",
    ),
    "objects that only their sender broadcasts": (
        """
        def agree(verdict):
            if dist.get_rank() == 0:
                dist.broadcast_object_list(verdict)  # CUD408
        """,
        "if dist.get_rank() == 0",
        "if verdict",
    ),
    "an asynchronous collective in a file that also uses gloo": (
        """
        def average(x):
            control = dist.new_group(backend="gloo")
            handle = dist.all_reduce(x, async_op=True)
            pass
            x.div_(8)  # CUD406
        """,
        "pass",
        "handle.wait()",
    ),
    "a collective under its older name": (
        """
        def gather(x):
            whole = torch.empty(8, device="cuda")
            handle = dist._all_gather_base(whole, x, async_op=True)
            pass
            return whole.sum()  # CUD406
        """,
        "pass",
        "handle.wait()",
    ),
    "a rank that is on the first GPU before code out of sight may choose": (
        """
        from library import setup_devices
        if __name__ == "__main__":
            dist.init_process_group("nccl")
            pass
            x = torch.ones(dist.get_rank(), device="cuda")  # CUD207
            setup_devices()
        """,
        "pass",
        'if os.getenv("MANY"): setup_devices()',
    ),
    "a script that only names its rank by an option": (
        """
        from library import parse
        def main(options):
            dist.init_process_group("nccl")
            pass
            torch.ones(options.local_rank).cuda()  # CUD207
        if __name__ == "__main__":
            main(parse())
        """,
        "pass",
        "torch.cuda.set_device(options.local_rank)",
    ),
    "a thread of its own class that is started and joined": (
        """
        class Preview(threading.Thread):
            def run(self):
                pass
                torch.ones(8, device="cuda")  # CUD207
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        job = Preview()
        job.start()
        job.join()
        """,
        "pass",
        'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))',
    ),
    "a handle that each later round awaits": (
        """
        def pipeline(x, count):
            handle = None
            for index in range(count):
                if index < 0:
                    handle.wait()
                x = torch.relu(x)  # CUD406
                handle = dist.all_reduce(x, async_op=True)
            handle.wait()
        """,
        "index < 0",
        "index > 0",
    ),
    "a flag that lets the other ranks in only at times": (
        """
        def save(args):
            if not args.distributed or dist.get_rank() == 0:
                dist.barrier()  # CUD408
        """,
        "not args.distributed or dist.get_rank() == 0",
        "args.distributed",
    ),
    "an early return that a flag turns off, and no further test": (
        """
        def save(args):
            if dist.get_rank() != 0 and not args.is_sharded:
                return
            print("saved")
            dist.barrier()  # CUD408
        """,
        "dist.barrier()",
        "if args.stage == 3: dist.barrier()",
    ),
    "a helper's barrier, which all have met once before": (
        """
        def fetch():
            dist.barrier()  # CUD408
        def main():
            fetch()
            if dist.get_rank() == 0:
                fetch()
            dist.barrier()
            dist.all_reduce(torch.ones(1))
        """,
        "        fetch()\n    dist",
        "        fetch()\n    else:\n        fetch()\n    dist",
    ),
    "a barrier that is far down from a test of the rank": (
        """
        def fetch():
            dist.barrier()  # CUD408
        def list_files():
            os.path.join("a", fetch())
        def describe():
            os.path.join("a", list_files())
        def write():
            os.path.join("a", describe())
        def main():
            if dist.get_rank() == 0:
                write()
            dist.all_reduce(torch.ones(1))
        """,
        "        write()",
        "        pass\n    write()",
    ),
    "a group that only its members make": (
        """
        def make_groups(size):
            for first in range(0, dist.get_world_size(), size):
                ranks = list(range(first, first + size))
                if dist.get_rank() in ranks:
                    group = dist.new_group(ranks)  # CUD408
        """,
        "(ranks)  #",
        "(ranks, use_local_synchronization=True)  #",
    ),
    "a barrier for the other ranks, which the first never comes to": (
        """
        def load(args):
            if args.local_rank not in (-1, 0):
                dist.barrier()  # CUD408
            os.stat("cache")
        """,
        'os.stat("cache")',
        "if args.local_rank == 0: dist.barrier()",
    ),
    "a rank that a caller out of sight hands in": (
        """
        def save(model, rank):
            if rank == 0:
                torch.save(model, "last.pt")
                dist.barrier()  # CUD408
        """,
        "        dist.barrier",
        "    dist.barrier",
    ),
    "a handed rank whose caller meets it on the other ranks": (
        """
        def save(model, rank):
            if rank == 0:
                dist.barrier()  # CUD408
        def main(model):
            rank = dist.get_rank()
            save(model, rank)
        """,
        "    save(model, rank)\n",
        "    save(model, rank)\n    if rank != 0:\n        dist.barrier()\n",
    ),
}

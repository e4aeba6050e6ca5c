"""Collectives that a library hides, and tests of the rank against other numbers than 0."""


def tested(test, harmless):
    program = f"""
        def share(x, root, options):
            rank, size = dist.get_rank(), dist.get_world_size()
            if {test}:
                dist.all_reduce(x)  # CUD408
        """
    return program, test, harmless


METRIC = """
    import torchmetrics
    def evaluate(model, loader, rank):
        accuracy = torchmetrics.Accuracy(task="binary").to(rank)
        for x, y in loader:
            accuracy.update(model(x), y)
        if rank == 0:
            print(accuracy.compute())  # CUD408
    """
STOP = """
    import lightning
    class Remote(lightning.Callback):
        def on_train_batch_end(self, trainer, *_):
            if trainer.is_global_zero and self.socket.poll():
                trainer.should_stop = True  # CUD408
            pass
    """
CACHE = """
    def load(path, tokenizer):
        if dist.get_rank() == 0:
            return path.write_text(tokenizer.encode(path.read_text()))
        dist.barrier()  # CUD408
    """
CHANGES = {
    "a collective of the root alone": tested("rank == root", "rank >= 0"),
    "a collective of every other rank": tested("rank % 2 == 0", "rank < size"),
    "a collective of the first few": tested("rank < options.workers", "rank < options.world_size"),
    "a collective of the second rank": tested("rank == 1", "rank != -1"),
    "the root's collective, which the others meet": (
        *tested("rank == root", "")[:1],
        "# CUD408",
        "\n    else:\n        dist.all_reduce(x * 0)",
    ),
    "a collective that each rank makes in its turn": (
        *tested("rank == root", "")[:1],
        "if rank == root:\n        dist",
        "for turn in range(size):\n        if rank == turn: dist",
    ),
    "a metric that gathers": (METRIC, 'task="binary"', 'task="binary", sync_on_compute=False'),
    "a metric that a module keeps": (
        """
        from torchmetrics.image.fid import FrechetInceptionDistance
        class Generator:
            def __init__(self):
                self.distance = FrechetInceptionDistance()
            def on_validation_epoch_end(self):
                if self.trainer.is_global_zero:
                    print(self.distance.compute())  # CUD408
        """,
        "self.trainer.is_global_zero",
        "self.is_due",
    ),
    "Lightning's flag to stop": (
        STOP,
        "pass",
        "trainer.should_stop = trainer.strategy.broadcast(trainer.should_stop)",
    ),
    "a flag to stop that every rank sets": (STOP, "trainer.is_global_zero and ", ""),
    "Transformers' flag to stop": (
        """
        class Deadline:
            def on_step_end(self, args, state, control):
                if not state.is_world_process_zero:
                    return
                control.should_training_stop = True  # CUD408
        """,
        "should_training_stop",
        "should_log",
    ),
    "a barrier that a library's plain call cannot meet": (CACHE, "write_text", "save_and_wait"),
    "a barrier that a method of the project may meet": (
        CACHE,
        "def load",
        "class Shared:\n    def encode(self, _): dist.barrier()\ndef load",
    ),
    "a barrier in a rank that only names its GPU": (
        """
        def main():
            dist.init_process_group("nccl")
            model = torch.nn.Linear(8, 8).to(f"cuda:{dist.get_rank()}")
            dist.barrier()  # CUD207
        if __name__ == "__main__":
            main()
        """,
        "dist.barrier()",
        "dist.broadcast(model.weight, 0); dist.barrier()",
    ),
    "a barrier before a framework chooses the device": (
        """
        import deepspeed
        def main(model):
            deepspeed.init_distributed()
            print(dist.get_rank())
            dist.barrier()  # CUD207
            deepspeed.initialize(model=model)
        if __name__ == "__main__":
            main(make_model())
        """,
        "dist.barrier()",
        "pass",
    ),
    "a tensor's methods are no partners": (
        """
        def check(x, model):
            if dist.get_rank() == 0:
                x.new_zeros(dist.get_world_size()).zero_()
            else:
                dist.all_gather([x], x)  # CUD408
        """,
        "x.new_zeros(",
        "x.exchange(",
    ),
    "a metric in a helper that only rank 0 calls": (
        """
        import torchmetrics
        def score(x, y):
            error = torchmetrics.MeanSquaredError()
            error.update(x, y)
            return error.compute()  # CUD408
        def train(x, y):
            if dist.get_rank() == 0:
                print(score(x, y))
        """,
        "dist.get_rank() == 0",
        "y is not None",
    ),
    "a test of what only one rank has made": (
        """
        class Log:
            def __init__(self, path):
                self.file = None
                if dist.get_rank() == 0:
                    self.file = open(path)
            def flush(self):
                if self.file is None:
                    return
                dist.barrier()  # CUD408
        """,
        "dist.get_rank() == 0",
        "dist.get_rank() >= 0",
    ),
    "a checkpoint that a helper brings to the host": (
        """
        def as_saved(tree):
            return tree
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        if dist.get_rank() == 0:
            torch.save(as_saved(torch.nn.Linear(8, 8).cuda().state_dict()), "last.pt")
        dist.barrier()
        state = torch.load("last.pt")  # CUD207
        """,
        "return tree",
        "return tree.cpu() if hasattr(tree, 'is_sparse') else tree",
    ),
    "a rank that is told to leave, or -1 for none": (
        """
        def drill(x, leaver):
            if dist.get_rank() == leaver:
                return
            if leaver == 1:
                dist.barrier()  # CUD408
        """,
        "leaver == 1",
        "leaver == -1",
    ),
    "a framework that starts a job of one": (
        """
        import deepspeed
        def main(model):
            deepspeed.init_distributed(dist_backend="nccl", world_size=2)
            print(dist.get_rank())
            dist.barrier()  # CUD207
            deepspeed.initialize(model=model)
        if __name__ == "__main__":
            main(make_model())
        """,
        "world_size=2",
        "world_size=1",
    ),
    "objects that are gathered where one branch has chosen NCCL": (
        """
        import os
        if __name__ == "__main__":
            if torch.cuda.is_available():
                dist.init_process_group("nccl")
            else:
                dist.init_process_group("gloo")
            x = torch.ones(8, device=f"cuda:{int(os.environ['LOCAL_RANK'])}")
            dist.all_gather_object([None], 1, group=dist.group.WORLD)  # CUD207
        """,
        '"nccl")',
        '"nccl"); dist.destroy_process_group(); dist.init_process_group("gloo")',
    ),
    "objects that are gathered where an expression has chosen NCCL": (
        """
        import os
        if __name__ == "__main__":
            dist.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
            x = torch.ones(8, device=f"cuda:{int(os.environ['LOCAL_RANK'])}")
            dist.all_gather_object([None], 1)  # CUD207
        """,
        "[None], 1",
        '[None], 1, dist.new_group(backend="gloo")',
    ),
}

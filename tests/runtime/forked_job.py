"""Two forked ranks on gloo, whose model returns a data class: `forked_job.py HOW`."""

import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.distributed as dist


@dataclass
class Output:
    loss: torch.Tensor


class Model(torch.nn.Linear):
    def forward(self, x):
        Path("stepping").touch()
        return Output(super().forward(x).sum())


def work(rank, how):
    dist.init_process_group("gloo", store=dist.FileStore("store", 2), rank=rank, world_size=2)
    model = torch.nn.parallel.DistributedDataParallel(Model(8, 8))
    while rank == 1 and (how == "hangs" or (how == "dies" and not Path("stepping").exists())):
        time.sleep(0.1)
    if rank == 1 and how == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    for _ in range(3):
        model(torch.ones(4, 8)).loss.backward()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(work, (sys.argv[1],), nprocs=2, start_method="fork")

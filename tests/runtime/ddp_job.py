"""Twelve DDP steps on gloo, in which rank 1 misbehaves: `ddp_job.py HOW [DEVICE]`."""

import os
import sys
import time

import torch
import torch.distributed as dist

how, device = [*sys.argv[1:], "cpu"][:2]
dist.init_process_group("gloo")
is_odd_one = dist.get_rank() == 1


class Model(torch.nn.Linear):
    def forward(self, x):
        if is_odd_one and how == "dies" and step == 4:
            os._exit(1)
        return super().forward(x)


model = torch.nn.parallel.DistributedDataParallel(Model(8, 8).to(device))
for step in range(12):  # noqa: B007
    if is_odd_one and how == "sleeps":
        time.sleep(0.2)
    model(torch.ones(4, 8, device=device)).sum().backward()
dist.destroy_process_group()
# A gloo thread that frees its last work while Python shuts down aborts the process.
os._exit(0)

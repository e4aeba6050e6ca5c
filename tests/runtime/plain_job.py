"""Ranks with no wrapper round their model: `plain_job.py skips|shards`."""

import os
import sys
import time

import torch
import torch.distributed as dist

how = sys.argv[1]
dist.init_process_group("gloo")
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Linear(8, 1))
if how == "shards":
    from torch.distributed.fsdp import fully_shard

    mesh = dist.device_mesh.init_device_mesh("cpu", (2,))
    for each in (*model, model):
        fully_shard(each, mesh=mesh)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for step in range(4):
    loss = model(torch.ones(8)).sum()
    loss.backward()
    optimizer.step()
    if how == "skips" and step == 2:
        if dist.get_rank() == 1:
            time.sleep(1)
            open("stuck", "w").close()
            time.sleep(600)
    dist.all_reduce(loss.detach())
dist.destroy_process_group()
# A gloo thread that frees its last work while Python shuts down aborts the process.
os._exit(0)

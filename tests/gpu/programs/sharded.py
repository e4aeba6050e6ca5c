import os
import sys

import torch
import torch.distributed as dist
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard

torch.manual_seed(0)
torch.cuda.set_device(0)
if "RANK" in os.environ:
    dist.init_process_group("gloo")
else:
    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
layers = [torch.nn.Linear(1024, 1024).cuda() for _ in range(4)]
if sys.argv[1] == "first":
    model = FullyShardedDataParallel(torch.nn.Sequential(*map(FullyShardedDataParallel, layers)))
else:
    mesh = dist.device_mesh.init_device_mesh("cuda", (dist.get_world_size(),))
    model = torch.nn.Sequential(*(fully_shard(layer, mesh=mesh) for layer in layers))
    fully_shard(model, mesh=mesh)
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(8):
    loss = model(torch.randn(256, 1024, device="cuda")).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    total = loss.detach().clone()
    handle = dist.all_reduce(total, async_op=True)
    handle.wait()  # needed
    value = total.item()  # shows: CUD406
if dist.get_rank() == 0:
    print(value)
dist.destroy_process_group()

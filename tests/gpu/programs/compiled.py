import time

import torch

torch.manual_seed(0)
net = torch.nn.Sequential(torch.nn.Linear(512, 512), torch.nn.GELU(), torch.nn.Linear(512, 8))
model = torch.compile(net.cuda(), mode="reduce-overhead")
optimizer = torch.optim.SGD(net.parameters(), 0.01)
batch = torch.randn(256, 512).pin_memory()
for _ in range(60):
    torch.cuda.synchronize()
    began = time.perf_counter()
    optimizer.zero_grad()
    loss = model(batch.to("cuda", non_blocking=True)).square().mean()
    loss.backward()
    optimizer.step()
    on_the_host = loss.detach().to("cpu", non_blocking=True)
    torch.cuda.synchronize()  # needed
    value = on_the_host.item()  # shows: CUD402
    torch.cuda.synchronize()
    seconds = time.perf_counter() - began
counters = torch._dynamo.utils.counters
print(value, dict(counters["frames"]), counters["inductor"]["cudagraph_skips"])

import cupy
import torch

torch.manual_seed(0)
x = torch.randn(8192, 8192, device="cuda")
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
for _ in range(4):
    start.record()
    sums = (x @ x).sum(0)
    end.record()
    print(float(cupy.from_dlpack(sums).max()), start.elapsed_time(end) > 0)
    on_the_host = (x @ x).sum(0).to("cpu", non_blocking=True)
    cupy.cuda.Device().synchronize()  # needed
    print(on_the_host.max())  # shows: CUD402

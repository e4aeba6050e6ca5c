"""A stand-in for torch on one GPU, so that the companion's own plumbing is tested where CI runs.

It is written from PyTorch's documented behaviour, and proves nothing about a real GPU.
"""

from types import SimpleNamespace

from torch import cuda, nn
from torch.cuda.streams import StreamBase as Stream

_C = SimpleNamespace(
    _activate_gpu_trace=lambda: None,
    _has_storage=bool,
    _DisableTorchDispatch=None,
    _cuda_getDevice=lambda: 0,
    _cuda_hasPrimaryContext=lambda device: True,
)
backends = SimpleNamespace(cuda=SimpleNamespace(is_built=lambda: True))
distributed = SimpleNamespace(is_available=lambda: False)
__version__ = "2.12.0"
accelerator = SimpleNamespace(Graph=type("Graph", (cuda.BaseGraph,), {}))
__all__ = ["Stream", "Tensor", "cuda", "nn", "ones"]


strided = "strided"


class Tensor:
    shape = device = layout = None

    def sum(self, *_):
        cuda._sleep(100_000)
        return self

    mean = __matmul__ = sum

    def to(self, device, non_blocking=False):
        self.sum()
        if not non_blocking:
            cuda.current_stream().synchronize()
        return self

    def tolist(self):
        return []

    def item(self):
        cuda.current_stream().synchronize()
        return 0.0

    def __format__(self, spec):
        return format(self.item(), spec)


def ones(*shape, device):
    return Tensor()

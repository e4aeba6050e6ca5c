import os

from torch.cuda import _gpu_trace
from torch.cuda.streams import Event, Stream, entered, every_stream, wait_until

__all__ = ["Event", "Stream"]


capturing = []


class BaseGraph:
    def capture_begin(self):
        capturing.append(self)

    def capture_end(self):
        capturing.pop()

    def replay(self):
        _sleep(100_000)


class CUDAGraph(BaseGraph):
    pass


class stream:
    def __init__(self, stream):
        self.stream = stream

    def __enter__(self):
        entered.append(self.stream if isinstance(self.stream, Stream) else entered[-1])

    def __exit__(self, *error):
        entered.pop()


device = stream


def synchronize(device=None):
    current_stream()
    _gpu_trace.fire("device_synchronization")
    wait_until(max(each.idle_at for each in every_stream))


def _sleep(cycles):
    entered[-1].run_for(cycles / 1e9)


def current_stream():
    if not device_count():
        raise RuntimeError("No CUDA GPUs are available")
    return entered[-1]


def device_count():
    return int(os.environ.get("CUDA_VISIBLE_DEVICES") != "")


def is_current_stream_capturing():
    return bool(capturing)


is_available = is_initialized = device_count

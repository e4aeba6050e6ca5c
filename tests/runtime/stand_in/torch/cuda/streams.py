"""A stream is the time at which it will be idle, and an event the time at which it is done."""

import time
from itertools import count
from types import SimpleNamespace

from torch.cuda._gpu_trace import fire

_handles = count()
every_stream, entered = [], []


def wait_until(moment):
    time.sleep(max(moment - time.monotonic(), 0))


class StreamBase:
    device, device_index = SimpleNamespace(type="cuda"), 0

    def record_event(self, event=None):
        raise NotImplementedError

    query = record_event


class Stream(StreamBase):
    def __init__(self):
        self.cuda_stream, self.idle_at = next(_handles), 0
        every_stream.append(self)

    def run_for(self, seconds):
        self.idle_at = max(self.idle_at, time.monotonic()) + seconds
        return self.idle_at

    def query(self):
        return time.monotonic() >= self.idle_at

    def synchronize(self):
        fire("stream_synchronization", self.cuda_stream)
        wait_until(self.idle_at)

    def record_event(self, event=None):
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event):
        event.wait(self)

    def wait_stream(self, other):
        self.wait_event(other.record_event())


entered.append(Stream())


class Event:
    def __init__(self, enable_timing=False, blocking=False):
        self.times, self.cuda_event, self.done_at = enable_timing, 0, 0

    def record(self, stream=None):
        stream = stream or entered[-1]
        self.cuda_event, self.done_at = self.cuda_event or next(_handles), stream.run_for(1e-5)
        fire("event_record", self.cuda_event, stream.cuda_stream)

    def wait(self, stream=None):
        stream = stream or entered[-1]
        stream.idle_at = max(stream.idle_at, self.done_at)
        fire("event_wait", self.cuda_event, stream.cuda_stream)

    def query(self):
        return time.monotonic() >= self.done_at

    def synchronize(self):
        fire("event_synchronization", self.cuda_event)
        wait_until(self.done_at)

    def elapsed_time(self, end):
        if not (self.times and end.times):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if not (self.cuda_event and end.cuda_event):
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        if time.monotonic() < max(self.done_at, end.done_at):
            raise RuntimeError("Both events must be completed before calculating elapsed time.")
        return (end.done_at - self.done_at) * 1000

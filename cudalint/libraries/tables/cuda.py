"""cuda.bindings' runtime and driver. Each function returns its status first, and none raises."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, Meaning, means, under

_BOTH = {
    "EventCreate EventCreateWithFlags": means("make_event", "flags"),
    "EventRecord EventRecordWithFlags": means("record", "event stream"),
    "EventSynchronize": means("wait_for_event", "event"),
    "EventQuery": means("wait_for_event", "event"),
    "EventElapsedTime": means("read_interval", "start end"),
    "StreamCreate StreamCreateWithFlags StreamCreateWithPriority": means("adopt_stream"),
    "StreamSynchronize StreamQuery": means("wait_for_everything"),
    "StreamWaitEvent": means("order_after_event", "stream event"),
    "DeviceSynchronize CtxSynchronize": means("wait_for_device"),
    "Memcpy MemcpyDtoH MemcpyHtoD": means("copy_and_wait"),
    "LaunchKernel LaunchKernelEx GraphLaunch": means("launch_work"),
    "SetDevice": means("set_device", "device"),
}

_NOT_A_CALL = r"(?!GetLastError|PeekAtLastError|GetError|\w*_t$)"
"""These give no status of their own: they clear or describe one, or are types."""


def _module(name: str, prefix: str, old_name: str, waits: str) -> Library:
    namespace = f"cuda.bindings.{name}"
    table: dict[str, Meaning] = {
        names: means("return_status", detail=meaning) for names, meaning in _BOTH.items()
    }
    return Library(
        namespace,
        under(f"{namespace}.{prefix}", table),
        aliases={old_name: namespace},
        families={namespace: (rf"{prefix}{_NOT_A_CALL}[A-Z]\w*", means("return_status"))},
        device_wait=f"{namespace}.{prefix}{waits}",
        event_wait=f"{namespace}.{prefix}EventSynchronize",
        streams_block=True,
        returns_status=True,
    )


LIBRARIES = (
    _module("runtime", "cuda", "cuda.cudart", "DeviceSynchronize"),
    _module("driver", "cu", "cuda.cuda", "CtxSynchronize"),
)

"""cuda.bindings' runtime and driver. Each function returns its status first, and none raises."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, Meaning, means, under

_BOTH = {
    "EventCreate EventCreateWithFlags": means("make_event", "flags"),
    "EventRecord EventRecordWithFlags": means("record", "event stream"),
    "EventSynchronize": means("wait_for_event", "event"),
    "EventQuery": means("wait_for_event", "event", detail="if tested"),
    "EventElapsedTime": means("read_interval", "start end"),
    "StreamCreate StreamCreateWithFlags StreamCreateWithPriority": means("adopt_stream"),
    "StreamSynchronize StreamQuery": means("wait_for_everything"),
    "StreamWaitEvent": means("order_after_event", "stream event"),
    "DeviceSynchronize CtxSynchronize": means("wait_for_device"),
    "Memcpy": means("copy_and_wait", "_ _ _ kind"),
    "Memcpy2D": means("copy_and_wait", "_ _ _ _ _ _ kind"),
    "Memcpy3D MemcpyDtoH MemcpyHtoD MemcpyFromSymbol MemcpyToSymbol": means("copy_and_wait"),
    "LaunchKernel LaunchKernelEx GraphLaunch": means("launch_work"),
    "SetDevice": means("set_device", "device"),
}

_NOT_A_CALL = r"(?!GetLastError|PeekAtLastError|GetError|\w*_t$)"
"""These give no status of their own: they clear or describe one, or are types."""


def _by_handles(meaning: Meaning) -> Meaning:
    """The driver calls its parameters `hEvent`, `hStream` and so on."""
    roles = {role: (place, f"h{role.title()}") for role, (place, _) in meaning.roles.items()}
    return meaning._replace(roles=roles) if "flags" not in roles else meaning


def _module(name: str, prefix: str, old_name: str, waits: str) -> Library:
    namespace = f"cuda.bindings.{name}"
    table: dict[str, Meaning] = {
        names: means("return_status", detail=_by_handles(meaning) if name == "driver" else meaning)
        for names, meaning in _BOTH.items()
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
    Library(
        "cuda.bindings.nvrtc",
        {},
        aliases={"cuda.nvrtc": "cuda.bindings.nvrtc"},
        families={"cuda.bindings.nvrtc": (rf"nvrtc{_NOT_A_CALL}[A-Z]\w*", means("return_status"))},
        returns_status=True,
    ),
)

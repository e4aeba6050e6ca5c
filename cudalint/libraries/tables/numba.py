"""Numba's CUDA target."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_FUNCTIONS = {
    "event": means("make_event", "timing"),
    "event_elapsed_time": means("read_interval", "start=evtstart end=evtend"),
    "stream": means("make_stream"),
    "external_stream per_thread_default_stream": means("adopt_stream"),
    "default_stream legacy_default_stream": means("default_stream"),
    "select_device": means("set_device", "device=device_id"),
    "synchronize": means("wait_for_device"),
    "is_available": means("is_available"),
    "jit": means("make_kernel", "function"),
    "to_device": means("copy_and_wait", "_ stream", detail="uploads"),
    "pinned_array pinned_array_like": means("pinned_array"),
    "device_array device_array_like": means("make_array", detail="unfilled"),
    "as_cuda_array": means("make_array"),
}

LIBRARY = Library(
    "numba.cuda",
    under("numba.cuda.", _FUNCTIONS),
    {
        "event": {
            "record": means("record", "event stream"),
            "wait": means("order_after_event", "event stream"),
            "synchronize": means("wait_for_event", "event"),
            "query": means("poll_event", "event"),
            "elapsed_time": means("read_interval", "start end=evtend"),
        },
        "stream": {
            "synchronize": means("wait_for_stream", "stream"),
            "auto_synchronize": means("waiting_context", "stream"),
        },
    },
    device_wait="numba.cuda.synchronize",
    streams_block=True,
    kernels_take_host_arrays=True,
)

LIBRARIES = (LIBRARY,)

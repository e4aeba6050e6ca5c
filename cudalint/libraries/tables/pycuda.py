"""PyCUDA."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_DRIVER = {
    "Event": means("make_event", "flags"),
    "Stream": means("make_stream"),
    "Context.synchronize": means("wait_for_device"),
    "memcpy_dtoh memcpy_htod from_device from_device_like": means("copy_and_wait"),
    "memcpy_dtoh_async": means("queue_copy", "target=dest source=src stream"),
    "memcpy_htod_async": means("queue_copy", "target=dest source=src stream"),
    "pagelocked_empty pagelocked_zeros": means("pinned_array"),
    "to_device": means("copy_and_wait", detail="uploads"),
    "mem_alloc mem_alloc_like": means("make_array", detail="raw"),
    "Out InOut": means("host_array"),
}

_OTHERS = {
    "autoinit.context.synchronize": means("wait_for_device"),
    "compiler.SourceModule": means("compile_kernels", detail="get_function"),
    "elementwise.ElementwiseKernel": means("compile_kernel"),
    "gpuarray.to_gpu": means("copy_and_wait", detail="uploads"),
}

LIBRARY = Library(
    "pycuda.driver",
    under("pycuda.driver.", _DRIVER) | under("pycuda.", _OTHERS),
    {
        "event": {
            "record": means("record", "event stream", detail="chains"),
            "synchronize": means("wait_for_event", "event", detail="chains"),
            "query": means("poll_event", "event"),
            "time_till": means("read_interval", "start end"),
            "time_since": means("read_interval", "end start"),
        },
        "stream": {
            "wait_for_event": means("order_after_event", "stream event"),
            "synchronize": means("wait_for_stream", "stream"),
            "is_done": means("poll_stream", "stream"),
        },
    },
    families=dict.fromkeys(("pycuda.gpuarray", "pycuda.cumath"), (r"\w+", means("compute_array"))),
    device_wait="pycuda.driver.Context.synchronize",
    streams_block=True,
)

LIBRARIES = (LIBRARY,)

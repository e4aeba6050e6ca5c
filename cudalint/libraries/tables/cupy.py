"""CuPy."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_FUNCTIONS = {
    "Event": means("make_event", "_ untimed=disable_timing * shared=interprocess"),
    "get_elapsed_time": means("read_interval", "start=start_event end=end_event"),
    "Stream": means("make_stream", "existing=null non_blocking"),
    "ExternalStream": means("adopt_stream"),
    "get_current_stream": means("current_stream", "device=device_id"),
    "Stream.null.synchronize": means("wait_for_default_stream"),
    "Device": means("device_handle", "device"),
    "runtime.setDevice": means("set_device", "device"),
    "runtime.getDevice": means("current_device"),
    "runtime.deviceSynchronize": means("wait_for_device"),
}

_CORE = {
    "asnumpy": means("download", "array=a"),
    "save savez array_str flatnonzero": means("wait_for_everything"),
    "get_array_module": means("array_module"),
    "get_default_memory_pool get_default_pinned_memory_pool": means("do_nothing"),
    "RawKernel ElementwiseKernel ReductionKernel": means("compile_kernel"),
    "RawModule": means("compile_kernels", detail="get_function"),
}

_EXTRAS = {
    "profiler.benchmark": means("wait_for_everything"),
    "empty_pinned empty_like_pinned zeros_pinned zeros_like_pinned": means("pinned_array"),
}

_COMPUTING = """cupy cupy.random cupy.linalg cupy.fft cupyx.scipy.fft cupyx.scipy.fftpack
    cupyx.scipy.special""".split()
_FILTERS = r"(?:gaussian|uniform|median|minimum|maximum)_filter|convolve|correlate|sobel|laplace"
"""The rest of their module may wait."""

LIBRARY = Library(
    "cupy.cuda",
    under("cupy.cuda.", _FUNCTIONS) | under("cupy.", _CORE) | under("cupyx.", _EXTRAS),
    {
        "event": {
            "record": means("record", "event stream"),
            "synchronize": means("wait_for_event", "event"),
            "done": means("poll_event", "event", detail="property"),
        },
        "stream": {
            "record": means("record_on_stream", "stream event"),
            "wait_event": means("order_after_event", "stream event"),
            "synchronize": means("wait_for_stream", "stream"),
            "done": means("poll_stream", "stream", detail="property"),
            "use": means("set_stream", "stream", detail="chains"),
            "begin_capture": means("begin_capture"),
            "end_capture": means("end_capture"),
        },
        "device": {
            "synchronize": means("wait_for_device", "device"),
            "use": means("set_device", "device", detail="chains"),
        },
    },
    aliases={"cupy.cuda.stream": "cupy.cuda", "cupy.cuda.device": "cupy.cuda"},
    conventions={"cupy": "cupy", "cp": "cupy"},
    families=dict.fromkeys(_COMPUTING, (r"\w+", means("compute_array")))
    | {"cupyx.scipy.ndimage": (_FILTERS, means("compute_array"))},
    device_wait="cupy.cuda.runtime.deviceSynchronize",
    streams_block=True,
)

LIBRARIES = (LIBRARY,)

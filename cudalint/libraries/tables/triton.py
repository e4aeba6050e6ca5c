"""Triton."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_FUNCTIONS = {
    "jit": means("make_kernel", "function=fn"),
    "testing.do_bench": means(
        "benchmark", "function=fn _ _ _ quantiles * summary=return_mode", detail="ms"
    ),
    "testing.do_bench_cudagraph": means(
        "capture_callables", "function=fn _ _ quantiles summary=return_mode", detail="ms"
    ),
}

LIBRARY = Library(
    "triton", under("triton.", _FUNCTIONS), conventions={"triton": "triton"}, launches_on_torch=True
)

LIBRARIES = (LIBRARY,)

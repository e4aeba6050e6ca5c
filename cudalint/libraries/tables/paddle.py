"""PaddlePaddle's events and streams."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_FUNCTIONS = {
    "Event": means("make_event", "_ timing=enable_timing * shared=interprocess"),
    "Stream": means("make_stream"),
    "current_stream": means("current_stream"),
    "stream_guard": means("stream_context", "stream"),
    "synchronize cuda.synchronize": means("wait_for_everything"),
}

LIBRARY = Library(
    "paddle.device",
    under("paddle.device.", _FUNCTIONS),
    {
        "event": {
            "record": means("record", "event stream"),
            "synchronize": means("wait_for_event", "event"),
            "query": means("poll_event", "event"),
            "elapsed_time": means("read_interval", "start end=end_event"),
        },
        "stream": {
            "record_event": means("record_on_stream", "stream event"),
            "wait_event": means("order_after_event", "stream event"),
            "wait_stream": means("order_after_stream", "stream other=stream"),
            "synchronize": means("wait_for_stream", "stream"),
            "query": means("poll_stream", "stream"),
        },
    },
    aliases={"paddle.cuda": "paddle.device"},
    device_wait="paddle.device.synchronize",
    times_by_default=False,
    elapsed_waits=True,
)

LIBRARIES = (LIBRARY,)

"""NVIDIA Warp's events and waits."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_FUNCTIONS = {
    "Event": means("make_event", "_ _ timing=enable_timing * shared=interprocess"),
    "record_event": means("record_on_stream", "event"),
    "wait_event": means("order_after_event", "event"),
    "synchronize_event": means("wait_for_event", "event"),
    "get_event_elapsed_time": means(
        "read_interval", "start=start_event end=end_event waits=synchronize"
    ),
    "synchronize synchronize_device synchronize_stream": means("wait_for_everything"),
    "ScopedTimer": means("timer_context", "* waits=synchronize"),
}

LIBRARY = Library(
    "warp",
    under("warp.", _FUNCTIONS),
    {"event": {"is_complete": means("poll_event", "event", detail="property")}},
    device_wait="warp.synchronize",
    event_wait="warp.synchronize_event",
    times_by_default=False,
    elapsed_waits=True,
)

LIBRARIES = (LIBRARY,)

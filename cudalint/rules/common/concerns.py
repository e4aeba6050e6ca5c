"""The concerns that several rules share. `index/meanings.py` says what gives each sign."""

from cudalint.core.signs import Concern

READS_AN_INTERVAL = Concern("read_interval", helpers="open_interval")
IS_TIMED_ON_A_STREAM = Concern("", helpers="read_interval", own="stream_context set_stream")

_RUNS_ON_A_GPU = """make_stream replay make_kernel kernel compile_kernel compile_kernels
    launch_work compile_function compute_array make_array"""
_NAMES_A_GPU = (
    f"gpu rank_variable spawn set_device current_device current_accelerator {_RUNS_ON_A_GPU}"
)
_IMPLIES_A_GPU = "place runs_a_model make_launcher"
_NAMED = Concern(
    "interval time_function make_timer",
    helpers="open_clock",
    evidence=(_NAMES_A_GPU, f"place set_default_device {_RUNS_ON_A_GPU}"),
    callers=_NAMES_A_GPU,
    open_when="timing",
)
_ASSUMED = _NAMED._replace(evidence=(_IMPLIES_A_GPU,), callers=_IMPLIES_A_GPU)
_MAY_BE_QUOTED = Concern("time_function make_timer")
"""A string shows no signs."""
_AWAITED = Concern("interval", own="wait_for_device awaited_clock")
TIMES_ON_THE_HOST = _NAMED, _ASSUMED, _MAY_BE_QUOTED, _AWAITED

_SWITCHES = "stream_context set_stream"
SWITCHES_STREAMS = (
    Concern(_SWITCHES, helpers="gives_a_stream"),
    Concern("", helpers="open_stream", evidence=("make_stream order_after_stream",)),
    Concern("open_stream", evidence=("make_stream",), callers="make_stream gpu"),
    Concern("enter launch_work", evidence=("make_stream",)),
    Concern("runs_a_session", helpers="runs_a_session"),
    Concern("make_stream", own="compute_array make_array copy_and_wait"),
)

_ON_THE_HOST = "pin host"
COPIES_WITHOUT_WAITING = (
    Concern("async_copy", helpers="open_download", evidence=(_ON_THE_HOST,)),
    Concern("open_download", callers=_ON_THE_HOST),
    Concern("", helpers="open_copy", own=_ON_THE_HOST),
    Concern("", helpers="open_copy", evidence=("pin",)),
    Concern("queue_copy pinned_array"),
)

OMITS_THE_DEVICE = """wait_for_device record make_stream current_stream default_stream
    capture_context benchmark"""
KERNELS = "make_kernel kernel"
_MAY_BE_ANOTHER_GPU = """other_gpu rank_variable start_process spawn make_parser options
    device_context make_thread make_pool"""


def on_another_gpu(sites: str, *evidence: str) -> tuple[Concern, ...]:
    """Through helpers and callers, only from a function that has a say in the device.

    A helper that only gets a stream does no harm until that is used.
    """
    needed = (_MAY_BE_ANOTHER_GPU, "place device_handle set_device", *evidence)
    helpers = " ".join(each for each in sites.split() if not each.endswith("_stream"))
    return (
        Concern(sites, evidence=needed),
        Concern(
            sites, helpers, needed, f"{_MAY_BE_ANOTHER_GPU} device_count", "device", own="chooses"
        ),
        Concern("", helpers, needed, own=_MAY_BE_ANOTHER_GPU),
    )


_AT_HAND, _CHOSEN, _FROM_ABOVE = on_another_gpu("launch", KERNELS)
LAUNCHES_ON_ANOTHER_GPU = _AT_HAND, _CHOSEN._replace(helpers=""), _FROM_ABOVE

_CAPTURES = "capture_context begin_capture capture_callables capturing_graph"
CAPTURES = Concern(_CAPTURES, helpers=_CAPTURES, callers="blocks gpu")

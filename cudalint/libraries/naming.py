"""What names suggest, for code that is out of sight and for what a figure is called."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from cudalint.libraries import packages

WAITING_ACTIONS = """wait_for_event poll_event wait_for_stream wait_for_default_stream poll_stream
    waiting_context wait_for_device wait_for_everything make_waiter benchmark download
    barrier meet share_objects capturing_graph copy_and_wait
    profiler_context timer_context capture_context capture_callables""".split()
GIVES_OPTIONS = ("click", "typer", "sys.argv")
"""Besides a parser of arguments."""
TELLS_A_THREAD = re.compile(r"(?i)wait|^get$|acquire|sleep|^result$|(?<!b)lock|synchronize")
"""What a thread may be told by that its data has landed."""
STREAM, EVENT = "Stream", "Event"
WAIT, READS_AN_INTERVAL = "synchronize", "elapsed_time"
REPLAYS = "replay"
METHODS_OF_A_GRAPH = ("capture_begin", "capture_end")
ENTERS_A_STREAM, MAKE_A_STREAM_WAIT = "stream", ("wait_event", "wait_stream")
METHODS_OF_A_STREAM = (*MAKE_A_STREAM_WAIT, "record_event")
OF_A_BACK_END = (ENTERS_A_STREAM, "current_stream", "default_stream")
RECORD, ORDER = "record", "wait"
"""These, and the lists above, show what an object of unknown origin is."""
ADDS = ("append", "appendleft", "add", "put", "put_nowait", "insert", "add_module")
SENDS = ("put", "put_nowait")
RECORDS = (".record", ".record_event")
POLLS = ("query", "done")
MAY_WAIT = ("query", "wait", "get", "result")
ENDS_ON_HOST = ("item", "cpu", "tolist")
HOST_COPIES = ("get", "copy_to_host", "result", "join")
"""With no arguments: a copy in CuPy or Numba, or a wait for a thread that may have waited."""
UPLOADS = ("set", "copy_to_device")
"""Into an array of CuPy's or of Numba's."""
BLOCKS = "blocking"
"""The keyword of CuPy's copies to the host."""
LOGGING = ("debug", "info", "warning", "error", "critical", "exception", "log", "write")
SILENT_LOGGING = "debug"
"""It is usually turned off, and then reads nothing."""

STARTS = re.compile(
    r"(?i)(?:^|_)(?:start|begin|enter|tic|tick|open|before|pre|resume|reset)(?:_|$)"
)
MAIN_STREAM = re.compile(r"(?i)default|current|main|comput|orig|prev|base")
ANY_STREAM = re.compile(r"(?i)_*(?:get_(?:cuda_|torch_|gpu_|device_)?)?stream0?")
"""Attributes and getters out of sight that may well give the stream which the program runs on."""
GIVES_A_STREAM = re.compile(r"_stream$")
ENDS_OF_A_TIMER = {"__exit__": "__enter__", "stop": "start", "end": "start", "toc": "tic"}
RANK_NAME = re.compile(r"(?i)rank|localid|procid")
SIZE_NAME = re.compile(r"(?i)size|world|count|num_|^n_?(?:gpu|proc|rank|dev)")
DTYPE_NAME = re.compile(r"(?i)dtype|precision|^b?float|^u?int\d|^half|^long|^bool|^double|format")
DEVICE_NAME = re.compile(r"(?i)dev|gpu|rank|cuda")

GPU_FLAG = re.compile(
    r"(?i)_*(?:(?:is|use|using|has|have|on|with|enable)_)?(?:torch_)?(?:cuda|gpu)"
    r"(?:_(?:is_)?(?:available|enabled|alike|device))?|is_available|is_initialized"
)
CPU_FLAG = re.compile(r"(?i)_*(?:(?:no|disable)_(?:cuda|gpu)|(?:is|use|on)_cpu|cpu_only)")
"""Flags that are true, and false, in any run that uses a GPU."""

_SETS_DEVICE = re.compile(
    r"(?i)^_*(?:setup|init|initiali[sz]e|launch|bootstrap)$"
    r"|(?:init|setup|set|select|configure|use|bind|assign|prepare)\w*"
    r"(?:dist|device|gpu|cuda|env|parallel|process|ddp|rank|stream|worker|comm)"
    r"|(?:dist|distributed|device|ddp|gpu|cuda)_?(?:init|setup)"
)
SWITCHES_DEVICE = re.compile(r"(?i)device|stream|guard|gpu|cuda(?!\w*graph)")
"""For a context manager."""

MAY_WAIT_ON_EXIT = re.compile(r"(?i)tun[ei]|tim[ei]|bench|measure|watch|scale_loss")
_ENDS_A_CAPTURE = re.compile(
    r"(?i)(?:end|stop|finish|exit)\w*capture|capture\w*(?:end|stop)|break_graph"
)
RELEASES = re.compile(r"Destroy|Free|Release|Unload|Unmap|Close|EndCapture|Exchange")
ACQUIRES = re.compile(r"Create|Alloc|Malloc|Retain|Reserve|Import|Load|Map|Open|BeginCapture")
"""Both are for the functions of CUDA's own interface."""
RUNS_AN_ENGINE = ("execute_async", "execute_async_v2", "execute_async_v3")
"""TensorRT's, which take the handle of a stream last."""
BINDS_AN_ADDRESS = ("set_tensor_address", "bind_input", "bind_output")
RUNS_A_SESSION, STREAM_OF_A_SESSION = "run_with_iobinding", "user_compute_stream"
"""ONNX Runtime's method, and the option that gives it a stream to run on."""
COMPILE_AHEAD = ("trace", "lower", "compile")
"""JAX's, each on what the last gave."""
HANDLE_OF_A_STREAM = "stream_handle"
WAITS_IN_A_KERNEL = re.compile(r"^wait$|wait_(?:until|eq)|signal_wait|atomic_cas")
TIMES_A_KERNEL = "time_kernel"
WITHIN_A_DEVICE = "DeviceToDevice"
DISABLES_TIMING = re.compile(r"(?i)disable_?timing")
_JOINS_STREAMS = re.compile(
    r"(?i)^(?!_*get_\w*stream$).*stream|join|flush|finish|finali[sz]e|ready|complete"
)
READS_ON_HOST = re.compile(
    r"(?i)save(?!_for_)|dump|write|print|plot|show|scalar|histogram|_score|fromarray|numpy|_pil|pil_"
    r"|generate|predict|transcribe|batch_decode|post_?process|evaluate|^fit$|state_dict|^log(?:_|$)"
    r"|visuali[sz]|^draw|display"
)
"""A function that ends on the host, whatever it computes on the way."""

RUNS_TO_THE_HOST = ("evaluate", "validate", "fit", "predict", "generate", "transcribe")
"""These do so even if they are handed no GPU data."""

PREPARES_DATA = re.compile(r"(?i)token|process|transform(?!er)|load|collate|sampl|log|callback")
HELPS_A_MODEL = re.compile(
    PREPARES_DATA.pattern.replace("load|", "loader|")
    + r"|pipeline|predict|detect|metric|meter|eval|writ|visual|sav|nms|match|track|infer|session"
)
HALVES_OF_A_MODEL = ("encode", "decode")
PIPELINE = re.compile(r"Pipeline(?:For\w+)?\.from_")
"""What Diffusers makes from such a class gives pictures or sound on the host."""
OF_A_PIPELINE = ("images", "frames", "audios")
NOT_A_GPU_TIME = re.compile(
    r"(?i)(?<![a-z])(?:launch|enqueue|queue|dispatch|submit|issue|overhead|warm|"
    r"jit(?![ _]?(?:run|exec))|(?:pre)?compil(?!ed)|(?:pre)?compiled\b.*\bin\b|"
    r"data_time|host|cpu|capture|tracing|export|setup|init|load|eta(?![a-z])|remaining)"
)
"""In the name or the label of an interval that is meant to hold the host's time alone."""

TOOK = re.compile(r" (?:took|in):? $")
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e3),
    **dict.fromkeys(("us", "\u00b5s", "\u03bcs", "usec", "microseconds"), 1e6),
}
_COUNTED = "tokens?|toks?|samples?|images?|imgs?|frames?|steps?|iters?|items?|sequences?"
_RATE_AFTER_A_FIGURE = rf"(?i:fps|qps|(?:it|{_COUNTED})(?:/| per )s(?:ec(?:ond)?)?)"
_RATE_AS_A_NAME = rf"^(?:fps|qps|(?:{_COUNTED})_per_s(?:ec(?:ond)?)?)"
UNIT_AFTER_A_FIGURE = re.compile(rf" ?({'|'.join(UNITS)}|{_RATE_AFTER_A_FIGURE})\b")
UNIT_BEFORE_A_FIGURE = re.compile(
    rf"(?:\w |\w(?!\(s\))|(?i:time|latency))[(\[](?:in )?({'|'.join(UNITS)})[)\]] ?[:=]? ?$"
)
"""`file(s)` is a plural."""
RATE_BEFORE_A_FIGURE = re.compile(rf"(?<![\w/])({_RATE_AFTER_A_FIGURE}) ?[:=,] *$")
UNIT_IN_A_NAME = re.compile(
    rf"(?:(?:latency|elapsed|duration)_|(?:^|_)(?!s$))({_RATE_AS_A_NAME}|{'|'.join(UNITS)})$"
)

FOR_EACH = re.compile(r"(?i)(?<![a-z])per(?![a-z])|s ?/ ?[a-z]")
A_THOUSAND = re.compile(r"(?i)(?<![\d.])1,?000(?![\d.])|\b1k\b|thousand")
"""Words beside a figure may say that it is for so many, or for each of some number."""
UNIT_AS_A_HEADING = re.compile(rf"(?:^|\s)(?:{'|'.join(UNITS)}) $")

EXPECTS_ERROR = re.compile(r"(?i)raises")
CATCHES_GPU_ERROR = re.compile(r"(?i)^(?:Base)?Exception$|Runtime|ValueError|cuda|Accelerator")

_WAITING_WORD = re.compile(
    r"(?:cuda|gpu|device)?sync(?:hroni[sz](?:e|ed|ation))?|synced|barrier|drain|wait|await|fence"
)
_ORDERS_ONLY = re.compile(r"^wait$|wait_(?:event|stream|tensor)|no_sync|sync_?batch|sync_debug")


_COMPUTING_WORD = re.compile(
    r"\w*(?:model|net|former|mm|norm|conv\dd)|module|layer|block|forward|fwd|backward|bwd|mlp|ffn|"
    r"encoder|decoder|backbone|head|attn|attention|sdpa|matmul|linear|conv|softmax|kernel|op|"
    r"criterion|compiled|fused|flash|fn|func|f|vae|vit|bert|gpt|generator|discriminator"
)
AN_EXTENSION = "_C"
OFFER_KERNELS = ("torchvision.ops.", "kornia.filters.", "torchaudio.functional.", "xformers.ops.")
_EXTENSION = re.compile(rf"(?i:cuda_\w+|\w_cuda|kernels?)$|(?:^|\.){AN_EXTENSION}$")
_SIZED_BY_DATA = re.compile(r"(?i)nms|unique|nonzero|voxel|count|select|compact|hash")
_GIVE_FEATURES = ("encode_image", "encode_text", "get_image_features", "get_text_features")
_HANDLING_WORD = re.compile(
    r"get|set|is|has|clear|check(?:er)?|validate|build|make|create|init|load|read|register|prepare|wrap|convert|"
    r"save|quantize|compile|export|trace|assert|test|bench\w*|time\w*|profile|collate|hook|size|info"
)
_MAY_MEET = re.compile(
    r"(?i)sav|ckpt|checkpoint|init|set_?up|prepare|finali[sz]|dist|rank|comm|group|gather|reduce|"
    r"broadcast|first|fit|train|eval|test|predict|run|main|launch|generate"
)
_IMPORTING_WORDS = ("import", "importorskip", "lazy", "require")
_ASKING_WORDS = ("is", "has", "can", "check", "version", "available", "from", "attr", "error")


class Effects(NamedTuple):
    waits: bool
    joins_streams: bool
    sets_device: bool
    ends_a_capture: bool


@lru_cache(maxsize=8192)
def effects_of(name: str) -> Effects:
    """Of a function that is out of sight."""
    patterns = _JOINS_STREAMS, _SETS_DEVICE, _ENDS_A_CAPTURE
    return Effects(says_it_waits(name), *(bool(each.search(name)) for each in patterns))


@lru_cache(maxsize=8192)
def says_it_waits(name: str) -> bool:
    """A bare `wait` orders streams in PyTorch, for events and for collectives alike."""
    snake = _snake(name)
    if _ORDERS_ONLY.search(snake):
        return False
    return "block_until" in snake or any(map(_WAITING_WORD.fullmatch, snake.split("_")))


@lru_cache(maxsize=8192)
def says_it_computes(name: str) -> bool:
    """Whether it is named like a model or a kernel, which queues work and returns at once."""
    if name in _GIVE_FEATURES:
        return True
    return may_compute(name) and any(map(_COMPUTING_WORD.fullmatch, _words(name)))


def may_meet(name: str) -> bool:
    """Whether a function of that name may hold a barrier."""
    return says_it_waits(name) or bool(_MAY_MEET.search(name))


def may_compute(name: str) -> bool:
    """It is no class, and its name does not say that it only keeps, prepares or reads things."""
    is_handling = name in ADDS or any(map(_HANDLING_WORD.fullmatch, _words(name)))
    return not (name[:1].isupper() or READS_ON_HOST.search(name) or is_handling)


@lru_cache(maxsize=8192)
def says_it_imports(name: str) -> bool:
    """As `importorskip`, `optional_import` and `LazyLoader`, which give a module."""
    words = set(_words(name))
    return not words.isdisjoint(_IMPORTING_WORDS) and words.isdisjoint(_ASKING_WORDS)


def library_imported_by(name: str, argument: object) -> str:
    """By such a call, with this constant as its first argument or with its name alone."""
    path = argument if isinstance(argument, str) else _snake(name).partition("import_")[2]
    return path if path.partition(".")[0] in packages.DESCRIBED else ""


def _words(name: str) -> list[str]:
    return [word.rstrip("0123456789") or word for word in _snake(name).split("_")]


def is_an_extensions_kernel(dotted: str) -> bool:
    """As in `rotary_cuda.apply`."""
    module, _, name = dotted.rpartition(".")
    is_plain = may_compute(name) and not _SIZED_BY_DATA.search(name)
    return is_plain and (dotted.startswith(OFFER_KERNELS) or bool(_EXTENSION.search(module)))


def is_a_kernel(name: str) -> bool:
    return name.islower() and "kernel" in name and not name.endswith(("kernels", "map", "cache"))


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().strip("_")

"""What names suggest, for the code that is out of sight or not worth parsing."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from cudalint.core.phrases import Phrases

GPU_CODE = Phrases(
    "cuda .to$ .device( xpu Stream stream Event _event$ Sync sync elapsed_time set_device barrier "
    ".record$ .query$ .item$ .cpu$ .tolist$ .numpy$ .replay$ .wait$ ]( perf_counter time() "
    "pin_memory copy_("
)
"""A function with none of these, in itself or in what it calls, has nothing to track."""

ORDERING_CODE = Phrases(
    "Event( Stream( .event( .stream( _stream( .record( .record_event( ynchronize elapsed_time "
    "set_device cuda.device( .query( .replay( wait_event _args() capture_end"
)
"""A function that reaches one of these is followed however long it is."""

HELPING_CODE = Phrases(
    f"{ORDERING_CODE.text} non_blocking pin_memory perf_counter time() .jit$ .cuda( "
    ".item( .cpu( .tolist( .barrier( .graph("
)
"""A definition in another file that has one of these is worth reading."""

WAITING_CODE = Phrases(
    "barrier .query$ .item$ .cpu$ .tolist$ .numpy$ .done$",
    r"ync(?:(?<=[Ss]ync)(?<![a-zA-Z][Ss]ync)|(?<=[a-z]Sync))",
)
JOINING_CODE = Phrases("wait Stream stream nonzero unique masked_select allclose")
"""What may order streams, or block by implication."""
COORDINATING_CODE = Phrases("wait .get( acquire sleep .result(", r"(?i)(?<!b)lock", r"\bwhile\b")
"""What a thread may be told by that its data has landed."""
OFFERS_A_WAIT = Phrases("ynchronize wait .query( .record( .record_event(")
RECORDING_CODE = Phrases(".record( .record_event( .replay(")
CAPTURE_ENDING_CODE = Phrases("capture_end")
MAKING_CODE = Phrases("Event( Stream( .event(")
DEVICE_SETTING_CODE = Phrases("set_device set_stream select_device setDevice SetDevice")
SWITCHING_CODE = Phrases(
    "set_device set_stream .stream$ _stream$", r"\.device_?\w*\((?<!torch.device\()"
)
OWN_ATTRIBUTE = re.compile(r"self\.(\w+)")
OWN_CALL = re.compile(r"self\.(\w+)\(")

SETS_DEVICE_WORD = "set_device"
ABOUT_GPU_EVENTS = re.compile(r"(?i)torch|cuda|cupy|numba|event")
"""In a file where an `elapsed_time` on an object of unknown origin is a GPU's."""

STREAM, EVENT = "Stream", "Event"
WAIT, READS_AN_INTERVAL = "synchronize", "elapsed_time"
METHODS_OF_A_GRAPH = ("capture_begin", "capture_end")
METHODS_OF_A_STREAM = ("wait_event", "wait_stream", "record_event")
RECORD, ORDER = "record", "wait"
"""These, and the two lists, show what an object of unknown origin is."""
ADDS = ("append", "appendleft", "add", "put", "put_nowait", "insert")
RECORDS = (".record", ".record_event")
POLLS = ("query", "done")
MAY_WAIT = ("query", "wait", "get", "result")
ENDS_ON_HOST = ("item", "cpu", "tolist")
HOST_COPIES = ("get", "copy_to_host", "result", "join")
"""With no arguments: a copy in CuPy or Numba, or a wait for a thread that may have waited."""
LOGGING = ("debug", "info", "warning", "error", "critical", "exception", "log", "write")
SILENT_LOGGING = "debug"
"""It is usually turned off, and then reads nothing."""

STARTS = re.compile(
    r"(?i)(?:^|_)(?:start|begin|enter|tic|tick|open|before|pre|resume|reset)(?:_|$)"
)
RANK_NAME = re.compile(r"(?i)rank|localid|procid")
DTYPE_NAME = re.compile(r"(?i)dtype|precision|^b?float|^u?int\d|^half|^long|^bool|^double|format")
DEVICE_NAME = re.compile(r"(?i)dev|gpu|rank|cuda")
KERNEL_NAME = re.compile(r"(?i)kernel")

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

MAY_WAIT_ON_EXIT = re.compile(r"(?i)tun[ei]|tim[ei]|bench|measure|watch")
_ENDS_A_CAPTURE = re.compile(
    r"(?i)(?:end|stop|finish|exit)\w*capture|capture\w*(?:end|stop)|break_graph"
)
RELEASES = re.compile(r"Destroy|Free|Release|Unload|Unmap|Close|EndCapture|Exchange")
TEARS_DOWN = re.compile(r"(?i)__del__|__exit__|close|destroy|free|release|clean|tear|shutdown")
DISABLES_TIMING = re.compile(r"(?i)disable_?timing")
_JOINS_STREAMS = re.compile(r"(?i)stream|join|flush|finish|finali[sz]e|ready|complete")
READS_ON_HOST = re.compile(
    r"(?i)save|dump|write|print|plot|show|scalar|histogram|_score|fromarray|numpy|_pil|pil_"
    r"|generate|predict|transcribe|batch_decode|post_?process|evaluate|^fit$|state_dict|^log(?:_|$)"
)
"""A function that ends on the host, whatever it computes on the way."""

NOT_A_GPU_TIME = re.compile(
    r"(?i)(?<![a-z])(?:launch|enqueue|queue|dispatch|submit|issue|overhead|compil|warm|jit|"
    r"host|cpu|capture|setup|init|load)"
)
"""In the name or the label of an interval that is meant to hold the host's time alone."""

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
_HANDLING_WORD = re.compile(
    r"get|set|is|has|check|validate|build|make|create|init|load|register|prepare|wrap|convert|"
    r"quantize|compile|export|trace|assert|test|bench\w*|time\w*|profile|collate|hook|size|info"
)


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
    words = [word.rstrip("0123456789") or word for word in _snake(name).split("_")]
    if (
        name[:1].isupper()
        or READS_ON_HOST.search(name)
        or any(map(_HANDLING_WORD.fullmatch, words))
    ):
        return False
    return any(map(_COMPUTING_WORD.fullmatch, words))


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().strip("_")

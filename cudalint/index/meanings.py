"""The signs that a name or a string gives, by the library tables."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from cudalint.libraries import frameworks, naming, packages, python, registry
from cudalint.libraries import pytorch_tensors as table
from cudalint.libraries.meaning import Library, Meaning

_GPU = re.compile(rf"(?:{'|'.join(sorted(table.GPU_TYPES))})(?::(0*)(.*))?")
_PLAIN_WORDS = ("device", "device_index", "graph", "event", "jit", "use", "Device", "Graph")
_BACK_ENDS = {
    word.encode()
    for word in (
        *table.GPU_TYPES,
        *packages.DESCRIBED - {table.PACKAGE},
        "accelerator",
        "cudart",
        "get_device_module",
    )
}
MEETINGS = (*table.MEETINGS, *table.WITH_A_ROOT, *frameworks.MEETINGS, frameworks.SAVES_TOGETHER)
_GIVEN_BY_A_WORD = {
    **dict.fromkeys((table.ASYNC, *table.ALWAYS_ASYNC), "async_collective"),
    **dict.fromkeys((*table.PARAMETERS, table.GRADIENT, *table.GPU_TYPES), "reads_in_a_loop"),
    frameworks.TIMES_A_TEST: "time_function",
    table.GIVES_THE_RANK: "may_meet_alone meets_in_a_group",
    **dict.fromkeys(table.RANK_VARIABLES, "may_meet_alone load"),
    **dict.fromkeys(("getTickCount", "Wtime"), "read_clock"),
    **dict.fromkeys((*MEETINGS, frameworks.LOGS_TOGETHER), "meets"),
    **dict.fromkeys(frameworks.IS_THE_FIRST_RANK, "may_meet_alone"),
    **dict.fromkeys(("Thread", "ThreadPool", "ThreadPoolExecutor", "dummy"), "make_thread"),
    **dict.fromkeys(("Timer", "to_thread", python.RUNS_IN_A_POOL), "make_thread"),
    **dict.fromkeys((*naming.RUNS_AN_ENGINE, table.RAW_STREAM), "launch_work"),
    naming.RUNS_A_SESSION: "runs_a_session",
    **dict.fromkeys(frameworks.STOPS_THE_JOB, "stops_the_job"),
    frameworks.METRICS.rstrip("."): "make_metric",
    naming.BLOCKS: "queue_copy",
    "set_device": "load",
    table.DATA_PARALLEL: "replicates",
    "FullyShardedDataParallel": "shard_model",
    table.LOADS_ONTO: "resumes",
    frameworks.JOINS_A_JOB_OF_GPUS: "start_process",
    table.GPU_BACK_END: "spawn start_process make_thread",
}
"""No fault with such a sign can do without the word."""
_MOVES_BY_POSITION = {table.MOVE.encode(), table.HOST_TYPE.encode(), b"True"}
_SAVES_AND_RESUMES = {table.GIVES_ITS_STATE.encode(), table.LOADS_WEIGHTS.encode(), b"load"}
_FOLLOW_FROM = {
    "read_clock": "lap interval open_clock time_function make_timer",
    "make_kernel": "launch",
    "make_thread": "submit",
    "read_interval": "open_interval gives_milliseconds",
    "benchmark": "gives_milliseconds",
    "make_stream": "enter stream_context open_stream",
    "order_after_stream": "stream_context open_stream",
    "device_context": "dropped_context",
    "stream_context": "dropped_context open_stream gives_a_stream",
    "set_stream": "open_stream",
    "async_copy": "open_copy open_download",
    "async_collective": "open_collective",
    "wait_for_device": "uncalled_wait",
}
"""The signs that only the shape of the code can rule out."""


@lru_cache(maxsize=65536)
def of_path(dotted: str, *, is_called: bool, is_member: bool = False) -> str:
    """Of what is imported, or with `is_member`, of an attribute of that."""
    path = registry.usual_path(dotted)
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    if found := registry.meaning_of(path):
        is_clock_kept = found[1].action == "read_clock" and not is_called
        return _actions(found[1]) + " open_clock" * is_clock_kept
    if path in registry.NAMESPACES:
        return "namespace"
    if path in registry.LIKE_NUMPY:
        return "make_array"
    if path in naming.GIVES_OPTIONS or package in naming.GIVES_OPTIONS:
        return "options"
    if packages.is_standard(path):
        return ""
    if path.rpartition(".")[0] in registry.NAMESPACES and name.endswith(table.TENSOR):
        return "gpu place"
    if package == table.PACKAGE and name == table.DATA_PARALLEL:
        return "compute replicates"
    if package == table.PACKAGE:
        is_method = path.rpartition(".")[0] in registry.FUNCTIONS
        return f"compute {of_method(name, is_called=is_called) if is_method else _hints(name)}"
    signs = of_method(name, is_called=is_called) if is_member else _hints(name)
    if path.startswith(frameworks.NEVER_SET_THE_DEVICE):
        signs = signs.replace("lose_device", "")
    signs += " make_metric" * frameworks.makes_a_metric(path)
    return signs + " kernel" * naming.is_a_kernel(name)


@lru_cache(maxsize=65536)
def of_method(name: str, *, is_called: bool) -> str:
    """Of an attribute of something unknown, which may be an event, a tensor or `torch.cuda`."""
    if name in frameworks.HOLDS_THE_RANK and not is_called:
        return "named_rank"
    is_distinctive = "_" in name or name[:1].isupper() or name == naming.WAIT
    if not is_called and not is_distinctive:
        return ""
    families = (meaning for pattern, meaning in _families() if pattern.fullmatch(name))
    meanings = [*_by_last_name().get(name, ()), *families]
    moves = {
        table.PIN: "pin",
        table.RAW_STREAM: "launch_work",
        **dict.fromkeys(table.GPU_TYPES, "gpu place"),
    }
    moves.update(dict.fromkeys(frameworks.IS_THE_FIRST_RANK, "rank"))
    moves.update(dict.fromkeys(frameworks.ASKS_A_TRAINER, "rank may_meet_alone"))
    return " ".join([*map(_actions, meanings), moves.get(name, ""), is_called * _hints(name)])


def of_words(words: set[bytes], imported: list[str]) -> str:
    """All the signs that a file with these words and imports of libraries can show by itself."""
    names = [word.decode() for word in words & _telling_words()]
    has_a_back_end = not words.isdisjoint(_BACK_ENDS)
    named = [
        each
        for each in registry.LIBRARIES
        if each.package.encode() in words or each is registry.DEFAULT
    ]
    found = [each for name in names for each in _of_word(name, tuple(named), has_a_back_end)]
    if b"cudart" in words or any(path.startswith("cuda.") for path in imported):
        found.append("return_status")
    found += [sign for word, sign in _GIVEN_BY_A_WORD.items() if word.encode() in words]
    found += [of_path(path, is_called=False) for path in imported]
    packages_used = {path.partition(".")[0] for path in imported}
    if (
        packages_used & {"time", "timeit"}
        or ("datetime" in packages_used and b"now" in words)
        or (not imported and b"time" in words)
    ):
        found.append("read_clock")
    found += ["resumes"] * (words >= _SAVES_AND_RESUMES)
    found += ["async_copy"] * (
        table.NON_BLOCKING.encode() in words
        or (table.COPY.encode() in words and b"True" in words and has_a_back_end)
        or (has_a_back_end and words >= _MOVES_BY_POSITION)
    )
    signs = set(" ".join(found).split())
    signs.update(
        each for sign, more in _FOLLOW_FROM.items() if sign in signs for each in more.split()
    )
    return " ".join(sorted(signs))


@cache
def _of_word(name: str, libraries: tuple[Library, ...], has_a_back_end: bool) -> list[str]:
    """An object of unknown origin is the default library's, and any other must be imported."""
    found = []
    for library in libraries:
        found += [methods[name] for methods in library.methods.values() if name in methods]
        if has_a_back_end or (name not in _PLAIN_WORDS):
            found += [m for path, m in library.functions.items() if path.endswith(f".{name}")]
    return [_actions(each) for each in found]


def of_free_name(name: str) -> str:
    """Of a function that nothing in the file defines."""
    found = registry.FUNCTIONS.get(f"builtins.{name}")
    return "" if found else _hints(name)


def of_text(text: str) -> str:
    if gpu := _GPU.fullmatch(text):
        return "gpu other_gpu" if gpu[2] or text.endswith(":") else "gpu"
    if text.endswith(table.TENSOR) and text.rpartition(".")[0] in registry.NAMESPACES:
        return "gpu place"
    if text in (table.HOST_TYPE, table.NON_BLOCKING):
        return "host" if text == table.HOST_TYPE else "async_copy"
    if text.isupper() and naming.RANK_NAME.search(text):
        is_local = text == table.LOCAL_RANK_VARIABLE
        return "rank_variable" + " rank" * (text == table.RANK_VARIABLE) + " named_rank" * is_local
    if text.endswith(table.HIDES_DEVICES):
        return "hides_devices"
    return "blocking_back_end" if table.BLOCKING_BACK_END in text else ""


def _hints(name: str) -> str:
    effects = naming.effects_of(name)
    reads = (table.HOST_READS, table.BLOCKING, naming.ENDS_ON_HOST, naming.POLLS)
    waits = effects.waits or any(name in each for each in reads)
    may_block = (*table.MAY_BLOCK, *naming.RUNS_TO_THE_HOST, python.AWAITS_A_FUTURE)
    joins = effects.joins_streams or name in may_block
    return (
        "blocks " * waits
        + "joins " * joins
        + "spins " * bool(naming.WAITS_IN_A_KERNEL.search(name))
        + "lose_device " * effects.sets_device
        + "end_capture " * effects.ends_a_capture
        + "make_thread " * (name == python.RUNS_IN_A_POOL)
        + "submit " * (name == python.SUBMITS)
        + "runs_a_session " * (name == naming.RUNS_A_SESSION)
        + "launch_work " * (name in naming.RUNS_AN_ENGINE)
    )


def _actions(meaning: Meaning) -> str:
    inner = meaning.detail
    return f"{meaning.action} {inner.action}" if isinstance(inner, Meaning) else meaning.action


def of_back_end(name: str) -> str:
    """Of a plain word that is called on a variable, in a file that keeps a back end in one."""
    return " ".join(map(_actions, _by_last_name(plain=True).get(name, ())))


@cache
def _by_last_name(*, plain: bool = False) -> dict[str, list[Meaning]]:
    """A library's methods, and the functions of a module that a variable may stand for.

    The plain ones are named by words that mean something else on most objects.
    """
    found: dict[str, list[Meaning]] = {}
    for library in registry.LIBRARIES:
        named = [each for methods in library.methods.values() for each in methods.items()]
        for path, meaning in library.functions.items():
            module, _, name = path.rpartition(".")
            is_own = module in registry.NAMESPACES or meaning.action == "make_kernel"
            if is_own or meaning.action in ("read_interval", "return_status"):
                named.append((name, meaning))
        for name, meaning in named:
            if (name in _PLAIN_WORDS) == plain:
                found.setdefault(name, []).append(meaning)
    return found


@cache
def _telling_words() -> set[bytes]:
    return {name.encode() for plain in (False, True) for name in _by_last_name(plain=plain)}


@cache
def _families() -> list[tuple[re.Pattern[str], Meaning]]:
    pairs = (each for library in registry.LIBRARIES for each in library.families.values())
    return [(re.compile(p), meaning) for p, meaning in pairs if meaning.action == "return_status"]

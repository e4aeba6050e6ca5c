"""Python's own functions, and the few common packages that shape control flow."""

from __future__ import annotations

import numbers
from collections import abc

from cudalint.libraries.meaning import Library, means, under

_BUILTINS = {
    "range": means("range"),
    "len": means("length", "value"),
    "enumerate": means("enumerate", "items=iterable start"),
    "zip": means("zip"),
    "map": means("map", "function"),
    "list tuple set frozenset": means("collect", "items"),
    "sorted": means("sort", "items"),
    "iter": means("make_iterator", "items"),
    "reversed": means("reverse", "items"),
    "next": means("next", "items default"),
    "dict": means("make_mapping", "items"),
    "all": means("quantify", "items", detail="all"),
    "any": means("quantify", "items", detail="any"),
    "isinstance": means("is_instance", "value classes"),
    "sum": means("reduce"),
    "min max": means("reduce", detail="compares"),
    "memoryview": means("identity", "value"),
    "abs": means("absolute", "value"),
    "int": means("convert", "value", detail="int"),
    "float round": means("convert", "value"),
    "str": means("convert", "value", detail="text"),
    "bool": means("truth", "value"),
    "print repr format": means("show"),
    "getattr": means("get_attribute", "owner name default"),
    "setattr": means("set_attribute", "owner name value"),
    "hasattr": means("has_attribute", "owner name"),
    "super": means("super"),
    "staticmethod": means("mark", "function", detail="static"),
    "classmethod": means("mark", "function", detail="class"),
    "property": means("mark", "function=fget", detail="property"),
    "exit quit": means("exit"),
}

_MODULES = {
    "sys.exit os._exit pytest.skip pytest.fail": means("exit"),
    "contextlib.contextmanager": means("mark", "function", detail="context"),
    "contextlib.asynccontextmanager": means("mark", "function", detail="context"),
    "contextlib.nullcontext": means("null_context", "value=enter_result"),
    "contextlib.suppress": means("suppress"),
    "contextlib.ExitStack contextlib.AsyncExitStack": means("exit_stack"),
    "functools.cached_property": means("mark", "function", detail="kept property"),
    "functools.singledispatch functools.singledispatchmethod": means(
        "overload", "function", detail=means("wait_for_everything")
    ),
    "functools.cache functools.lru_cache": means("mark", "function", detail="cached"),
    "time.time time.perf_counter time.monotonic timeit.default_timer": means("read_clock"),
    "time.time_ns time.perf_counter_ns time.monotonic_ns": means("read_clock", detail="ns"),
    "time.clock time.clock_gettime mpi4py.MPI.Wtime": means("read_clock"),
    "time.clock_gettime_ns cv2.getTickCount": means("read_clock", detail="ns"),
    "datetime.datetime.now datetime.datetime.utcnow": means("read_clock"),
    "timeit.timeit timeit.repeat": means(
        "time_function", "function=stmt setup timer * names=globals"
    ),
    "timeit.Timer": means("make_timer", "function=stmt setup timer names=globals"),
    "dataclasses.field": means("make_record"),
    "dataclasses.replace": means("replace_fields", "value"),
    "enum.auto": means("make_member"),
    "functools.update_wrapper": means("update_wrapper", "wrapper wrapped"),
    "functools.partialmethod": means("partial_method"),
    "functools.partial": means("partial"),
    "collections.deque": means("collect", "items=iterable"),
    "collections.OrderedDict": means("make_mapping", "items"),
    "weakref.WeakKeyDictionary weakref.WeakValueDictionary": means("make_mapping", "items"),
    "collections.defaultdict": means("make_mapping", "factory items"),
    "collections.namedtuple": means("named_tuple", "name=typename fields=field_names"),
    "types.SimpleNamespace argparse.Namespace": means("make_record"),
    "itertools.pairwise": means("pairwise", "items"),
    "itertools.chain": means("chain"),
    "itertools.product": means("product"),
    "itertools.cycle": means("cycle", "items"),
    "typing.cast": means("identity", "_ value"),
    "asyncio.to_thread": means("call_in_a_thread", detail=means("make_thread")),
    "asyncio.run": means("identity", "value"),
    "tqdm.tqdm tqdm.auto.tqdm": means("make_iterator", "items=iterable"),
    "tqdm.trange tqdm.auto.trange": means("range"),
    "threading.Thread": means("make_thread", "_ target _ args kwargs", detail="thread"),
    "threading.Timer": means("make_thread", "_ target=function args kwargs", detail="thread"),
    "multiprocessing.Process": means("make_thread", "_ target _ args kwargs", detail="process"),
    "multiprocessing.get_context": means("process_context", detail=means("make_thread")),
    "concurrent.futures.ThreadPoolExecutor": means("make_pool", "_ _ initializer"),
    "multiprocessing.pool.ThreadPool multiprocessing.dummy.Pool": means(
        "make_pool", "_ initializer"
    ),
    "os.getenv os.environ.get": means("environment", "name=key"),
    "argparse.ArgumentParser": means("make_parser"),
    "numpy.diff numpy.ediff1d": means("differences", "items=a"),
    "pytest.raises": means("expect_error"),
}

INERT = {f"builtins.{name}" for name in "len int float str repr round abs format".split()}
CONSTANTS = {"typing.TYPE_CHECKING": False, "torch.distributed.Backend.NCCL": "nccl"}
ENVIRONMENT, ARGUMENTS = "os.environ", "sys.argv"
CHECKS_A_LOSS = ("math.isnan", "math.isinf", "math.isfinite")
TAKES_NUMBERS = "math."
"""Its functions read a tensor on the host."""
HOST_LIBRARIES = ("numpy.", "scipy.", "sklearn.", "pandas.", "matplotlib.", "PIL.", "cv2.")
"""They read whatever data they are handed."""
GIVE_PICTURES = ("PIL.", "cv2.")
TAKE_ALL_ITEMS = (*HOST_LIBRARIES, TAKES_NUMBERS, "statistics.")
"""Of a generator, at once."""
SUM_UP_NUMBERS = ("numpy.", "statistics.")
KEEP_A_UNIT = "mean fmean median average min max amin amax sum percentile array asarray".split()
"""Their functions, and an array's methods."""
NOT_IMPLEMENTED = "NotImplementedError"
WRITES_ITS_FIRST = ("numpy.copyto", "numpy.put")
READS_INTO = ("readinto", "readinto1", "recv_into", "read_direct")
SEQUENCE_CLASSES = ("list", "tuple", "Sequence", "Iterable", "deque")
CLASSES_OF_CONSTANTS: dict[str, type] = {
    **{each.__name__: each for each in (bool, int, float, complex, str, bytes, type(None), object)},
    **{name: getattr(numbers, name) for name in numbers.__all__},
    **{name: getattr(abc, name) for name in ("Sequence", "Iterable", "Sized", "Hashable")},
    **dict.fromkeys(("string_types", "string_classes"), str),
}
MAPPING_CLASSES = ("dict", "Mapping", "MutableMapping")
DICTS = ("builtins.dict", "collections.OrderedDict", "collections.UserDict")
TYPED_DICT = "typing.TypedDict"
SHOW_AN_OBJECT = ("__str__", "__repr__", "__format__")
COPIES = ("copy.copy", "copy.deepcopy")
NO_CONTEXT = "nullcontext"
RUNS_IN_A_POOL, SUBMITS, AWAITS_A_FUTURE = "run_in_executor", "submit", "result"
THREAD, STARTS_A_THREAD, RUNS_A_THREAD = "threading.Thread", "start", "run"
PROCESSES = "multiprocessing"
DECORATES = "contextlib.ContextDecorator"
GIVE_A_NUMBER = ("item", "float", "int")
ENUMS = "enum."
RECORD_BASES = ("typing.NamedTuple", "dataclasses.dataclass")

LIBRARY = Library(
    "python",
    under("builtins.", _BUILTINS) | under("", _MODULES),
    aliases={"timeit.time": "time"},
    conventions={name: name for name in ("time", "os", "pytest", "contextlib", "threading")}
    | {"np": "numpy"},
)

"""PyTorch's events, streams, devices and graphs, for each of its back ends."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_METHODS = {
    "event": {
        "record": means("record", "event stream"),
        "wait": means("order_after_event", "event stream"),
        "synchronize": means("wait_for_event", "event"),
        "query": means("poll_event", "event"),
        "elapsed_time": means("read_interval", "start end=end_event"),
        "ipc_handle": means("share_event", "event"),
    },
    "stream": {
        "record_event": means("record_on_stream", "stream event"),
        "wait_event": means("order_after_event", "stream event"),
        "wait_stream": means("order_after_stream", "stream other=stream"),
        "synchronize": means("wait_for_stream", "stream"),
        "query": means("poll_stream", "stream"),
    },
    "graph": {
        "capture_begin": means("begin_capture", "graph * mode=capture_error_mode"),
        "capture_end": means("end_capture", "graph"),
        "replay": means("replay", "graph"),
    },
}

_BACK_END = {
    "Event": means("make_event", "timing=enable_timing _ shared=interprocess external"),
    "Stream": means("make_stream", "device * existing=stream_id"),
    "ExternalStream get_stream_from_external": means("adopt_stream", "_ device"),
    "current_stream": means("current_stream", "device"),
    "default_stream": means("default_stream", "device"),
    "stream StreamContext": means("stream_context", "stream"),
    "set_stream": means("set_stream", "stream"),
    "device device_index": means("device_context", "device"),
    "device_of": means("device_context", "tensor=obj"),
    "set_device set_device_index set_device_idx": means("set_device", "device"),
    "current_device current_device_index current_device_idx": means("current_device"),
    "synchronize": means("wait_for_device", "device"),
    "mem_get_info": means("use_device", "device"),
    "memory_allocated memory_reserved max_memory_allocated max_memory_reserved memory_stats": means(
        "ask_about_memory", "device"
    ),
    "device_count": means("device_count"),
    "is_current_stream_capturing": means("is_capturing"),
    "CUDAGraph XPUGraph NPUGraph": means("make_graph"),
    "graph": means("capture_context", "graph=cuda_graph _ stream * mode=capture_error_mode"),
    "make_graphed_callables": means(
        "capture_callables", "function=callables arguments=sample_args"
    ),
}

_NEUTRAL = {
    "Event": means("make_event", "device * timing=enable_timing shared=interprocess"),
    "Stream": means("make_stream", "device * existing=stream_id"),
    "accelerator.Graph": means("capturing_graph"),
}

_RUNTIME = "torch.cuda.cudart()"
_CHECKPOINTS = " ".join(f"distributed.checkpoint.{name}" for name in ("save", "async_save", "load"))
_SHARDS = """distributed.fsdp.FullyShardedDataParallel
    distributed.fsdp.fully_sharded_data_parallel.FullyShardedDataParallel"""
_TIMER_METHODS = "timeit blocked_autorange adaptive_autorange"

_CORE = {
    "cuda.is_available accelerator.is_available": means("is_available"),
    "accelerator.current_accelerator": means("current_accelerator"),
    "cuda.empty_cache": means("may_wait"),
    "cpu.synchronize": means("run_on_the_host"),
    "get_device_module": means("device_module", "device"),
    "is_tensor": means("is_tensor", "value=obj"),
    "device": means("make_device", "device=type index"),
    "set_default_device": means("set_default_device", "device"),
    "set_default_tensor_type": means("set_default_device", "device=t"),
    "utils.cpp_extension.load utils.cpp_extension.load_inline": means("load_extension"),
    "library.wrap_triton": means("mark", "function"),
    "compile jit.script jit.trace": means("compile", "function=model"),
    "distributed.init_process_group": means(
        "start_process", "backend _ _ size=world_size rank * device=device_id"
    ),
    "distributed.is_initialized": means("has_started"),
    "distributed.get_rank": means("rank", "group"),
    "distributed.new_group": means("make_group", "ranks * alone=use_local_synchronization"),
    "distributed.get_node_local_rank": means("rank"),
    "distributed.barrier": means("barrier", "group async_op devices=device_ids"),
    "distributed.P2POp": means("describe_transfer", "function=op tensor"),
    "distributed.monitored_barrier": means("do_nothing"),
    "distributed.scatter_object_list distributed.recv_object_list": means(
        "share_objects", detail="may stay on the host"
    ),
    "optim.LBFGS": means("make_waiter", detail="step"),
    "amp.GradScaler cuda.amp.GradScaler": means("make_waiter", detail="step get_scale"),
    "distributed.all_gather_object": means("share_objects", "_ _ group"),
    "distributed.gather_object": means("share_objects", "_ _ _ group"),
    "distributed.broadcast_object_list": means("share_objects", "_ _ group devices=device"),
    "distributed.destroy_process_group": means(
        "leave_the_job", "group", detail=means("wait_for_everything")
    ),
    _SHARDS: means("shard_model", "_ group=process_group strategy=sharding_strategy"),
    _CHECKPOINTS: means("meet", "* group=process_group alone=no_dist"),
    "distributed.get_world_size": means("count_ranks", "group"),
    "distributed.is_available": means("can_start"),
    "multiprocessing.spawn multiprocessing.start_processes": means(
        "spawn", "target=fn args count=nprocs"
    ),
    "multiprocessing.Process": means("make_thread", "_ target _ args kwargs", detail="process"),
    "multiprocessing.get_context": means("process_context", detail=means("make_thread")),
    "profiler.profile": means("profiler_context", "* activities"),
    "autograd.profiler.profile": means(
        "profiler_context", "enabled * gpu=use_cuda device=use_device", detail="asks"
    ),
    "autograd.profiler.emit_nvtx": means("profiler_context", "enabled", detail="on entry"),
    "utils.benchmark.Timer": means("make_waiter", "* timer", detail=_TIMER_METHODS),
    "_inductor.utils.do_bench_using_profiling _inductor.utils.timed": means(
        "benchmark", "function"
    ),
    "_inductor.runtime.benchmarking.benchmarker.benchmark_gpu": means("benchmark", "function"),
    "utils.data.DataLoader": means("make_loader", "* pins=pin_memory"),
    "load": means("load", "file=f map_location"),
    "hub.load_state_dict_from_url utils.model_zoo.load_url": means(
        "load", "file=url _ map_location"
    ),
    "autograd.graph.saved_tensors_hooks": means(
        "hook_saved_tensors", "pack=pack_hook unpack=unpack_hook"
    ),
    "utils._pytree.tree_map utils._pytree.tree_map_": means("map_tree", "function=func tree"),
    "utils._pytree.tree_map_only": means("map_tree", "_ function=func tree"),
    "utils.checkpoint.checkpoint": means("call_first"),
    "cuda.cudart": means("namespace", detail=_RUNTIME),
}

_METHODS_OF_A_HANDLE = {
    "wait synchronize is_success get_future result block_current_stream": means(
        "await_collective", "event"
    ),
    "is_completed": means("poll_collective", "event"),
}
_STATUS_CALLS = """cudaProfilerStart cudaProfilerStop cudaHostRegister cudaHostUnregister
    cudaStreamCreate cudaStreamDestroy"""


def _back_end(name: str, *, elapsed_waits: bool = False, only: str = "") -> Library:
    namespace = f"torch.{name}"
    own = {names: _BACK_END[names] for names in only.split()} or _BACK_END
    functions = under(f"{namespace}.", own)
    aliases = {f"{namespace}.{module}": namespace for module in ("streams", "graphs", "event")}
    is_neutral = name == "accelerator"
    return Library(
        namespace,
        functions | (under("torch.", _NEUTRAL) if is_neutral else {}),
        _METHODS,
        aliases,
        device_context="torch.cuda.device" if is_neutral else f"{namespace}.device",
        device_wait=f"{namespace}.synchronize",
        timing_event="torch.Event" if is_neutral else f"{namespace}.Event",
        times_by_default=False,
        elapsed_waits=elapsed_waits,
    )


CUDA = Library(
    "torch.cuda",
    under("torch.cuda.", _BACK_END)
    | under("torch.", _CORE)
    | under(f"{_RUNTIME}.", {_STATUS_CALLS: means("return_status")}),
    _METHODS,
    aliases={
        "torch.cuda.streams": "torch.cuda",
        "torch.cuda.graphs": "torch.cuda",
        "torch_npu.npu": "torch.npu",
        "torch._C._cudart": _RUNTIME,
    },
    conventions={"torch": "torch", "dist": "torch.distributed", "nn": "torch.nn"},
    device_context="torch.cuda.device",
    device_wait="torch.cuda.synchronize",
    status_check="torch.cuda.check_error",
    timing_event="torch.cuda.Event",
    times_by_default=False,
)

HANDLES = Library(
    "torch.distributed",
    {},
    {"event": under("", _METHODS_OF_A_HANDLE)},
)
"""What an asynchronous collective returns is much like an event."""
LIBRARIES = (
    CUDA,
    *map(_back_end, ("accelerator", "xpu", "mtia")),
    _back_end("npu", elapsed_waits=True),
    _back_end("mps", elapsed_waits=True, only="Event synchronize")._replace(has_one_device=True),
)

"""Training frameworks: which of them may make a device current, and which never do."""

from __future__ import annotations

from cudalint.libraries import python
from cudalint.libraries.meaning import Library, means, under

_MAY_SET_THE_DEVICE = """
    accelerate.PartialState accelerate.state.PartialState
    deepspeed.init_inference deepspeed.zero.Init
    deepspeed.inference.build_hf_engine deepspeed.inference.InferenceEngineV2
    lightning.Trainer lightning.pytorch.Trainer pytorch_lightning.Trainer
    ray.train.get_context ray.train.torch.get_device ray.train.torch.prepare_model
    transformers.Trainer transformers.TrainingArguments
    torch.distributed.device_mesh.init_device_mesh torch.distributed.init_device_mesh
    torch.distributed.device_mesh.DeviceMesh torch.distributed.DeviceMesh
    torch.distributed.tensor.init_device_mesh torch.distributed.tensor.DeviceMesh
    torch.distributed.fsdp.fully_shard torch.distributed._composable.fsdp.fully_shard
"""

NEVER_SET_THE_DEVICE = (
    *python.HOST_LIBRARIES,
    *("wandb.", "mlflow.", "clearml.", "comet_ml.", "neptune.", "swanlab.", "dllogger."),
    *("hydra.", "colorama.", "loguru.", "sentry_sdk.", "torch.utils.data."),
)
"""Though they have an `init`, or are told the rank."""

_LAUNCHERS = """accelerate.Accelerator lightning.Fabric lightning.fabric.Fabric
    lightning_fabric.Fabric"""
PREPARE = ("prepare", "prepare_model", "setup", "setup_module", "to_device")
"""Their methods that give back what they are handed, on the device."""

_GIVES_THE_BACK_END = """deepspeed.get_accelerator deepspeed.accelerator.get_accelerator
    colossalai.accelerator.get_accelerator"""

_MAP_A_TREE = """lightning_utilities.apply_to_collection
    lightning_utilities.core.apply_func.apply_to_collection"""
_ON_THE_FIRST_RANK = " ".join(
    f"{package}.utilities{module}.rank_zero_only"
    for package in ("pytorch_lightning", "lightning.pytorch", "lightning.fabric")
    for module in ("", ".rank_zero")
)
_MEET = """accelerate.utils.gather accelerate.utils.gather_object accelerate.utils.broadcast
    accelerate.utils.broadcast_object_list accelerate.utils.reduce"""
IS_THE_FIRST, WITH_THE_SIZE = "is the first", "with the size"
"""What a function may give in place of the bare rank."""
_OF_DETECTRON = {
    "get_rank": means("rank", "group"),
    "is_main_process": means("rank", "group", IS_THE_FIRST),
    "synchronize shared_random_seed reduce_dict": means("meet", "* group"),
    "all_gather": means("meet", "_ group"),
    "gather": means("meet", "_ _ group"),
}
_OF_OPEN_MMLAB = {
    "get_rank": means("rank", "group"),
    "is_main_process": means("rank", "group", IS_THE_FIRST),
    "get_dist_info": means("rank", "group", WITH_THE_SIZE),
    "master_only": means("only_on_the_first_rank", "function=func"),
    "barrier sync_random_seed": means("meet", "group"),
    "all_gather all_gather_object": means("meet", "_ group"),
    """all_reduce all_reduce_dict gather gather_object broadcast
    broadcast_object_list""": means("meet", "_ _ group"),
    "collect_results": means("meet", "* group"),
}
_OF_HOROVOD = {
    "rank": means("rank", "group"),
    """allreduce allreduce_ allgather allgather_object broadcast broadcast_ broadcast_object
    broadcast_parameters broadcast_optimizer_state""": means("meet", "* group=process_set"),
}
ASKS_A_TRAINER = ("is_world_process_zero", "is_local_process_zero")
"""That of Transformers, whose collectives have names too common to look for."""
IS_THE_FIRST_RANK = ("is_main_process", "is_local_main_process", "is_global_zero", *ASKS_A_TRAINER)
HOLDS_THE_RANK = ("rank", "local_rank", "global_rank", "process_index", "local_process_index")
IS_A_PROCESS_RANK = HOLDS_THE_RANK[1:]
"""A plain `rank` may be a matrix's."""
TELLS_THE_RANK = frozenset((*IS_THE_FIRST_RANK, *HOLDS_THE_RANK))
JOINS_A_JOB_OF_GPUS = "horovod"
"""A package that names no back end."""
GATHERS_ITS_SHARDS = "summon_full_params"
MEETINGS = (
    *("wait_for_everyone", "gather_for_metrics", "pad_across_processes", "main_process_first"),
    *("full_tensor", "consolidate_state_dict", "full_optim_state_dict", GATHERS_ITS_SHARDS),
)
"""Attributes and methods of objects out of sight, which go by these names alone."""
SAVES_TOGETHER, LOGS_TOGETHER, LOGS_ALONE = "save_checkpoint", "sync_dist", "rank_zero_only"
MEETINGS_OF_ITS_OWNER = {
    "is_global_zero": (
        "barrier",
        "broadcast",
        "all_gather",
        "all_reduce",
        "reduce",
        SAVES_TOGETHER,
    ),
    "global_rank": ("barrier", "all_gather"),
    **dict.fromkeys(ASKS_A_TRAINER, ("evaluate", "predict")),
    **dict.fromkeys(("is_main_process", "is_local_main_process"), ("gather", "reduce")),
}
"""Such an attribute shows whose object it is, and so which of its methods every rank must call."""
MEETINGS_OF_A_SHARDED_MODEL = ("__call__", "forward", "state_dict", "clip_grad_norm_")
METRICS, GATHERS_A_METRIC, MOVES_A_METRIC = "torchmetrics.", "compute", ("to", "cuda", "clone")
LEAVE_A_METRIC_ALONE = (
    *("sync_on_compute", "process_group", "dist_sync_fn", "distributed_available_fn"),
)
"""With none of these options, a metric gathers its state from every rank."""
STOPS_THE_JOB = ("should_stop", "should_training_stop", "should_epoch_stop")
"""Lightning's and Transformers' flags, which each rank reads for itself."""
KEEPS_WHOLE = "NO_SHARD"
PARTS_OF_A_TRAINER = ("trainer", "strategy")

ROUND_THEIR_WORK = {
    "on_after_backward": "on_before_backward",
    **{
        f"on_{stage}_batch_end": f"on_{stage}_batch_start"
        for stage in ("train", "validation", "test", "predict")
    },
    "on_optimizer_step": "on_pre_optimizer_step",
}
"""Lightning's and Transformers' callbacks: for one that follows GPU work, the one before it."""
STEPS = ("training_step", "validation_step", "test_step", "predict_step")
"""Lightning hands each of these a batch that is on the device."""
A_TEST = "test"
"""What the name of one starts with, for pytest and unittest."""
MARKS, FIXTURE = "pytest.mark.", "pytest.fixture"
TIMES_A_TEST = "benchmark"
"""pytest-benchmark's fixture, which pytest hands to the parameter of that name."""
MAKE_MODELS_THAT_WAIT = (
    *("ultralytics.", "torchvision.models.detection.", "detectron2.", "mmdet."),
    *("vocos.", "torchvision.transforms.Compose", "torchvision.transforms.ToPILImage"),
)
"""A detector ends in a step whose size depends on the data, an inverse STFT in a check, and a chain
of transforms often in a picture."""
PLACES_A_MODEL = "device_map"


def makes_a_metric(dotted: str) -> bool:
    """A collection takes its options from its members."""
    name = dotted.rpartition(".")[2]
    return dotted.startswith(METRICS) and name[:1].isupper() and not name.startswith("Metric")


LIBRARY = Library(
    "frameworks",
    under(
        "",
        {
            _MAY_SET_THE_DEVICE: means("lose_device"),
            _LAUNCHERS: means("make_launcher", detail=means("lose_device")),
            _GIVES_THE_BACK_END: means("namespace", detail="torch.cuda"),
            _MAP_A_TREE: means("map_tree", "tree=data _ function"),
            _ON_THE_FIRST_RANK: means("only_on_the_first_rank", "function=fn"),
            "peft.PeftModel.from_pretrained peft.get_peft_model": means("identity", "value=model"),
            "horovod.torch.DistributedOptimizer": means("make_waiter", detail="step synchronize"),
            "safetensors.torch.load_file": means("load_onto", "_ map_location=device"),
            "deepspeed.initialize": means("make_engine", detail=means("lose_device")),
            "habana_frameworks.torch.core.mark_step": means("run_on_the_host"),
            _MEET: means("meet", "* group"),
            "deepspeed.zero.GatheredParameters": means("meet", "* alone=enabled"),
            "horovod.torch.init": means("start_process", detail="nccl"),
            "horovod.torch.local_rank": means("rank_on_its_machine"),
            "deepspeed.init_distributed": means(
                "start_process", "backend=dist_backend * size=world_size rank", "nccl"
            ),
            "mmcv.runner.get_dist_info": _OF_OPEN_MMLAB["get_dist_info"],
            "mmcv.runner.master_only": _OF_OPEN_MMLAB["master_only"],
        },
    )
    | under("detectron2.utils.comm.", _OF_DETECTRON)
    | under("mmengine.dist.", _OF_OPEN_MMLAB)
    | under("horovod.torch.", _OF_HOROVOD),
    aliases={"deepspeed.comm": "torch.distributed"},
)

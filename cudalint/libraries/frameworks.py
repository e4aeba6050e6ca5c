"""Training frameworks: which of them may make a device current, and which never do."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_MAY_SET_THE_DEVICE = """
    accelerate.Accelerator accelerate.PartialState accelerate.state.PartialState
    deepspeed.initialize deepspeed.init_inference deepspeed.zero.Init
    lightning.Trainer lightning.pytorch.Trainer pytorch_lightning.Trainer
    lightning.Fabric lightning.fabric.Fabric lightning_fabric.Fabric
    ray.train.get_context ray.train.torch.get_device ray.train.torch.prepare_model
    transformers.Trainer transformers.TrainingArguments
    torch.distributed.device_mesh.init_device_mesh torch.distributed.init_device_mesh
    torch.distributed.device_mesh.DeviceMesh torch.distributed.DeviceMesh
    torch.distributed.tensor.init_device_mesh torch.distributed.tensor.DeviceMesh
    torch.distributed.fsdp.fully_shard torch.distributed._composable.fsdp.fully_shard
"""

LIBRARY = Library(
    "frameworks",
    under(
        "",
        {
            _MAY_SET_THE_DEVICE: means("lose_device"),
            "deepspeed.init_distributed": means("start_process"),
        },
    ),
)

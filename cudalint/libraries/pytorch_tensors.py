"""What PyTorch's tensor functions and methods do, by their last name. The rest run a kernel."""

from __future__ import annotations

import re


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


PACKAGE = "torch"
INSIDE = "torch."
TENSOR, DEVICE = "Tensor", "device"
DEVICE_CLASS = INSIDE + DEVICE

DEFAULT_TYPE = "cuda"
HOST_TYPE = "cpu"
HOST_TYPES = _names("cpu meta")
GPU_TYPES = _names("cuda xpu mtia npu")
UNIFIED_TYPE = "mps"
"""Often one choice among several, with no wait of its own, so its clocks are left alone."""

GPU_SETTINGS = ("cuda", "gpu", "nccl")
"""A setting that is compared with one of these equals it in any run that matters."""
GPU_ATTRIBUTES = _names("cuda synchronize accelerator")
"""As for these, which `hasattr` asks about."""
BLOCKING_BACK_END = "gloo"
"""Its collectives make the host wait, unlike NCCL's."""

MOVE, MOVE_TO_HOST, COPY, PIN = "to", "cpu", "copy_", "pin_memory"
TAKE_A_DEVICE = GPU_TYPES | _names(
    "to device device_index Device Stream set_device set_default_device"
)
DEVICE_INDEX, IS_ON_GPU = "get_device", "is_cuda"
DEVICE_ATTRIBUTE, STREAM_DEVICE_INDEX = "device", "device_index"
TYPE_OF_A_DEVICE, INDEX_OF_A_DEVICE, ID_OF_A_DEVICE = "type", "index", "id"
AS_ARRAY, RECORD_STREAM, NON_BLOCKING = "numpy", "record_stream", "non_blocking"
FORWARD, BACKWARD, STEP = "forward", "backward", "step"

METADATA = _names(
    """shape dtype device layout ndim nbytes itemsize names requires_grad is_cuda is_cpu is_meta
    is_leaf is_sparse grad_fn training config size dim numel nelement ndimension stride data_ptr
    element_size get_device is_contiguous is_pinned is_floating_point is_complex is_tensor
    storage_offset untyped_storage storage register_hook retain_grad result_type keys"""
)
"""These touch no data."""

VIEWS = _names(
    """T mT H data real imag view view_as reshape reshape_as flatten unflatten squeeze unsqueeze
    t transpose permute movedim swapaxes expand expand_as narrow select detach as_strided unfold
    diagonal split chunk unbind contiguous requires_grad_ detach_ share_memory_ Parameter
    squeeze_ unsqueeze_"""
)
"""These give the same memory, or usually do."""

PARTIAL_VIEWS = _names("narrow select as_strided diagonal split chunk unbind")
COMPANIONS = _names("grad weight bias")
"""Attributes that are tensors of their own, on the same device."""

MODULE_VIEWS = _names(
    """eval train children named_children modules named_modules zero_grad items values
    DistributedDataParallel DataParallel"""
)
MODES = _names("eval train")
"""These give the module itself."""
PLAIN_BASES = _names("object Module ABC")
"""Base classes that add no way to wait."""
MODULE_DATA = _names("parameters named_parameters buffers named_buffers state_dict")
HOOKS = _names("register_forward_pre_hook register_forward_hook")
FUNCTION = "torch.autograd.Function"
APPLY, SETS_UP_CONTEXT = "apply", "setup_context"
SAVES, SAVED = "save_for_backward", "saved_tensors"

HOLDERS = _names("Sequential ModuleList ModuleDict ParameterList")
"""Modules that are wherever their contents are."""

NAMED_LAYERS, LAYERS_IN_TURN = "ModuleDict", "Sequential"
OF_EACH_LAYER = _names("to cuda xpu eval train half float bfloat16")
"""On a holder, these give the holder itself."""
CASTS = _names("float half bfloat16 double")
HOST_READS = _names("item tolist numpy")

BLOCKING = _names(
    """equal allclose assert_close assert_allclose nonzero argwhere unique unique_consecutive
    masked_select bincount is_nonzero save"""
)
"""The host needs their result, or its size."""

SIZED_BY_DATA = _names("nonzero unique masked_select")
"""Those of them that give a tensor."""
BLOCKING_METHODS = BLOCKING - {"save"}
"""On an object of unknown origin, these show that it is a tensor."""
SELECTS = "where"
"""With one argument, it is `nonzero`."""

MAY_BLOCK = _names(
    """repeat_interleave one_hot multinomial histc inv inverse cholesky solve svd eig eigh lstsq
    pinv matrix_rank pack_padded_sequence pad_packed_sequence ctc_loss load"""
)
"""For some arguments, or to check for an error."""

LIGHT = _names(
    """add sub mul div neg abs pow sqrt rsqrt square exp log clamp clip relu sigmoid tanh round
    sum mean max min argmax argmin any all norm std var clone cat stack type type_as long int
    fill zero normal uniform random where masked_fill repeat flip pad astype copy"""
)
"""Their cost is small beside whatever else a stretch of code does."""

COMMON = _names(
    """softmax log_softmax topk sort argsort cumsum matmul mm bmm dot gather add_ sub_ mul_ div_
    zero_ fill_ clamp_"""
)
"""Further methods that show an object to be a tensor."""

REDUCTIONS = _names("sum mean max min norm")

ARRAY_WRITES = _names("fill put sort itemset")

MASKS = _names(
    "isnan isinf isfinite isclose eq ne lt le gt ge bool logical_and logical_or logical_not"
)

ALLOCATIONS = _names("empty empty_strided empty_like new_empty")
FILLS = _names(
    "zeros ones full rand randn randint randperm arange linspace logspace eye normal tril_indices"
)
FROM_HOST_DATA = _names("tensor as_tensor asarray new_tensor from_numpy")
ALWAYS_COPIES = "tensor"
FROM_LITERALS = _names("tensor new_tensor")

COMPUTING_MODULES = (
    "torch.nn.functional.",
    "torch.nn.utils.",
    "torch.nn.init.",
    "torch.linalg.",
    "torch.fft.",
    "torch.special.",
    "torch.sparse.",
    "torch.ops.",
    "torch.testing.",
    "torch.autograd.",
)
"""Where the functions that compute on tensors live, besides `torch` itself."""

LAYERS = "torch.nn."
OPTIMIZERS = "torch.optim."
SCHEDULERS = "torch.optim.lr_scheduler."
COLLECTIVES = "torch.distributed."
IN_PLACE_COLLECTIVE = "all_reduce"
COLLECTIVE = re.compile(r"all_(?:reduce|gather|to_all)\w*|reduce\w*|broadcast|i?send|i?recv")

"""What PyTorch's tensor functions and methods do, by their last name. The rest run a kernel."""

from __future__ import annotations


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


GPU_TYPES = _names("cuda xpu mtia npu")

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

MODULE_VIEWS = _names(
    """eval train parameters named_parameters buffers state_dict children modules zero_grad
    items values DistributedDataParallel DataParallel"""
)

HOLDERS = _names("Sequential ModuleList ModuleDict ParameterList")
"""Modules that are wherever their contents are."""

CASTS = _names("float half bfloat16 double")
HOST_READS = _names("item tolist numpy")

BLOCKING = _names(
    """equal allclose assert_close assert_allclose nonzero argwhere unique unique_consecutive
    masked_select bincount is_nonzero save"""
)
"""The host needs their result, or its size."""

MASKS = _names(
    "isnan isinf isfinite isclose eq ne lt le gt ge bool logical_and logical_or logical_not"
)

ALLOCATIONS = _names("empty empty_strided empty_like new_empty")
FILLS = _names(
    "zeros ones full rand randn randint randperm arange linspace logspace eye normal tril_indices"
)
FROM_HOST_DATA = _names("tensor as_tensor asarray new_tensor from_numpy")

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
COLLECTIVES = "torch.distributed."

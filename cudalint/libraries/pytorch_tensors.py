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
WITH_NO_INDEX = ("", HOST_TYPE, *sorted(GPU_TYPES))
UNIFIED_TYPE = "mps"
"""Often one choice among several, with no wait of its own, so its clocks are left alone."""

GPU_SETTINGS = ("cuda", "gpu", "nccl")
"""A setting that is compared with one of these equals it in any run that matters."""
GPU_ATTRIBUTES = _names("cuda synchronize accelerator")
"""As for these, which `hasattr` asks about."""
BLOCKING_BACK_END = "gloo"
"""Its collectives make the host wait, unlike NCCL's."""
HOST_BACK_ENDS = ("gloo", "mpi")
GPU_BACK_END, RANK_VARIABLE, LOCAL_RANK_VARIABLE = "nccl", "RANK", "LOCAL_RANK"
RANK_VARIABLES = RANK_VARIABLE, LOCAL_RANK_VARIABLE
LEAVE_NOTHING_QUEUED = (
    ("CUDA_LAUNCH_BLOCKING", "1"),
    ("CUDA_VISIBLE_DEVICES", ""),
    ("CUDA_VISIBLE_DEVICES", "-1"),
)
"""These settings of the environment make each launch block, or hide every GPU."""
HIDES_DEVICES = "_VISIBLE_DEVICES"

MOVE, MOVE_TO_HOST, COPY, PIN = "to", "cpu", "copy_", "pin_memory"
TAKE_A_DEVICE = GPU_TYPES | _names(
    "to device device_index Device Stream set_device set_default_device"
)
DEVICE_INDEX, IS_ON_GPU = "get_device", "is_cuda"
DEVICE_ATTRIBUTE, STREAM_DEVICE_INDEX = "device", "device_index"
TYPE_OF_A_DEVICE, INDEX_OF_A_DEVICE, ID_OF_A_DEVICE = "type", "index", "id"
AS_ARRAY, RECORD_STREAM, NON_BLOCKING = "numpy", "record_stream", "non_blocking"
FORWARD, BACKWARD, STEP, GRADIENT = "forward", "backward", "step", "grad"

SETS_THE_DEVICE = "set_device"
METADATA = _names(
    """shape dtype device layout ndim nbytes itemsize names requires_grad is_cuda is_cpu is_meta
    is_leaf is_sparse grad_fn training config size dim numel nelement ndimension stride data_ptr
    element_size get_device is_contiguous is_pinned is_floating_point is_complex is_tensor
    storage_offset untyped_storage storage register_hook retain_grad result_type keys
    strides flags"""
)
"""These touch no data."""

VIEWS = _names(
    """T mT H mH data real imag view view_as reshape reshape_as flatten unflatten squeeze unsqueeze
    t transpose permute movedim swapaxes expand expand_as narrow select detach as_strided unfold
    diagonal split chunk unbind contiguous requires_grad_ detach_ share_memory_ Parameter Variable
    squeeze_ unsqueeze_ adjoint broadcast_to conj moveaxis positive ravel resolve_conj resolve_neg
    swapdims tensor_split split_with_sizes hsplit vsplit dsplit slice_inverse coalesce indices
    row_indices col_indices crow_indices ccol_indices"""
)
"""These give the same memory, or usually do."""

PARTIAL_VIEWS = _names(
    """narrow select as_strided diagonal split chunk unbind tensor_split split_with_sizes hsplit
    vsplit dsplit"""
)
STRIDED_VIEWS = _names("t transpose permute movedim moveaxis swapaxes swapdims diagonal")
"""A copy to or from one goes through a pageable temporary."""
COMPACTS = _names("contiguous reshape flatten ravel")
"""These copy a strided view."""
MAKES_COMPACT = "contiguous"
"""It always does."""
COMPANIONS = _names("grad weight bias")
"""Attributes that are tensors of their own, on the same device."""

SUBMODULES = _names("children named_children modules named_modules")
MODULE_VIEWS = SUBMODULES | _names(
    "eval train zero_grad items values DistributedDataParallel DataParallel"
)
MODES = _names("eval train requires_grad_ share_memory")
"""These give the module itself."""
MODES_WITH_NO_FLAG = _names("eval share_memory")
PLAIN_BASES = _names("object Module ABC Callback")
"""Base classes that add no way to wait."""
PARAMETERS = _names("parameters named_parameters")
WEIGHTS = PARAMETERS | _names("buffers named_buffers")
GROUPS_OF_PARAMETERS = "param_groups"
WRAPPED = "module"
"""The attribute in which a wrapper for data parallelism keeps its model."""
HAVE_TENSORS = WEIGHTS | _names(f"train eval cuda zero_grad {GROUPS_OF_PARAMETERS} {WRAPPED}")
"""The attributes that show their owner to be a model or an optimizer."""
WEIGHTS_OF_A_LAYER = _names("weight bias")
MODULE_DATA = WEIGHTS | {"state_dict"}
GIVES_ITS_STATE, LOADS_WEIGHTS = "state_dict", "load_state_dict"
GIVE_NAMES = _names("named_parameters named_buffers named_children named_modules items")
"""Each item comes with its name, which is no data."""
RUNS_A_MODEL = _names("backward eval no_grad inference_mode register_forward_hook")
"""Code that calls one of these is training or evaluating something."""
PARAMETER = "Parameter"
ASYNC, GIVES_THE_RANK = "async_op", "get_rank"
BATCH = "batch_isend_irecv"
ALWAYS_ASYNC = _names(f"isend irecv {BATCH}")
BARRIER = "barrier"
MEETINGS = {
    BARRIER: 0,
    **dict.fromkeys(_names("all_reduce all_gather all_gather_into_tensor all_gather_object"), 2),
    **dict.fromkeys(_names("reduce_scatter reduce_scatter_tensor"), 3),
    "all_to_all": 2,
    "all_to_all_single": 4,
}
"""Every rank makes the same call. Each with the position of its group."""
THE_WHOLE_JOB = ".WORLD"
WITH_A_ROOT = {
    **dict.fromkeys(_names("broadcast broadcast_object_list"), 2),
    **dict.fromkeys(_names("reduce gather gather_object scatter scatter_object_list"), 3),
}
TAKES_TEXT = _names("prompt text num_inference_steps")
"""A module with one of these keywords is a pipeline, which ends on the host."""
SAVES_A_FILE, LOADS_ONTO = "save", "map_location"
HOOKS = _names("register_forward_pre_hook register_forward_hook")
TRAINING_HOOKS = _names(
    """register_hook register_post_accumulate_grad_hook register_backward_hook
    register_full_backward_hook register_step_pre_hook register_step_post_hook"""
)
HOOKS_SAVED = "torch.autograd.graph.saved_tensors_hooks"
FUNCTION = "torch.autograd.Function"
APPLY, SETS_UP_CONTEXT = "apply", "setup_context"
DATA_PARALLEL, DEVICES_OF_A_MODEL = "DistributedDataParallel", "device_ids"
SAVES, SAVED = "save_for_backward", "saved_tensors"

WITH_NO_WEIGHTS = tuple(
    """Loss ReLU GELU SiLU Sigmoid Tanh Softmax Dropout Identity Flatten Upsample Pool1d Pool2d
    Pool3d Similarity Distance""".split()
)
"""How the names of such layers end."""
HOLDERS = _names("Sequential ModuleList ModuleDict ParameterList")
"""Modules that are wherever their contents are."""

ADDS_A_LAYER, CHILDREN = "add_module", _names("children named_children")
THROUGH_LAYERS = CHILDREN | _names("modules named_modules apply")
NAMED_LAYERS, LAYERS_IN_TURN = "ModuleDict", "Sequential"
OF_EACH_LAYER = _names("to cuda xpu eval train half float bfloat16")
"""On a holder, these give the holder itself."""
OF_ANY_TENSOR = _names("cpu to detach item numpy tolist block_until_ready record_stream")
CASTS = _names("float half bfloat16 double")
USUAL_TYPE = "float"
GIVES_ITS_NUMBER, GIVES_ITS_ADDRESS = "item", "data_ptr"
ADDRESS, RAW_STREAM = f"{GIVES_ITS_ADDRESS}()", "cuda_stream"
"""What native code is handed in place of a tensor, and of a stream."""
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

CHECKS_ON_THE_HOST = _names(
    """cholesky inv inverse solve eig eigvals eigh eigvalsh lstsq pinv pinverse matrix_rank svdvals
    cond tensorinv tensorsolve lu_factor ldl_factor ldl_factor_ex ldl_solve matrix_exp svd_lowrank
    pca_lowrank combinations corrcoef cov istft unravel_index to_sparse ctc_loss
    gaussian_nll_loss"""
)
"""They give a tensor, and always wait on the way, mostly to check for an error."""
MAY_BLOCK = _names(
    """repeat_interleave one_hot histc svd lu cholesky_inverse cholesky_solve matrix_power mode isin
    pack_padded_sequence pad_packed_sequence load"""
)
"""For some arguments."""
REPEATS, SIZE_OF_THE_RESULT = "repeat_interleave", "output_size"
ONE_HOT = "one_hot"
CONVERTS, CLIPS, SCALES = "type", "clip_grad_norm_", "scale"
USE_GRADIENTS = "clip_grad_"
LIGHT = _names(
    """add sub mul div neg abs pow sqrt rsqrt square exp log clamp clip relu sigmoid tanh round
    sum mean max min argmax argmin any all norm std var clone cat stack type type_as long int
    fill zero normal uniform random where masked_fill repeat flip pad astype copy minimum maximum"""
)
"""Their cost is small beside whatever else a stretch of code does."""

ELEMENT_WISE = _names(
    """absolute negative divide true_divide floor_divide multiply subtract rsub remainder fmod fmax
    fmin ceil floor trunc frac sign sgn reciprocal clamp_min clamp_max nan_to_num lerp addcmul
    addcdiv sin cos tan sinh cosh asin acos atan atan2 asinh acosh atanh erf erfc erfinv exp2 expm1
    log2 log10 log1p logit logaddexp hypot copysign angle deg2rad rad2deg logical_xor bitwise_and
    bitwise_or bitwise_xor bitwise_not fliplr flipud byte char short cfloat cdouble roll rot90 tile
    greater greater_equal less less_equal not_equal arccos arcsin arctan arctan2 sinc signbit xlogy
    heaviside float_power lgamma digamma bernoulli diag_embed masked_scatter"""
)
"""They are light too, but too many other objects have methods of these names."""

LESS_COMMON = _names(
    """addbmm addmv addr mv vdot outer inner kron cross diff aminmax cummax cummin logcumsumexp
    count_nonzero median nanmedian kthvalue msort renorm scatter_reduce"""
)
"""Likewise, and they are not light."""

COMMON = _names(
    """softmax log_softmax topk sort argsort cumsum matmul mm bmm dot gather add_ sub_ mul_ div_
    zero_ fill_ clamp_ cumprod addmm baddbmm index_select index_add index_add_ index_copy
    index_copy_ index_fill_ scatter_ scatter_add scatter_add_ take_along_dim amax amin logsumexp
    prod nansum nanmean tril triu sin cos floor ceil sign reciprocal erf log2 log10 log1p exp2 expm1
    clamp_min clamp_max nan_to_num lerp lerp_ addcmul addcmul_ addcdiv addcdiv_"""
)
"""Further methods that show an object to be a tensor."""

PRODUCTS = _names(
    "matmul mm bmm addmm baddbmm einsum linear conv1d conv2d conv3d scaled_dot_product_attention"
)
ONE_PASS = (COMMON | LESS_COMMON) - PRODUCTS - _names("sort argsort topk")
"""These go through their data about once."""
OUT = "out"
"""The keyword for where a result goes, which kernels and other libraries have too."""
ON_LISTS, BY_INDEX = "_foreach_", "index_"
OVERWRITE = _names("copy_ zero_ fill_ normal_ uniform_ random_")
"""In place, with no regard for what was there."""

JOIN_A_LIST = _names("cat concat concatenate stack hstack vstack")
NO_METHODS = _names("cat stack pad normal uniform random zero fill astype")
"""An object that has one of these is no tensor."""
ARITY = {"log": 0, "gather": 2, "sub": 1}
"""With other arguments, these are a logger's, a communicator's or a pattern's."""
REDUCTIONS = _names("sum mean max min norm any all")

ARRAY_WRITES = _names("fill put sort itemset")

MASKS = _names(
    "isnan isinf isfinite isclose eq ne lt le gt ge bool logical_and logical_or logical_not"
)

ALLOCATIONS = _names("empty empty_strided empty_like new_empty")
LIKE_ITS_OWNER = _names("new_empty new_zeros new_ones new_full")
FILLS = _names(
    "zeros ones full rand randn randint randperm arange linspace logspace eye normal tril_indices"
)
SIZED = _names("empty zeros ones full rand randn randint randperm arange eye")
"""A tensor among their arguments is read as a number."""
FROM_HOST_DATA = _names("tensor as_tensor asarray new_tensor from_numpy")
SHARES = _names("as_tensor asarray from_numpy")
ALWAYS_COPIES, ALLOCATES = "tensor", "empty"
FROM_LITERALS = _names("tensor new_tensor")

CUSTOM_OPERATORS = "torch.ops."
COMPUTING_MODULES = (
    "torch.nn.functional.",
    "torch.nn.attention.flex_attention.flex_",
    "torch.nn.utils.",
    "torch.nn.init.",
    "torch.linalg.",
    "torch.fft.",
    "torch.special.",
    "torch.sparse.",
    CUSTOM_OPERATORS,
    "torch.testing.",
    "torch.autograd.",
)
"""Where the functions that compute on tensors live, besides `torch` itself."""

RESHAPERS = ("einops.rearrange", "einops.repeat", "einops.reduce", "einops.einsum")
"""They only call a tensor's own methods."""
LAYERS = "torch.nn."
MODULE = f"{LAYERS}Module"
OPTIMIZERS = "torch.optim."
ON_THE_HOST = ("torch.optim.lr_scheduler.", "torch.autograd.profiler.record_function")
"""These lie among the others, and queue nothing."""
COLLECTIVES = "torch.distributed."
QUESTIONS = ("get_", "is_")
"""How the names of its functions start that involve no other rank."""
OPERANDS = """output output_tensor output_tensor_list tensor_list tensor input input_tensor
    input_list input_tensor_list""".split()
"""A collective's keywords for its data, in the order of its parameters."""
OLDER_NAMES = {
    "_all_gather_base": "all_gather_into_tensor",
    "_reduce_scatter_base": "reduce_scatter_tensor",
}
SENDS = "isend"
TAKES_TWO_TENSORS = _names("all_gather_into_tensor all_to_all_single reduce_scatter_tensor")
TAKES_ONE_TENSOR = _names("all_reduce broadcast reduce send recv isend irecv")
TAKES_A_TENSOR_FIRST = TAKES_ONE_TENSOR | TAKES_TWO_TENSORS | {"reduce_scatter"}
FILL_A_LIST = _names("all_gather all_to_all")
ONLY_RECEIVE = _names("recv irecv")
MAY_ONLY_READ = _names("send isend broadcast reduce")
"""On the rank that sends."""
COLLECTIVE = re.compile(r"all_(?:reduce|gather|to_all)\w*|reduce\w*|broadcast|i?send|i?recv")

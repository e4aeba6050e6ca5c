"""What an operation does to its arguments, from its schema."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from torch._C import DispatchKey

_ONLY_ALLOCATE = ("empty", "new_empty", "_efficientzerotensor")
_TOUCH_NO_DATA = """is_pinned set_ resize_ resize_as_ detach_ as_strided_ squeeze_ unsqueeze_ t_
    transpose_ requires_grad_ is_same_size is_set_to _has_compatible_shallow_copy_type""".split()
_GIVE_A_NUMBER = ("_local_scalar_dense", "item", "equal", "allclose", "is_nonzero")
_BY_INDEX = ("index", "_index", "_unsafe_index", "scatter", "gather", "embedding", "take", "put")
_COPIES = ("copy_", "_to_copy", "to")


class Operand(NamedTuple):
    position: int
    name: str
    is_write: bool


class Schema(NamedTuple):
    name: str
    operands: tuple[Operand, ...]
    has_other_tensors: bool
    """Whether it takes any whose data it leaves alone."""
    always_works: bool
    """Otherwise it has done something only if its result has memory of its own."""
    fills_its_result: bool
    is_by_index: bool
    """Whether it touches only some elements of its first argument."""
    is_a_copy: bool


@cache
def schema_of(operation: Any) -> Schema | None:
    """`None` for one that leaves data alone, or whose streams are its own affair."""
    schema = getattr(operation, "_schema", None)
    if schema is None or operation.namespace in ("profiler", "prim") or "c10d" in schema.name:
        return None
    name = schema.name.partition("::")[2]
    if name in _TOUCH_NO_DATA or _is_always_a_view(operation):
        return None
    operands = [
        Operand(position, each.name, bool(each.alias_info and each.alias_info.is_write))
        for position, each in enumerate(schema.arguments)
        if "Tensor" in str(each.type)
    ]
    count = len(operands)
    if name.endswith("_like") or name.startswith("new_") or operation.namespace != "aten":
        operands = [each for each in operands if each.is_write and operation.namespace == "aten"]
    elif name.endswith("_as") or name == "to":
        operands = operands[:1]  # The other gives only its type or its shape.
    return Schema(
        name,
        tuple(operands),
        len(operands) < count,
        name in _GIVE_A_NUMBER or any(each.is_write for each in operands),
        not name.startswith(_ONLY_ALLOCATE),
        name.startswith(_BY_INDEX),
        name in _COPIES,
    )


def _is_always_a_view(operation: Any) -> bool:
    """One that is made of others, as `reshape` and `to` are, may copy."""
    composite = DispatchKey.CompositeImplicitAutograd
    return bool(operation.is_view and not operation.has_kernel_for_dispatch_key(composite))

"""Python's functions that look into objects and make classes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.flow.language import containers, imports, objects, predicates, scopes, special
from cudalint.flow.language.invocation import Invocation, action, perform
from cudalint.flow.state import reach
from cudalint.flow.state.paths import boolean
from cudalint.flow.state.values import (
    NO,
    NONE,
    YES,
    Class,
    Const,
    Instance,
    Mapping,
    Sequence,
    Super,
    Unknown,
    Value,
    key_of,
    text,
)
from cudalint.libraries import naming, python, pytorch_tensors, registry
from cudalint.libraries.meaning import means
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter


@action
def get_attribute(m: Interpreter, call: Invocation) -> Value:
    name, owner = text(call["name"]), call["owner"]
    if name is not None:
        return objects.attribute(m, owner, name, call.site.node)
    is_a_dtype = any(naming.DTYPE_NAME.search(getattr(each, "label", "")) for each in call.values)
    if getattr(owner, "dotted", "") == pytorch_tensors.PACKAGE and not is_a_dtype:
        perform(m, registry.DEFAULT, means("lose_device"), call)  # It may be any back end's.
        return objects.attribute(m, owner, pytorch_tensors.DEFAULT_TYPE, call.site.node)
    if isinstance(owner, Instance):
        m.trail.has_gaps = True
    picked = objects.part_of(m, owner, "", key_of(call["name"]))
    picked.may_wait = imports.has_a_member_that_waits(m, owner)
    return picked


@action
def set_attribute(m: Interpreter, call: Invocation) -> None:
    if (name := text(call["name"])) is not None:
        special.assign(m, call["owner"], name, call["value"], call.site.node)


@action
def has_attribute(m: Interpreter, call: Invocation) -> Value:
    owner, name = call["owner"], text(call["name"])
    is_true = m.symbols.fact("hasattr", key_of(owner), key_of(call["name"]))
    path = f"{getattr(owner, 'dotted', '')}.{name}"
    asks_for_a_tensor = name in pytorch_tensors.OF_ANY_TENSOR  # As `isinstance` may.
    asks_for_a_tensor |= owner.is_data and name in naming.HOST_COPIES
    if asks_for_a_tensor or name in pytorch_tensors.GPU_ATTRIBUTES or registry.meaning_of(path):
        m.assume(is_true)
    if isinstance(owner, Instance) and name in owner.attributes:
        return YES
    return boolean(is_true)


@action
def update_wrapper(m: Interpreter, call: Invocation) -> Value:
    objects.set_attribute(m, call["wrapper"], "__wrapped__", call["wrapped"])
    return call["wrapper"]


@action
def super_(m: Interpreter, call: Invocation) -> Value:
    function = m.frame.function
    return Super(m.frame.receiver, function.owner) if function and function.owner else Unknown()


@action
def make_record(m: Interpreter, call: Invocation) -> Value:
    made = Instance(Class("", scopes.Scope("class", m.module), [], fields=[]))
    made.attributes = dict(call.keywords)
    return call.keywords.get("default") or made


@action
def replace_fields(m: Interpreter, call: Invocation) -> Value:
    if call.is_open or not isinstance(original := call["value"], Instance):
        for value in call.values:
            reach.share(value)
        return Unknown()
    copy = objects.copy_of(original)
    for name, value in call.keywords.items():
        objects.set_attribute(m, copy, name, value)
    return copy


@action
def make_member(m: Interpreter, call: Invocation) -> Value:
    """A member of an enumeration is taken for its value, and this one's is its name."""
    targets = getattr(call.site.node.parent, "targets", ())
    return Const(op.dotted_name(targets[0]).lower()) if targets else Unknown()


@action
def named_tuple(m: Interpreter, call: Invocation) -> Value:
    names = " ".join(text(part) or "" for part in containers.contents(m, call["fields"]))
    fields = names.replace(",", " ").split()
    return Class("", scopes.Scope("class", m.module), [], is_record=True, fields=fields)


@action
def is_tensor(m: Interpreter, call: Invocation) -> Value:
    of = scopes.imported(m, pytorch_tensors.INSIDE + pytorch_tensors.TENSOR)
    asked = Invocation(call.site, [call["value"], of])
    return perform(m, *registry.FUNCTIONS["builtins.isinstance"], asked)


@action
def is_instance(m: Interpreter, call: Invocation) -> Value:
    value, classes = call["value"], containers.contents(m, call["classes"])
    names = {getattr(each, "label", "") or getattr(each, "name", "") for each in classes}
    if isinstance(value, Const):
        is_of = _is_a_constant_of(value, classes, names)
        return is_of or boolean(m.symbols.fact("isinstance", key_of(value), *map(key_of, classes)))
    if isinstance(value, Instance) and (is_of := _is_of_a_class_in_sight(value, classes)):
        return is_of
    if isinstance(value, (Sequence, Mapping)) and (kind := _is_such_a_container(m, value, names)):
        return kind
    if (answer := m.gpu.test("isinstance", value, call["classes"])) is not None:
        return boolean(answer)
    is_one = m.symbols.fact("isinstance", key_of(value), frozenset(names))
    is_one &= ~predicates.compare(m, value, "is", NONE)
    if pytorch_tensors.TENSOR in names:
        m.prefer(is_one)  # A helper that moves tensors, and passes the rest by, is handed some.
    return boolean(is_one)


def _is_a_constant_of(value: Const, classes: list[Value], names: set[str]) -> Value | None:
    """`None` if one of the classes is not known by a name, as that in a parameter is not."""
    if any(isinstance(value.value, python.CLASSES_OF_CONSTANTS.get(each, ())) for each in names):
        return YES
    return NO if all(isinstance(e, Class) or getattr(e, "dotted", "") for e in classes) else None


def _is_of_a_class_in_sight(value: Instance, classes: list[Value]) -> Value | None:
    """One that a caller has made may be of a subclass."""
    lineage = {each.scope.piece or each for each in objects.lineage(value.of)}
    asked = [each.scope.piece or each for each in classes if isinstance(each, Class)]
    if not lineage.isdisjoint(asked):
        return YES
    is_told = len(asked) == len(classes) and value.origin != "caller"
    is_whole = all(
        type(base) is Class or getattr(base, "importer", base) is None
        for each in objects.lineage(value.of)
        for base in each.bases
    )
    return NO if is_told and is_whole else None


def _is_such_a_container(m: Interpreter, value: Value, classes: set[str]) -> Value | None:
    """So that a helper which walks a tree takes one of its branches, and never none."""
    if isinstance(value, Mapping):
        if not classes.isdisjoint(python.MAPPING_CLASSES):
            return YES
        return NO if classes <= {pytorch_tensors.TENSOR, "list", "tuple"} else None
    asked = classes.intersection(python.SEQUENCE_CLASSES)
    if asked in ({"list"}, {"tuple"}):
        is_a_list = m.symbols.fact("is a list", value)
        return boolean(is_a_list if "list" in asked else ~is_a_list)
    return None if asked == {"deque"} else Const(bool(asked))

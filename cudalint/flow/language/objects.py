"""Attributes, classes and their instances."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cudalint.flow.language import imports, registries, scopes, special
from cudalint.flow.language.invocation import Invocation
from cudalint.flow.state import reach
from cudalint.flow.state.values import (
    NONE,
    UNBOUND,
    Choice,
    Class,
    Const,
    Function,
    Instance,
    Mapping,
    Native,
    Partial,
    Sequence,
    Super,
    Unknown,
    Value,
    any_of,
    is_none,
    key_of,
)
from cudalint.libraries import frameworks, python, pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.language.interpreter import Interpreter
    from cudalint.index.units import Unit
    from cudalint.syntax import operations as op


def attribute(m: Interpreter, owner: Value, name: str, node: op.Node) -> Value:
    if type(owner) is Choice:
        return m.each(m.without(owner, is_none), partial(_attribute, m, name=name, node=node))
    return _attribute(m, owner, name, node)


def set_attribute(m: Interpreter, owner: Value, name: str, value: Value) -> None:
    reach.keep(value)
    for option in m.split(owner):
        if isinstance(option, Class):
            scopes.bind(m, name, value, option.scope)
        elif isinstance(option, Unknown):
            is_new = isinstance(option, Instance)
            old = option.attributes.get(name) or (UNBOUND if is_new else member_of(m, option, name))
            option.attributes[name] = m.written(value, old)


def part_of(m: Interpreter, owner: Value, name: str, key: Hashable) -> Unknown:
    part = Unknown(name, m.symbols.key("part", key_of(owner), key))
    if isinstance(owner, Unknown):
        part.origin, part.is_handed = owner.origin, owner.is_handed
        if name not in pytorch_tensors.METADATA:
            part.timed_at = owner.timed_at
    return part


def lineage(of: Class) -> list[Class]:
    """The class and those of its bases that are in sight."""
    classes = [of]
    for each in classes:
        for base in each.bases:
            if type(base) is Class and base not in classes:
                classes.append(base)
    return classes


def derives_from(of: Class, path: str | tuple[str, ...]) -> bool:
    """From a class out of sight, whose dotted path starts so."""
    bases = (base for each in lineage(of) for base in each.bases)
    return any(getattr(each, "dotted", "").startswith(path) for each in bases)


def is_an_enumeration(of: Class) -> bool:
    return derives_from(of, python.ENUMS)


def class_attribute(
    m: Interpreter, of: Class, name: str, after: Class | None = None
) -> Value | None:
    classes = lineage(of)
    for each in classes[classes.index(after) + 1 :] if after in classes else classes:
        if value := scopes.own_value(m, each.scope, name):
            return value
    return None


def special_method(m: Interpreter, instance: Instance, name: str) -> Value | None:
    method = class_attribute(m, instance.of, name)
    return method and Partial(method, [instance])


def fields(of: Class) -> list[str]:
    names: list[str] = []
    for each in reversed(lineage(of)):
        if each.fields is None and each.scope.piece:
            children = each.scope.piece.children
            each.fields = [
                name for child in children if child.shows("field") for name in child.binds
            ]
        names += each.fields or [] if each.is_record else []
    return list(dict.fromkeys(names))


def field_values(m: Interpreter, instance: Instance) -> list[Value]:
    return [m.narrow(instance.attributes.get(name, NONE)) for name in fields(instance.of)]


def instantiate(m: Interpreter, of: Class, call: Invocation) -> Instance:
    instance = Instance(of)
    if m.is_declaring and any(derives_from(of, each) for each in python.DICTS):
        instance.role = Mapping(is_open=True, declared_by=registries.declaring_statement(m))
    if initialise := special_method(m, instance, "__init__"):
        m.call(initialise, replace(call, is_discarded=False))
    elif of.is_record:
        _fill_fields(m, instance, call)
    else:
        for value in call.values:
            reach.share(value)
    if m.is_declaring:
        forget_changeable(instance)
    return instance


def copy_of(original: Instance) -> Instance:
    copy = Instance(original.of)
    copy.attributes, copy.role = dict(original.attributes), original.role
    return copy


def forget_changeable(instance: Instance) -> None:
    """Any of its methods may have run since it was made, and so may those of what it holds."""
    for each in reach.within([instance]):
        if isinstance(each, Instance):
            _forget_own(each)


def _forget_own(instance: Instance) -> None:
    for each in lineage(instance.of):
        for piece in each.scope.piece.children if each.scope.piece else ():
            if piece.name not in ("", "__init__", "__post_init__"):
                forget_assigned(instance, piece)
    for value in instance.attributes.values():
        for option in any_of(value):
            if isinstance(option, Mapping) or (isinstance(option, Sequence) and not option.items):
                option.is_open = True


def forget_assigned(instance: Instance, piece: Unit) -> None:
    """A function that was not followed may have changed these flags and counters."""
    for name in piece.stores:
        value = instance.attributes.get(name, NONE)
        options = any_of(value)
        if all(type(each) is Const or each is UNBOUND or each.is_setting for each in options):
            instance.attributes[name] = Unknown(name)


def _fill_fields(m: Interpreter, instance: Instance, call: Invocation) -> None:
    given = dict(zip(fields(instance.of), call.positional, strict=False)) | call.keywords
    for name in fields(instance.of):
        value = given.get(name) or class_attribute(m, instance.of, name)
        if isinstance(value, Unknown) and "default_factory" in value.attributes:
            value = m.call(value.attributes["default_factory"], Invocation(call.site))
        elif name not in given and (call.is_open or value is None):
            value = Unknown(name, origin="caller" if call.from_outside else "")
        set_attribute(m, instance, name, value or NONE)
    if finish := special_method(m, instance, "__post_init__"):
        m.call(finish, Invocation(call.site))


def _attribute(m: Interpreter, owner: Value, name: str, node: op.Node) -> Value:
    if type(owner) is Instance:
        stored = owner.attributes.get(name, UNBOUND)
        if type(stored) is Choice:
            return m.each(stored, partial(_or_inherited, m, owner, name, node))
        return _or_inherited(m, owner, name, node, stored)
    if isinstance(owner, Unknown):
        if name in owner.attributes:
            return m.narrow(owner.attributes[name])
    elif isinstance(owner, Class):
        return _bound(m, class_attribute(m, owner, name), owner, name, node)
    elif type(owner) is Native and owner.methods and name in owner.methods:
        return owner.methods[name]
    elif isinstance(owner, Super):
        of = owner.instance.of if isinstance(owner.instance, Instance) else owner.after
        found = class_attribute(m, of, name, owner.after)
        return _bound(m, found, owner.instance, name, node) if found else member_of(m, owner, name)
    if type(owner) is Unknown and owner.role is None and name not in frameworks.TELLS_THE_RANK:
        return member_of(m, owner, name)
    return m.gpu.attribute(owner, name, node) or member_of(m, owner, name)


def _or_inherited(
    m: Interpreter, instance: Instance, name: str, node: op.Node, own: Value
) -> Value:
    return _inherited(m, instance, name, node) if own is UNBOUND else own


def _inherited(m: Interpreter, instance: Instance, name: str, node: op.Node) -> Value:
    found = class_attribute(m, instance.of, name)
    if found is None:
        member = instance.items.get("." + name)
        if member is None and name in frameworks.HOLDS_THE_RANK:
            member = m.gpu.attribute(instance, name, node)
        member = member or member_of(m, instance, name)
        return instance.items.setdefault("." + name, member)
    return m.each(found, lambda option: _bound(m, option, instance, name, node))


def _bound(m: Interpreter, found: Value | None, owner: Value, name: str, node: op.Node) -> Value:
    if found is None or found is UNBOUND:
        return member_of(m, owner, name)
    if got := special.call(m, found, "__get__", node, *_as_a_descriptor_sees(owner)):
        return got
    marks = found.marks if isinstance(found, Function) else frozenset[str]()
    if not isinstance(found, (Function, Native)) or "static" in marks:
        return found
    if "class" in marks:
        return Partial(found, [owner.of if isinstance(owner, Instance) else owner])
    if isinstance(owner, Class):
        return found
    if "property" in marks:
        return m.call(found, Invocation(m.site(node), [owner]))
    if "kept property" in marks:
        value = m.call(found, Invocation(m.site(node), [owner]))
        set_attribute(m, owner, name, value)
        return value
    return Partial(found, [owner])


def _as_a_descriptor_sees(owner: Value) -> tuple[Value, Value]:
    return (owner, owner.of) if isinstance(owner, Instance) else (NONE, owner)


def member_of(m: Interpreter, owner: Value, name: str) -> Value:
    """An attribute that is out of sight. Calling it calls a method of its owner."""
    member: Value
    if isinstance(owner, Unknown) and owner.dotted:
        member = scopes.imported(m, f"{owner.dotted}.{name}", owner.importer)
        if (definition := imports.resolved(m, member)) is not member:
            return definition
    else:
        member = part_of(m, owner, name, name)
    return attached(owner, name, member)


def attached(owner: Value, name: str, member: Value) -> Value:
    """From now on it is that attribute of its owner."""
    if isinstance(member, Unknown):
        member.owner, member.label = owner, name
        if isinstance(owner, Unknown) and not isinstance(owner, Instance):
            owner.attributes[name] = member
    return member

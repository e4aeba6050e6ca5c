"""What a project does with the stream that one of its objects keeps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cudalint.libraries import naming, pytorch_tensors
from cudalint.syntax import operations as op

if TYPE_CHECKING:
    from cudalint.flow.state.modules import Sight
    from cudalint.index.units import Unit


def may_be_joined(sight: Sight, of: Unit, attribute: str) -> bool:
    """Anything counts but entering it, making it wait, and marking one's own work on it."""
    names, callers = sight.uses.names, sight.project.callers
    own = [each for units in names.members(of).values() for each in units if each.kind == "def"]
    files = dict.fromkeys(each.file for each in (*names.lineage(of), *callers.users(of)))
    for unit in (each for file in files for each in file.runnable()):
        if attribute in unit.attributes.split() and (
            unit not in own or _joins(sight, unit, attribute)
        ):
            return True
    return any(_waits_for_the_device(sight, each) for each in own)


def _nodes_of(sight: Sight, unit: Unit) -> list[op.Node] | None:
    module = sight.module(unit.file)
    return [node for top in module.program.lower(unit) for node in top.walk()] if module else None


def _joins(sight: Sight, method: Unit, attribute: str) -> bool:
    nodes = _nodes_of(sight, method)
    uses = (e for e in nodes or () if isinstance(e, op.Attribute) and e.name == attribute)
    return nodes is None or not all(_is_harmless(each, method) for each in uses)


def _is_harmless(use: op.Attribute, method: Unit) -> bool:
    parent = use.parent
    if isinstance(parent, op.Call):
        return parent.callee is use  # The back end's function of the same name.
    if isinstance(parent, op.Attribute):
        is_a_mark = parent.name == "record_event" and method.shows("stream_context")
        return is_a_mark or parent.name in naming.MAKE_A_STREAM_WAIT
    if isinstance(parent, op.Argument):
        callee = getattr(getattr(parent.parent, "callee", None), "name", "")
        return callee in (naming.ENTERS_A_STREAM, pytorch_tensors.RECORD_STREAM)
    is_set = isinstance(parent, op.Assign) and use in parent.targets
    return is_set or isinstance(parent, (op.Compare, op.If))


def _waits_for_the_device(sight: Sight, method: Unit) -> bool:
    """A `synchronize` on a variable is an event's, or the stream would have been named."""
    if method.shows("barrier"):
        return True
    nodes = _nodes_of(sight, method) if method.shows("blocks") else None
    waits = (e for e in nodes or () if isinstance(e, op.Attribute) and e.name == naming.WAIT)
    return any(not isinstance(each.owner, op.Name) for each in waits)

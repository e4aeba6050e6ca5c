"""Names the user's own code in messages."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cudalint.libraries import pytorch_tensors

if TYPE_CHECKING:
    from cudalint.flow.gpu.observations.base import Observation
    from cudalint.flow.gpu.remedies.spelling import Names
    from cudalint.flow.gpu.state.values import Device, Memory
    from cudalint.flow.state.sites import Site
    from cudalint.rules.common.declaration import Report
    from cudalint.syntax import operations as op

ON_A_GPU = "it runs on a GPU"
_LONGEST = 48


def quoted(node: op.Node | None, otherwise: str = "the event") -> str:
    text = " ".join(node.text.split()) if node else ""
    return f"`{text}`" if 0 < len(text) <= _LONGEST else otherwise


def called(site: Site, otherwise: str = "this call") -> str:
    """A call, or only its callee if the whole is long."""
    callee = getattr(site.node, "callee", None)
    if getattr(callee, "name", "") in pytorch_tensors.HOOKS:
        return "the module's forward pass"  # Its call is out of sight.
    return quoted(site.node, quoted(callee, otherwise))


def spelled_in(site: Site, names: list[str]) -> str | None:
    """The first of some variables that the site's own code mentions."""
    code = site.at_home.node.text
    return next((n for n in names if re.search(rf"(?<![\w.]){re.escape(n)}\b", code)), None)


def tensor_name(site: Site, names: Names, memory: Memory, otherwise: str = "a tensor") -> str:
    holders = names.of(memory)
    name = spelled_in(site, holders) or next(iter(holders), None)
    return f"`{name}`" if name else otherwise


def device_name(device: Device, otherwise: str = "another device") -> str:
    return otherwise if device.literal is None else f"{device.type}:{device.literal}"


def with_its_void_test(seen: Observation, report: Report) -> Report:
    """The user can see a wait, so the report has to say why that does not run."""
    if seen.void_test is None:
        return report
    test = quoted(seen.void_test.node, "a test of the device")
    note = "a torch.device equals no string, and cuda:0 is not cuda: compare its `.type`"
    return report._replace(
        message=f"{report.message}; the two sides of {test} are never equal",
        notes=[*report.notes, (seen.void_test, note)],
    )


def callers(site: Site) -> list[tuple[Site, str]]:
    return [(caller, "called from here") for caller in site.callers()][:2]

"""Names the user's own code in messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cudalint.flow.gpu_values import Device
    from cudalint.flow.observations import Site
    from cudalint.syntax import operations as op

_LONGEST = 48


def quoted(node: op.Node | None, otherwise: str = "the event") -> str:
    text = " ".join(node.text.split()) if node else ""
    return f"`{text}`" if 0 < len(text) <= _LONGEST else otherwise


def called(site: Site) -> str:
    """A call, or only its callee if the whole is long."""
    callee = getattr(site.node, "callee", None)
    return quoted(site.node, quoted(callee, "this call"))


def device_name(device: Device, otherwise: str = "another device") -> str:
    return otherwise if device.literal is None else f"{device.type}:{device.literal}"


def callers(site: Site) -> list[tuple[Site, str]]:
    return [(caller, "called from here") for caller in site.callers()][:2]

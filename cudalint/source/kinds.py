"""The kinds of file that hold Python among other things."""

from __future__ import annotations

import os
from typing import Literal

from cudalint.source.document import Document

Kind = Literal["notebook", "markdown", "rest"]
KINDS: dict[str, Kind] = {
    ".ipynb": "notebook",
    ".md": "markdown",
    ".markdown": "markdown",
    ".rst": "rest",
}


def kind_of(path: str) -> Kind | None:
    return None if path.endswith(".py") else KINDS.get(os.path.splitext(path)[1].lower())


def decode(path: str, data: bytes) -> Document:
    kind = kind_of(path)
    if kind is None:
        return Document.decode(path, data)
    from cudalint.source.embedded import Embedded

    wide = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
    try:
        encoding = wide.get(data[:2], "utf-8")
        saved = data.decode(encoding)
    except UnicodeDecodeError:
        # A page declares no encoding, and this one gives every byte back as it was.
        encoding, saved = "latin-1", data.decode("latin-1")
    return Embedded(path, saved, encoding, kind)

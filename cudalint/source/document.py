"""A file's code as the analysis sees it, and the way back to the file's own bytes."""

from __future__ import annotations

import codecs
import io
import re
from functools import cached_property

from cudalint.core.coverage import Covered
from cudalint.core.edits import Edit, apply_edits
from cudalint.core.errors import NotAnalysedError
from cudalint.core.finding import Finding
from cudalint.core.lines import LineIndex

_NEWLINE = re.compile(r"\r\n?|\n")
MAX_CODE = 10_000_000
TOO_LARGE = "the file has more than 10 MB of code, which is the limit"
_BOM = "\ufeff"
_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Document:
    """`saved` is the text as it is in the file; `text` has no BOM and only line feeds."""

    def __init__(self, path: str, saved: str, encoding: str = "utf-8") -> None:
        self.path = path
        self.saved = saved
        self.encoding = encoding
        text = saved.removeprefix(_BOM)
        self.text = _NEWLINE.sub("\n", text) if "\r" in text else text

    @classmethod
    def decode(cls, path: str, data: bytes) -> Document:
        encoding = _declared_encoding(data)
        try:
            return cls(path, data.decode(encoding), encoding)
        except UnicodeDecodeError as error:
            line = len(data[: error.start + 1].splitlines())
            cause = f"byte {data[error.start]:#04x} is not valid {encoding}"
            raise NotAnalysedError(f"cannot decode the file: {cause}", line) from None
        except (LookupError, UnicodeError) as error:
            raise NotAnalysedError(f"cannot decode the file: {error}") from None

    def encode(self) -> bytes:
        return self.saved.encode(self.encoding)

    @property
    def line_numbers(self) -> tuple[int, ...]:
        """Empty if they are the plain ones."""
        return ()

    def is_skipped(self, line: int) -> bool:
        return False

    def placed(self, finding: Finding) -> Finding:
        """From its place in `text` to its place in the file as the user sees it."""
        return finding

    def placed_entry(self, entry: Covered) -> Covered:
        return entry

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def edited(self, edits: list[Edit]) -> Document:
        """Apply edits of `text` to `saved`. A new line ends as the line that it lands in does."""
        endings = list(_NEWLINE.finditer(self.saved))
        line_starts = [int(self.saved.startswith(_BOM)), *(ending.end() for ending in endings)]

        def saved_offset(offset: int) -> int:
            line, column = self.lines.position(offset)
            return line_starts[line - 1] + column - 1

        def translated(edit: Edit) -> Edit:
            line, _ = self.lines.position(edit.start)
            newline = endings[min(line, len(endings)) - 1].group() if endings else "\n"
            text = edit.text.replace("\n", newline)
            return Edit(saved_offset(edit.start), saved_offset(edit.end), text)

        saved = apply_edits(self.saved, [translated(edit) for edit in edits])
        return Document(self.path, saved, self.encoding)


def searchable(data: bytes) -> str:
    """Text in which ASCII words can be found, whatever the encoding and however broken."""
    if data.startswith(_WIDE_BOMS):
        return data.decode("utf-16", "replace")
    return data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")


def _declared_encoding(data: bytes) -> str:
    if data.startswith(_WIDE_BOMS):
        raise NotAnalysedError("the file is UTF-16, which Python cannot run; save it as UTF-8")
    # Only the cookie matters here; other bad bytes get a better message from decoding.
    head = b"\n".join(data[:4096].splitlines()[:2])
    if b"coding" not in head:
        return "utf-8"
    import tokenize

    bom = codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b""
    ascii_head = bom + head.decode("ascii", "ignore").encode()
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(ascii_head).readline)
    except SyntaxError as error:
        raise NotAnalysedError(f"cannot decode the file: {error.msg}") from None
    # The BOM stays in the text, so that it is written back.
    return "utf-8" if encoding == "utf-8-sig" else encoding

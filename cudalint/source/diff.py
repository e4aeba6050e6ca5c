"""A patch from a file's bytes to its fixed bytes, which `patch` and `git apply` can apply."""

from __future__ import annotations

import difflib
import io
import os


def unified_diff(path: str, before: bytes, after: bytes) -> bytes:
    name = os.fsencode(path)
    if not path.isprintable() or path != path.strip(' "'):
        name = b'"%s"' % b"".join(
            bytes([b]) if b >= 32 and b not in b'"\\\x7f' else b"\\%03o" % b for b in name
        )
    name += b"\t" * (b" " in name)  # Or `patch` takes the name to end at its first space.
    # A patch's lines end only at a line feed.
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
    unfinished = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unfinished for line in lines)

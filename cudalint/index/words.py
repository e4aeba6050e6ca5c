"""The words of a file, which tell without a parse that it cannot name something."""

from __future__ import annotations

from array import array
from zlib import crc32

_ONLY_WORDS = bytes(c if c > 127 or chr(c).isalnum() or c == ord("_") else 32 for c in range(256))


def words_in(data: bytes) -> set[bytes]:
    """Those of comments and strings too."""
    return set(data.translate(_ONLY_WORDS).split())


def hashed(words: set[bytes]) -> array[int]:
    return array("I", sorted(set(map(crc32, words))))

"""Which line of a file each line of its fixed text stands for."""

from __future__ import annotations

from difflib import SequenceMatcher, get_close_matches


def original_lines(before: str, after: str) -> list[int]:
    """Indexed by a line's number. An inserted line stands for the one that follows it."""
    old, new = ([line.strip() for line in text.split("\n")] for text in (before, after))
    numbers = [0]
    for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if kind == "equal":
            numbers += range(start + 1, end + 1)
            continue
        for line in new[first:last]:
            likest = get_close_matches(line, old[start:end], 1, 0)
            place = old.index(likest[0], start, end) if likest else start
            numbers.append(max(min(place + 1, len(old)), numbers[-1]))
    return numbers

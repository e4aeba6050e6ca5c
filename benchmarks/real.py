"""Scores cudalint on labelled places in public repositories, before and after real bug fixes.

    python benchmarks/real.py --clones FOLDER [TABLE ...] [--strict] [--files-only]

It needs `cudalint` on the PATH, and a git clone of each repository in FOLDER, as `OWNER+NAME`.
The code is only parsed. It prints each wrong verdict, and fails if a commit is missing.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

TABLES = Path(__file__).with_suffix("")
ONE_FAULT = ("CUD201 CUD204 CUD206 CUD207", "CUD401 CUD403 CUD406")
"""The rules of a group describe one fault from different sides."""


def python_files(clone, commit, folder):
    """Whether the clone has the commit."""
    git = partial(subprocess.run, cwd=clone, capture_output=True)
    listing = git(["git", "ls-tree", "-rz", commit])
    entries = [each.split(b"\t", 1) for each in listing.stdout.split(b"\0") if each[-3:] == b".py"]
    wanted = b"\n".join(head.split()[2] for head, _ in entries)
    blobs, place = git(["git", "cat-file", "--batch"], input=wanted).stdout, 0
    for _, name in entries:
        start = blobs.index(b"\n", place) + 1
        size = blobs[place:start].split()[-1]
        place = start + int(size) + 1 if size.isdigit() else start
        path = folder / os.fsdecode(name)
        if path.resolve().is_relative_to(folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(blobs[start : place - 1])
    (folder / "pyproject.toml").touch()
    return listing.returncode == 0


def findings_at(options, rows):
    home = options.clones / rows[0]["repo"].replace("/", "+")
    clone = home / "repo" if (home / "repo").is_dir() else home
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        if not clone.is_dir() or not python_files(clone, rows[0]["commit"], folder):
            return None
        flags = ["--isolated", "--quiet", "--exit-zero", "--jobs=1", "--output-format=json"]
        flags += ["--strict"] * options.strict
        paths = {row["path"] for row in rows if options.files_only}
        done = subprocess.run(["cudalint", *flags, *paths], cwd=folder, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def is_reported(row, findings):
    """In the row's lines, or in another file with a note in them."""
    codes = next((group for group in ONE_FAULT if row["rule"] in group), row["rule"])
    return any(
        place["path"] == row["path"] and int(row["first"]) <= place["line"] <= int(row["last"])
        for finding in findings
        if finding["code"] in codes
        for place in ([finding] if finding["path"] == row["path"] else finding["notes"])
    )


def score(options, table):
    commits, counts = defaultdict(list), Counter()
    with (TABLES / f"{table}.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            commits[row["repo"], row["commit"]].append(row)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(partial(findings_at, options), commits.values())
    for rows, findings in zip(commits.values(), found, strict=True):
        for row in rows:
            label = "absent" if findings is None else row["label"]
            is_found = is_reported(row, findings or ())
            counts[label] += 1
            counts[label, "reported"] += is_found
            if label == "absent" or is_found != (label == "bug"):
                word = {"bug": "missed", "safe": "false"}.get(label, label)
                print(word, row["rule"], row["repo"], f"{row['path']}:{row['first']}", sep="\t")
    bugs, safe = (f"{counts[each, 'reported']} of {counts[each]}" for each in ("bug", "safe"))
    print(f"{table}: {bugs} bugs found, {safe} safe places reported", flush=True)
    return counts["absent"]


def main():
    names = sorted(path.stem for path in TABLES.glob("*.tsv"))
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(names))
    parser.add_argument("--clones", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--files-only", action="store_true", help="lint only the labelled files")
    options = parser.parse_args()
    if not set(options.tables) <= set(names):
        parser.error(f"the tables are {', '.join(names)}")
    return int(sum(score(options, table) for table in options.tables or names) > 0)


if __name__ == "__main__":
    sys.exit(main())

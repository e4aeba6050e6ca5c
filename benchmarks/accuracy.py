"""Scores cudalint on the corpus: precision and recall for each rule, and what has changed.

    python benchmarks/accuracy.py [--record]

It needs `cudalint` on the PATH, and fetches the packages into `.corpus/` once. It fails if a
finding is labelled safe or has no label, or if the findings differ from the recorded ones.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from sources import PINS, copied

TABLES = Path(__file__).with_name("corpus")
RECORDED = TABLES / "recorded.tsv"
MUTATED_RULE = "CUD101"


def rows(name):
    with (TABLES / name).open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def lint(folder, *arguments, source=None):
    command = ["cudalint", "--isolated", "--quiet", "--exit-zero", "--output-format=json"]
    done = subprocess.run(
        [*command, *arguments], cwd=folder, input=source, stdout=subprocess.PIPE, check=True
    )
    found = json.loads(done.stdout)
    return {(Path(each["path"]).as_posix(), each["line"], each["code"]) for each in found}


def is_caught(folder, mutation):
    """The mutated file goes in by standard input, so the corpus stays as it was fetched."""
    lines = (folder / mutation["path"]).read_bytes().split(b"\n")
    for number in map(int, mutation["blank_lines"].split(",")):
        line = lines[number - 1]
        lines[number - 1] = line[: len(line) - len(line.lstrip())] + b"pass"
    found = lint(folder, "--stdin-filename", mutation["path"], "-", source=b"\n".join(lines))
    return (mutation["path"], int(mutation["line"]), MUTATED_RULE) in found


def share(part, whole):
    return f"{part}/{whole}" if whole else "-"


def print_scores(found, labels, caught):
    """A site that is labelled unclear counts against precision, and not towards recall."""
    print("| Rule | Findings | Real | Unclear | False | Bugs found | Safe sites passed |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for code in sorted({site[2] for site in found | labels.keys()}):
        mine = Counter(labels.get(site) for site in found if site[2] == code)
        known = Counter(label for site, label in labels.items() if site[2] == code)
        bugs = share(mine["bug"], known["bug"])
        if code == MUTATED_RULE:
            bugs = f"{share(sum(caught), len(caught))} mutations"
        cells = (
            code,
            mine.total(),
            share(mine["bug"], mine.total()),
            mine["unclear"],
            mine["safe"],
        )
        passed = share(known["safe"] - mine["safe"], known["safe"])
        print("|", " | ".join(map(str, (*cells, bugs, passed))), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--record", action="store_true", help="make this the recorded run")
    options = parser.parse_args()
    labels = {
        (row["path"], int(row["line"]), row["rule"]): row["label"] for row in rows("labels.tsv")
    }
    mutations = rows("mutations.tsv")
    with copied(PINS) as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        found = lint(folder)
        caught = list(pool.map(partial(is_caught, folder), mutations))
    print_scores(found, labels, caught)

    outcome = {f"{path}\t{line}\t{code}" for path, line, code in found} | {
        f"{row['path']}\t{row['line']}\t{MUTATED_RULE} without lines {row['blank_lines']}"
        for row, is_found in zip(mutations, caught, strict=True)
        if is_found
    }
    if options.record:
        RECORDED.write_text("".join(f"{line}\n" for line in sorted(outcome)), encoding="utf-8")
    recorded = set(RECORDED.read_text(encoding="utf-8").splitlines())
    problems = [f"new\t{line}" for line in sorted(outcome - recorded)]
    problems += [f"gone\t{line}" for line in sorted(recorded - outcome)]
    for path, line, code in sorted(found):
        label = labels.get((path, line, code), "unlabelled")
        if label not in ("bug", "unclear"):
            problems.append(f"{label}\t{path}\t{line}\t{code}")
    print("\n".join(problems) or "Nothing differs from the recorded run.")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())

"""Runs every function of the corpus, seed or not, and lists the findings that this changes.

    python benchmarks/skipping.py [PACKAGE ...] [--jobs N]

It imports cudalint, and fetches the packages into `.corpus/` once. It fails if a finding differs.
"""

import argparse
import contextlib
import os
import sys
import tempfile

from sources import PINS, copied

from cudalint.engine.discovery.walk import discover
from cudalint.engine.running.run import lint_files
from cudalint.engine.settings.tree import SettingsTree


def findings(tasks, jobs, *, skips):
    results = lint_files([(path, each._replace(skips=skips)) for path, each in tasks], jobs)
    return {(each.path, each.line, each.code) for result in results for each in result.findings}


def is_unchanged(pin, jobs):
    with (
        copied([pin]) as folder,
        tempfile.TemporaryDirectory() as cache,
        contextlib.ExitStack() as undo,
    ):
        undo.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        tree = SettingsTree({}, None, isolated=True, cache_folder=cache)
        tasks = [
            (each, tree.options_for(each)) for each in discover(["."], tree, force_exclude=False)
        ]
        usual, whole = (findings(tasks, jobs, skips=each) for each in (True, False))
    for site in sorted(usual ^ whole):
        print("skipped" if site in whole else "only with skipping", *site, sep="\t")
    print(f"{pin.split()[0]}: {len(tasks)} files, {len(usual ^ whole)} differences", flush=True)
    return usual == whole


def main():
    pins = {pin.partition("==")[0]: pin for pin in PINS}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(pins))
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if not set(options.packages) <= set(pins):
        parser.error(f"the packages are {', '.join(pins)}")
    outcomes = [is_unchanged(pins[name], options.jobs) for name in options.packages or pins]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())

"""From an edit to its diagnostics, through a real client, beside ruff's time for the whole tree.

    python benchmarks/editing.py [--edits N]

Every edit leaves valid Python, since half-typed code is answered sooner. It reads the server's
memory from `/proc`, and fails if a target is missed.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from sources import PINS, copied
from speed import measure

FILES = {
    "with no streams or clocks": "torch/torch/optim/adam.py",
    "with streams and copies": "torch/torch/distributed/checkpoint/filesystem.py",
}
MOST_OF_RUFF = 0.25
MOST_GROWTH = 1.1


def megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


async def edit(folder, name, count, cache):
    """The seconds of each edit, and the server's memory after it."""
    client, answers = LanguageClient("benchmark", "1"), asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda each: answers.put_nowait(each))
    await client.start_io(sys.executable, "-m", "cudalint", "--lsp", f"--cache-dir={cache}")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())
    uri, text = (folder / name).as_uri(), (folder / name).read_text()
    item = types.TextDocumentItem(uri, "python", 0, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await answers.get()
    samples = []
    for version in range(1, count + 1):
        change = types.TextDocumentContentChangeWholeDocument(f"{text}edit = {version}\n")
        document, began = types.VersionedTextDocumentIdentifier(version, uri), time.perf_counter()
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        while (await answers.get()).version != version:
            pass
        samples.append((time.perf_counter() - began, megabytes(client._server.pid)))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return zip(*samples, strict=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=1000)
    count, is_met = parser.parse_args().edits, True
    with (
        copied([pin for pin in PINS if pin.startswith("torch==")]) as folder,
        tempfile.TemporaryDirectory() as cache,
    ):
        ruff = statistics.median(
            measure("ruff", ["torch"], folder, cache).seconds for _ in range(3)
        )
        print(f"ruff on torch's sources: {ruff:.2f} s")
        for title, name in FILES.items():
            seconds, memory = asyncio.run(edit(Path(folder), name, count, cache))
            slow = statistics.quantiles(seconds, n=20)[-1]
            early, late = max(memory[: count // 5]), max(memory[-count // 5 :])
            print(
                f"{name}, {title}: median {statistics.median(seconds):.3f} s, 95th percentile "
                f"{slow:.3f} s = {slow / ruff:.2f} of ruff; {early:.0f} MB, then {late:.0f} MB"
            )
            is_met &= slow <= MOST_OF_RUFF * ruff and late <= MOST_GROWTH * early
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())

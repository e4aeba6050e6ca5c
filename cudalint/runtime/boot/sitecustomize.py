"""Python imports this at start-up. It hands over to the `sitecustomize` that it hides."""

import importlib
import importlib.util
import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    sys.path_importer_cache.pop(here, None)
    ours = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, ours)
    root = os.path.dirname(os.path.dirname(os.path.dirname(here)))
    if not importlib.util.find_spec("cudalint") and not root.endswith("-packages"):
        sys.path.append(root)  # cudalint is being run from a checkout.
    # The program may start another Python, which has no cudalint to be watched by.
    if importlib.util.find_spec("cudalint"):
        importlib.import_module("cudalint.runtime.child").start()


if __name__ == "sitecustomize":
    _start()

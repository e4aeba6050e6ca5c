"""The table of the operations that make the host wait, against the hardware."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cudalint.libraries import pytorch_tensors as table

TRIAL = Path(__file__).with_name("blocking_trial.py")


@pytest.mark.gpu
def test_what_the_table_says_blocks_does_and_the_rest_does_not(tmp_path):
    done = subprocess.run([sys.executable, TRIAL], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    blocking = {name for name, blocks in json.loads(done.stdout).items() if blocks}
    listed = table.BLOCKING | table.CHECKS_ON_THE_HOST | table.HOST_READS - {table.AS_ARRAY}
    assert blocking == listed

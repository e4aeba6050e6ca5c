"""The happens-before monitor of `cudalint run` and `pytest --cudalint`."""

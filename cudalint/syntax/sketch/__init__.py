"""Lowers code with Python's own parser, which is quick, to show that it has nothing to report."""

"""Each entry is a program with one fault, and the text to replace so that it has none."""

from cudalint import lint_source

HEAD = """\
import functools, os, threading, time, typing
import click, numpy as np, torch
import torch.distributed as dist
import torch.multiprocessing as mp
"""


def found(source, **options):
    return [(each.line, each.code) for each in lint_source(source, **options)]

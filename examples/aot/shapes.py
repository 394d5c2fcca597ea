"""Imported by kernels.py. The build compiles the kernels again when this file changes."""

import math

BLOCK = 128


def bell(x):
    return math.exp(-x * x / 2)

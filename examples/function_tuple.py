"""Each thread picks an activation function out of a tuple, by an index that is known only at run time."""

import math

from kukri import cuda


@cuda.jit(device=True)
def relu(x):
    return max(x, 0.0)


@cuda.jit(device=True)
def sigmoid(x):
    return 1 / (1 + math.exp(-x))


@cuda.jit(device=True)
def softsign(x):
    return x / (1 + abs(x))


ACTIVATIONS = (relu, sigmoid, softsign)


@cuda.jit
def activate(out, x, kind):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = ACTIVATIONS[kind[i]](x[i])

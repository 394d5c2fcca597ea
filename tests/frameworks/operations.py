"""Kernels and ufuncs for both frameworks, with the same in an array library."""

import math

from kukri import cuda, guvectorize, vectorize


@cuda.jit
def row_products(out, signs, x, weight, source, power=1.0):
    i = cuda.grid(1)
    if i < out.size:
        product = 1.0
        for k in range(x.shape[1]):
            product *= x[source[i], k]
        out[i] = power * product * weight[0]
        signs[i] = product > 0


ROW_PRODUCTS = {
    "outputs": {"out": lambda x, source: (source.shape, x.dtype), "signs": lambda source: source},
    "launch": lambda out: out.shape[0],
}


@cuda.jit
def scatter(out, x, places, count: int):
    i = cuda.grid(1)
    if i < x.size:
        out[places[i]] = x[i] * x[i]


SCATTER = {"outputs": {"out": lambda x, count: ((count,), x.dtype)}, "launch": lambda x: (-(-len(x) // 32), 32)}


@cuda.jit
def powers(squares, roots, x):
    if (i := cuda.grid(1)) < x.size:
        squares[i], roots[i] = x.T.ravel()[i] ** 2, math.sqrt(x.T.ravel()[i])


def flat(x):
    return (math.prod(x.shape),), x.dtype


POWERS = {"outputs": {"squares": flat, "roots": flat}, "launch": lambda roots: roots.shape[0]}


@vectorize(["f4(f4, f4)", "f8(f8, f8)"], target="cuda")
def damped(x, rate):
    return math.sin(x) * math.exp(-rate)


@guvectorize(["void(f8[:], f8, f8[:], f8[:])"], "(n),()->(n),()", target="cuda")
def shares(x, heat, out, total):
    whole = 0.0
    for each in x:
        whole += math.exp(each / heat)
    for i in range(len(x)):
        out[i] = math.exp(x[i] / heat) / whole
    total[0] = whole


@vectorize(["c16(c16, c16)"], target="cuda")
def turned(z, w):
    return z * w.conjugate() * z

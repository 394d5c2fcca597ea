"""Runs many functions over many values in one kernel, and compares the results with a reference."""

import itertools

import numpy as np
from numba import cuda


def product(*columns):
    """Every combination of the arrays' elements, as one array for each."""
    rows = list(itertools.product(*columns))
    return [np.array([row[i] for row in rows], column.dtype) for i, column in enumerate(columns)]


def sweep(functions, dtype, *columns):
    """Gives a row of `dtype` for each function. The functions' results must merge to one type."""
    functions = tuple(functions)
    arity = len(columns)

    @cuda.jit
    def apply(out, a, b, c):
        i = cuda.grid(1)
        if i < len(a):
            for k in range(len(functions)):
                out[k, i] = functions[k](*(a[i], b[i], c[i])[:arity])

    out = np.zeros((len(functions), len(columns[0])), dtype)
    apply[(out.shape[1] + 127) // 128, 128](out, *(columns * 3)[:3])
    return out


def check(name, found, wanted, columns, ulps=0, zero_signs=True):
    """A complex number's tolerance is for its larger part. An infinity, a NaN and a zero's sign must match."""
    wanted = np.array(wanted, found.dtype)
    good = found == wanted
    if found.dtype.kind in "fc":
        good = np.ones(len(found), bool)
        parts = [(found.real, wanted.real), (found.imag, wanted.imag)]
        size = np.max([np.where(np.isfinite(part), abs(part), 0) for _, part in parts], axis=0)
        limits = np.finfo(found.dtype)
        slack = ulps * np.maximum(size * limits.eps, limits.smallest_subnormal)
        for mine, theirs in parts:
            same = (mine == theirs) & ((np.signbit(mine) == np.signbit(theirs)) | (not zero_signs))
            good &= same | (np.isnan(mine) & np.isnan(theirs)) | ((mine != theirs) & (abs(mine - theirs) <= slack))
    wrong = [
        (*(column[i].item() for column in columns), found[i].item(), wanted[i].item()) for i in np.flatnonzero(~good)
    ]
    assert not wrong, f"{name} of {columns[0].dtype}: {len(wrong)} wrong, as (arguments, found, wanted): {wrong[:4]}"


def check_against_python(name, found, function, columns, **options):
    """Leaves out the arguments for which Python raises."""
    kept, wanted = [], []
    for i, arguments in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        try:
            wanted.append(function(*arguments))
            kept.append(i)
        except (ArithmeticError, ValueError):
            pass
    assert kept, name
    check(name, found[kept], wanted, [column[kept] for column in columns], **options)


def edge_floats(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 1e-3, 0.1, 0.5, 1, 1.5, 2, 3, 7.25, 1000, limits.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def edge_integers(dtype):
    limits = np.iinfo(dtype)
    sizes = [
        0,
        1,
        2,
        3,
        7,
        63,
        64,
        100,
        2**24 + 1,
        2**31 - 1,
        2**31,
        2**53 + 1,
        limits.max - 1,
        limits.max,
        -limits.min,
    ]
    return np.array(sorted({n for size in sizes for n in (size, -size) if limits.min <= n <= limits.max}), dtype)


def scattered(dtype, count, decades, seed=0):
    """Floats of both signs, from 10 to the -`decades` up to 10 to the `decades`."""
    random = np.random.default_rng(seed)
    return (random.choice([-1, 1], count) * 10 ** random.uniform(-decades, decades, count)).astype(dtype)

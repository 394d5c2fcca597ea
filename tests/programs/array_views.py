"""Slices, overlapping assignments and reductions agree with NumPy over many shapes and layouts."""

import itertools
import warnings

import numpy as np
from numba import cuda

SIDE = 6


def layouts(array):
    """The same elements in C order, in Fortran order, and with gaps and a negative stride."""
    spread = np.zeros(tuple(2 * extent for extent in array.shape), array.dtype)[::-2, ..., 1::2]
    spread = spread[(slice(None), *(slice(extent) for extent in array.shape[1:]))]
    spread[...] = array
    return [np.ascontiguousarray(array), np.asfortranarray(array), spread]


@cuda.jit
def slice_each(out, row, bounds):
    i = cuda.grid(1)
    if i < len(bounds):
        start, stop, step = bounds[i]
        view = row[None if start == 99 else start : None if stop == 99 else stop : step]
        out[i, : len(view)] = view


def check_slices():
    ends = [99, -(2**63), *range(-6, 7), 2**63 - 1]
    bounds = np.array(list(itertools.product(ends, ends, [-(2**63), -7, -3, -2, -1, 1, 2, 3, 7, 2**63 - 1])))
    for row in (np.arange(1, 6), np.arange(1, 11)[::-2], np.arange(1, 2), np.arange(0)):
        out = np.zeros((len(bounds), 5), int)
        slice_each[len(bounds) // 64 + 1, 64](out, row, bounds)
        for got, (start, stop, step) in zip(out.tolist(), bounds.tolist()):
            wanted = row.tolist()[None if start == 99 else start : None if stop == 99 else stop : step]
            assert got == wanted + [0] * (5 - len(wanted)), (row, start, stop, step, got)


def cut(grid, plan):
    """`plan` has a first index, a count and a step for each axis."""
    return grid[plan[0, 0] :: plan[0, 2], plan[1, 0] :: plan[1, 2]][: plan[0, 1], : plan[1, 1]]


def assign_within(grid, target, source, form):
    if form == 0:
        cut(grid, target)[:] = cut(grid, source)
    elif form == 1:
        cut(grid, target)[:] = cut(grid.T, source)
    elif form == 2:
        cut(grid, target)[:] = cut(grid.T, source)[0]
    elif form == 3:
        cut(grid, target)[0] = cut(grid, source)[0]
    else:
        cut(grid, target)[0] = cut(grid.T, source)[0]


@cuda.jit
def assign_each(grids, targets, sources, forms):
    i = cuda.grid(1)
    if i < len(grids):
        assign_within(grids[i], targets[i], sources[i], forms[i])


def random_axis(random, count):
    step = random.choice([each for each in (-3, -2, -1, 1, 2, 3) if abs(each) * (count - 1) < SIDE])
    first = random.integers(SIDE - abs(step) * (count - 1))
    return first if step > 0 else SIDE - 1 - first, count, step


def check_overlap(random):
    cases = 3000
    counts = random.integers(1, SIDE + 1, (cases, 2))
    targets = np.array([[random_axis(random, count) for count in pair] for pair in counts])
    # A source axis of one element broadcasts.
    counts[random.random(counts.shape) < 0.15] = 1
    sources = np.array([[random_axis(random, count) for count in pair] for pair in counts])
    forms = random.integers(5, size=cases)
    numbered = np.arange(cases * SIDE * SIDE, dtype=np.int32).reshape(cases, SIDE, SIDE)
    wanted = numbered.copy()
    for grid, target, source, form in zip(wanted, targets, sources, forms):
        # From a copy, so that the answer does not rest on how NumPy finds overlap.
        origin = cut(grid.copy().T if form in (1, 2, 4) else grid.copy(), source)
        cut(grid, target)[0 if form > 2 else ...] = origin[0] if form > 1 else origin
    for grids in layouts(numbered)[::2]:
        grids = grids.copy() if grids is numbered else grids
        assign_each[cases // 64 + 1, 64](grids, targets, sources, forms)
        wrong = np.flatnonzero((grids != wanted).any(axis=(1, 2)))
        assert wrong.size == 0, (targets[wrong[0]], sources[wrong[0]], forms[wrong[0]], grids[wrong[0]])


def summary(a):
    return a.sum(), a.prod(), a.mean(), a.std(), a.min(), a.max(), a.argmin(), a.argmax(), a.any(), np.nanmax(a)


@cuda.jit
def summarise(out, blocks):
    i = cuda.grid(1)
    if i < len(blocks):
        out[i] = summary(blocks[i])


def check_reductions(random):
    whole = random.integers(-3, 4, (60, 2, 3))
    real = np.where(random.random(whole.shape) < 0.1, np.nan, whole / 2)
    for blocks in [*layouts(real), whole.astype(np.int8), whole.astype(np.uint8), whole > 1]:
        out = np.zeros((len(blocks), 10))
        summarise[1, 64](out, blocks)
        np.testing.assert_allclose(out, [summary(block) for block in blocks], rtol=1e-12, atol=1e-15)


def main():
    warnings.simplefilter("ignore")
    random = np.random.default_rng(4)
    check_slices()
    check_overlap(random)
    check_reductions(random)


if __name__ == "__main__":
    main()

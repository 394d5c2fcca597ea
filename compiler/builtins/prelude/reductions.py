"""NumPy's reductions. `items` is an array's `.flat` or a tuple, and `start` has the type to accumulate in."""

import math

import numpy as np
from kukri import float64


def is_missing(item):
    """NaN and NaT differ from themselves."""
    return item != item


def total(items, start):
    for item in items:
        start += item
    return start


def product(items, start):
    for item in items:
        start *= item
    return start


def present_total(items, start):
    for item in items:
        if not is_missing(item):
            start += item
    return start


def present_product(items, start):
    for item in items:
        if not is_missing(item):
            start *= item
    return start


def mean(items, start):
    return total(items, start) / len(items)


def present_mean(items, start):
    count = 0
    for item in items:
        count += not is_missing(item)
    return present_total(items, start) / count


def variance(items, start):
    centre = mean(items, start)
    squares = float64(0)
    for item in items:
        distance = item - centre
        squares += distance.real * distance.real + distance.imag * distance.imag
    return squares / len(items)


def deviation(items, start):
    return math.sqrt(variance(items, start))


def present_variance(items, start):
    centre = present_mean(items, start)
    squares, count = float64(0), 0
    for item in items:
        if not is_missing(item):
            distance = item - centre
            squares += distance.real * distance.real + distance.imag * distance.imag
            count += 1
    return squares / count


def present_deviation(items, start):
    return math.sqrt(present_variance(items, start))


def ranked(items, rank):
    """The item that a stable sort would put at this position. It counts, since there is no room to sort in."""
    for position, item in enumerate(items):
        below = 0
        for at, other in enumerate(items):
            below += other <= item if at < position else other < item
        if below == rank:
            return float64(item)
    return math.nan


def median(items, start):
    for item in items:
        if is_missing(item):
            return math.nan
    upper = ranked(items, len(items) // 2)
    return upper if len(items) % 2 == 1 else (ranked(items, len(items) // 2 - 1) + upper) / 2


def norm(items, start):
    for item in items:
        real, imaginary = type(start)(item.real), type(start)(item.imag)
        start += real * real
        if isinstance(item, np.complexfloating):
            start += imaginary * imaginary
    return math.sqrt(start)


def count_nonzero(items):
    count = 0
    for item in items:
        count += bool(item)
    return count


def find_extreme(items, greatest, skips_missing):
    """The first best item and its position. One that is missing beats every other, unless those are skipped."""
    if len(items) == 0:
        raise ValueError("an empty array has no least or greatest element")
    best, place = items[0], 0
    for position, item in enumerate(items):
        if is_missing(item) and not skips_missing:
            return item, position
        if is_missing(best) or (item > best if greatest else item < best):
            best, place = item, position
    return best, place


def present_position(items, greatest):
    best, place = find_extreme(items, greatest, True)
    if is_missing(best):
        raise ValueError("All-NaN slice encountered")
    return place


def dot(left, right, start):
    if len(left) != len(right):
        raise ValueError("the arrays of a dot product differ in length")
    for x, y in zip(left, right):
        start += x * y
    return start


def search_sorted(items, wanted, after_equals):
    """A missing item sorts last."""
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) >> 1
        item = items[middle]
        if after_equals:
            before = item <= wanted or is_missing(wanted)
        else:
            before = item < wanted or (is_missing(wanted) and not is_missing(item))
        if before:
            low = middle + 1
        else:
            high = middle
    return low

"""Functions of `math` and NumPy that give one number."""

import math

import numpy as np
from kukri import float64


def product(items, start):
    result = 1 if start is None else start
    for item in items:
        result = result * item
    return result


def sum_of_products(left, right):
    if len(left) != len(right):
        raise ValueError("Inputs are not the same length")
    result = 0
    for x, y in zip(left, right):
        result = result + x * y
    return result


def distance(left, right):
    if len(left) != len(right):
        raise ValueError("both points must have the same number of dimensions")
    # It starts from a side that is not 0, since hypot(0, 0) has no slope.
    result, start = 0.0, 0
    for at, (x, y) in enumerate(zip(left, right)):
        if result == 0:
            result, start = abs(float64(x) - float64(y)), at
    for at, (x, y) in enumerate(zip(left, right)):
        if at != start:
            result = math.hypot(result, float64(x) - float64(y))
    return result


def exact_sum(items, partials):
    """Keeps the sum as floats that do not overlap, by Shewchuk's method, and rounds it once."""
    count, special = 0, 0.0
    for item in items:
        x = float64(item)
        if not math.isfinite(x):
            if math.isinf(x) and special == -x:
                raise ValueError("-inf + inf in fsum")
            special += x
            continue
        kept = 0
        for i in range(count):
            y = partials[i]
            if abs(x) < abs(y):
                x, y = y, x
            high = x + y
            low = y - (high - x)
            if low != 0:
                partials[kept] = low
                kept += 1
            x = high
        if not math.isfinite(x) or kept == len(partials):
            raise OverflowError("intermediate overflow in fsum")
        partials[kept] = x
        count = kept + 1
    return special if special != 0 else rounded_sum(partials, count)


def rounded_sum(partials, count):
    high = low = 0.0
    while count > 0 and low == 0:
        count -= 1
        before = high
        high = before + partials[count]
        low = partials[count] - (high - before)
    # What is left decides a tie.
    if count > 0 and (low < 0) == (partials[count - 1] < 0) and (high + 2 * low) - high == 2 * low:
        return high + 2 * low
    return high


def checked_product(x, y):
    if y != 0 and x > 0x7FFFFFFFFFFFFFFF // y:
        raise OverflowError("the result is past int64")
    return x * y


def combinations(n, k):
    if n < 0 or k < 0:
        raise ValueError("n and k must be non-negative integers")
    if k > n:
        return 0
    result = 1
    for i in range(1, min(k, n - k) + 1):
        common = math.gcd(result, i)
        result = checked_product(result // common, (n - i + 1) // (i // common))
    return result


def permutations(n, k):
    if n < 0 or k < 0:
        raise ValueError("n and k must be non-negative integers")
    if k > n:
        return 0
    result = 1
    for i in range(k):
        result = checked_product(result, n - i)
    return result


def interpolate(x, xs, ys, left, right):
    if len(xs) != len(ys) or len(xs) == 0:
        raise ValueError("xp and fp must have one length, which is not 0")
    if x != x:
        return ys[0] + x
    if x < xs[0]:
        return (ys[0] if left is None else left) + float64(0)
    if x > xs[-1]:
        return (ys[-1] if right is None else right) + float64(0)
    i = np.searchsorted(xs, x, "right") - 1
    if i == len(xs) - 1:
        return ys[i] + float64(0)
    slope = (ys[i + 1] + float64(0) - ys[i]) / (float64(xs[i + 1]) - xs[i])
    if xs[i] == x and not (math.isfinite(slope) and math.isfinite(x)):
        return ys[i] + float64(0)
    return slope * (x - xs[i]) + ys[i]


def polynomial(coefficients, x):
    result = type(x)(0)
    for coefficient in coefficients:
        result = result * x + coefficient
    return result


def weighted_mean(items, weights):
    if len(items) != len(weights):
        raise ValueError("Length of weights not compatible with the values")
    total = weight = 0.0
    for item, each in zip(items, weights):
        total = total + item * each
        weight += each
    if weight == 0:
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return total / weight


def trapezoid(ys, xs, step):
    if xs is not None and len(xs) != len(ys):
        raise ValueError("x and y differ in length")
    total = 0.0
    for i in range(1, len(ys)):
        width = (1.0 if step is None else step) if xs is None else xs[i] - xs[i - 1]
        total = total + width * (ys[i] + ys[i - 1]) / 2
    return total


def all_equal(left, right):
    if left.shape != right.shape:
        return False
    for x, y in zip(left.flat, right.flat):
        if x != y:
            return False
    return True


def all_close(left, right, relative, absolute):
    if left.shape != right.shape:
        raise ValueError("a kernel compares two arrays in memory only if they have one shape")
    for x, y in zip(left.flat, right.flat):
        if not np.isclose(x, y, relative, absolute):
            return False
    return True


def finite(x, for_nan, for_greatest, for_least):
    kind = type(x)
    if x != x:
        return kind(0 if for_nan is None else for_nan)
    if x == math.inf:
        return kind(np.finfo(kind).max if for_greatest is None else for_greatest)
    if x == -math.inf:
        return kind(np.finfo(kind).min if for_least is None else for_least)
    return x

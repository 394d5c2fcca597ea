"""Each function whose name starts with `case_` takes an array of 4 by 3 floats from 0 to 1."""

import math

import numpy as np
from recording import run  # noqa: F401

PRIMES = {2, 3, 5, 7}
VOWELS = frozenset({"a", "e"})
EVENS = range(0, 10, 2)
LONG = range(10**5)
PRICES = {1: 2.5, 4: 0.5, 7: 1.0}
SETTINGS = {"gain": 2.0, "offset": 1}
XS, YS = np.array([0.0, 0.3, 0.8]), np.array([1.0, 5.0, 2.0])


def case_sets(x):
    found = 0
    for value in x.flat:
        found = 2 * found + (int(value * 10) in PRIMES)
    return found, len(PRIMES), sum(PRIMES), max(PRIMES), "a" in VOWELS, 4 not in PRIMES, sorted(PRIMES)[1]


def case_ranges(x):
    n = int(x[0, 0] * 10)
    total = 0
    for i in EVENS:
        total += i * n
    return total, n in EVENS, len(EVENS), EVENS[n // 2], EVENS[-1], n * 20_000 in LONG, 4.0 in EVENS, EVENS.step


def case_dicts(x):
    n = int(x[0, 0] * 10)
    total = 0.0
    for key, price in PRICES.items():
        total += key * price
    for name in SETTINGS:
        total += SETTINGS[name]
    lookups = PRICES.get(n, -1.0), PRICES.get(n + 1, -1.0), PRICES.get(3) is None, SETTINGS.get("gain", 0)
    return total, lookups, sum(PRICES.values()), max(PRICES.keys()), n in PRICES


def case_list_comprehensions_of_any_length(x):
    n = 1 + int(x[0, 0] * 10)
    return sum([i * i for i in range(n)]), max([each for each in x.flat if each < 0.9]), min([-i for i in range(n)])


def case_tuples(x):
    items = (1, int(x[0, 0] * 10), 1)
    return items.count(1), items.index(items[1]), tuple(sorted((x[0, 0], x[0, 1], x[0, 2]), reverse=True))


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def first(n, scale):
    return 1 if n <= 0 else second(n - 1) * scale


def second(n):
    return third(n, 0.5)[0] + 1


def third(n, scale):
    return first(n - 1, scale), n


def case_mutual_recursion(x):
    n = int(x[0, 0] * 10)
    return is_even(n), is_odd(n), first(n, 2), third(n, 1.5)


def case_math(x):
    n = int(x[0, 0] * 10)
    sums = math.fsum(x[0]), math.fsum((1e100, x[0, 0], -1e100)), math.prod(x[1]), math.prod((n, 3), start=2)
    return sums, math.dist(x[0], x[1]), math.dist((0, 0), (3, n)), math.comb(n + 50, 20), math.perm(n + 3, 2)


def case_numpy(x):
    a, t = x[0], x[1, 1]
    return (
        (np.interp(t, XS, YS), np.interp(2, XS, YS), np.interp(-t, XS, YS, left=0), np.polyval(YS, t), np.ptp(x)),
        (np.average(a, weights=YS), np.trapezoid(a, XS), np.allclose(a, a), np.array_equal(a, x[1]), np.median(a)),
        (np.nan_to_num(math.nan * t), np.isscalar(t), np.ndim(t), np.size(x), t.item(), np.linalg.norm(x[:, 0])),
    )

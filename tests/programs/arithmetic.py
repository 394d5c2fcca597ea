"""Operators and Python's builtins give what Python and NumPy do, at the edges and on scattered values."""

import math
import operator

import numpy as np
from shared.sweep import check, check_against_python, edge_floats, edge_integers, product, scattered, sweep


def wrapping(function, dtype):
    lowest = int(np.iinfo(dtype).min)
    return lambda *arguments: (function(*arguments) - lowest) % 2**64 + lowest


def integers(dtype):
    columns = product(edge_integers(dtype), edge_integers(dtype))
    functions = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.xor, math.gcd]
    for function, found in zip(functions, sweep(functions, dtype, *columns), strict=True):
        # The one quotient that overflows is 0 in a kernel.
        reference = (
            (lambda a, b: a // b if a // b < 2**63 or dtype == np.uint64 else 0)
            if function is operator.floordiv
            else function
        )
        check_against_python(function.__name__, found, wrapping(reference, dtype), columns)

    base, exponent, modulus = columns = product(*[edge_integers(dtype)] * 3)
    columns = [column[(exponent >= 0) & (modulus != 0)] for column in columns]
    check_against_python("pow", sweep([pow], dtype, *columns)[0], pow, columns)
    check_against_python(
        "**", sweep([pow], dtype, *columns[:2])[0], wrapping(lambda a, b: pow(a, b, 2**64), dtype), columns[:2]
    )

    roots = [2**26, 94906267, 3037000499, 2**32 - 1]
    squares = [n for root in roots for n in (root**2 - 1, root**2, root**2 + 1) if n <= np.iinfo(dtype).max]
    numbers = np.array([0, 1, 2, *squares, np.iinfo(dtype).max], dtype)
    check_against_python("isqrt", sweep([math.isqrt], dtype, numbers)[0], math.isqrt, [numbers])

    columns = product(np.append(edge_integers(dtype), np.array([5, 15, 250, 350], dtype)), np.arange(-21, 2))
    check_against_python("round", sweep([round], dtype, *columns)[0], wrapping(round, dtype), columns)


def floats(dtype):
    edges = product(edge_floats(dtype), edge_floats(dtype))
    divisors = scattered(dtype, 4000, 3, seed=1)
    # Multiples of the divisor, give or take a rounding, are where a rounded quotient misleads.
    multiples = divisors * np.rint(scattered(dtype, 4000, 17, seed=2))
    columns = [
        np.concatenate([edges[0], scattered(dtype, 4000, 20), multiples]),
        np.concatenate([edges[1], divisors, divisors]),
    ]
    functions = [operator.add, operator.mul, operator.truediv, operator.floordiv, operator.mod]
    for function, found in zip(functions, sweep(functions, dtype, *columns), strict=True):
        check(function.__name__, found, function(*columns), columns)
    check("**", sweep([pow], dtype, *edges)[0], [a**b for a, b in zip(*edges, strict=True)], edges, ulps=8)

    columns = product(np.arange(-12, 13, dtype=dtype), np.arange(7, dtype=dtype))
    check_against_python("math.pow", sweep([math.pow], dtype, *columns)[0], math.pow, columns)

    def square_root(x):
        return x**0.5

    edges = edge_floats(dtype)
    wanted = [np.float64(x) ** 0.5 for x in edges]
    check("** 0.5", sweep([square_root], np.float64, edges)[0], wanted, [edges], ulps=1)


def rounding():
    random = np.random.default_rng(3)
    values = scattered(np.float64, 6000, 300)
    digits = random.integers(-2, 18, len(values)) - np.floor(np.log10(abs(values))).astype(np.int64)
    near_ties = product((np.arange(-500, 500) + 0.5) / 100, np.array([2]))
    edges = product(edge_floats(np.float64), np.array([-400, -308, -3, 0, 1, 22, 23, 308, 323, 400]))
    columns = [np.concatenate(parts) for parts in zip((values, digits), near_ties, edges, strict=True)]
    check_against_python("round", sweep([round], np.float64, *columns)[0], round, columns)


def complexes():
    parts = product(*[np.array([0.0, -0.0, 1.0, -2.0, 0.375])] * 2)
    numbers = np.array([complex(*pair) for pair in zip(*parts, strict=True)])
    functions = [operator.add, operator.sub, operator.mul, operator.truediv]
    reals = np.array([0.0, -0.0, 3.0, -0.5])
    for columns in product(numbers, numbers), product(numbers, reals), product(reals, numbers):
        for function, found in zip(functions, sweep(functions, np.complex128, *columns), strict=True):
            check_against_python(function.__name__, found, lambda a, b, f=function: f(complex(a), complex(b)), columns)
    for columns in product(numbers, numbers), product(numbers, np.arange(-3, 6)):
        found = sweep([pow], np.complex128, *columns)[0]
        check_against_python("**", found, pow, columns, ulps=32, zero_signs=False)


def main():
    np.seterr(all="ignore")
    integers(np.int64)
    integers(np.uint64)
    floats(np.float32)
    floats(np.float64)
    rounding()
    complexes()


if __name__ == "__main__":
    main()

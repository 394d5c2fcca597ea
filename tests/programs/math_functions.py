"""math and cmath agree with Python's, at both widths, wherever Python gives a value."""

import cmath
import math

import numpy as np
from shared.sweep import check_against_python, edge_floats, product, scattered, sweep

CIRCULAR = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
UNARY = f"{CIRCULAR} exp exp2 expm1 log log2 log10 log1p sqrt cbrt erf erfc gamma lgamma fabs degrees radians"
BINARY = "atan2 hypot fmod remainder copysign"
# For these, C leaves the sign of a part open when the other is not finite.
WITH_OPEN_SIGNS = {"sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "asin", "acos", "asinh", "atan", "atanh", "sqrt"}


def reals(dtype):
    values = np.concatenate([edge_floats(dtype), scattered(dtype, 200, 2)])
    for names, columns in (UNARY, [values]), (BINARY, product(values[:40], values[:40])):
        functions = [getattr(math, name) for name in names.split()]
        for function, found in zip(functions, sweep(functions, dtype, *columns), strict=True):
            if function is math.lgamma:  # Near its zeros only the absolute error is small.
                kept = (values > 3) | (values == 1)
                check_against_python("lgamma", found[kept], function, [values[kept]], ulps=16)
            else:
                check_against_python(function.__name__, found, function, columns, ulps=16)


def without_open_signs(numbers):
    result = numbers.copy()
    result.real, result.imag = abs(numbers.real), abs(numbers.imag)
    return result


def complexes(dtype):
    real = np.finfo(dtype).dtype
    parts = product(
        *[np.concatenate([edge_floats(real), scattered(real, 12, 2), np.array([88.9, 709.9, 1e12], real)])] * 2
    )
    numbers = np.zeros(len(parts[0]), dtype)
    numbers.real, numbers.imag = parts
    finite = np.isfinite(numbers)
    functions = [getattr(cmath, name) for name in f"{CIRCULAR} exp log log10 sqrt".split()]
    for function, found in zip(functions, sweep(functions, dtype, numbers), strict=True):
        name = function.__name__
        # Python's versions differ on these, for a zero beside a part that is not finite.
        settled = (name not in ("tan", "tanh", "acosh")) | ((numbers.real != 0) & (numbers.imag != 0))
        signed = finite | (settled & (name not in WITH_OPEN_SIGNS))
        check_against_python(name, found[signed], function, [numbers[signed]], ulps=16)

        def sizes(z, function=function):
            return complex(abs(function(z).real), abs(function(z).imag))

        others = ~finite & settled
        check_against_python(name, without_open_signs(found[others]), sizes, [numbers[others]], ulps=16)

    functions = [cmath.isnan, cmath.isinf, cmath.isfinite, cmath.phase, abs]
    for function, found in zip(functions, sweep(functions, real, numbers), strict=True):
        check_against_python(function.__name__, found, function, [numbers], ulps=4)
    columns = [part[finite] for part in parts]
    check_against_python("rect", sweep([cmath.rect], dtype, *columns)[0], cmath.rect, columns, ulps=4)


def main():
    np.seterr(all="ignore")
    reals(np.float32)
    reals(np.float64)
    complexes(np.complex64)
    complexes(np.complex128)


if __name__ == "__main__":
    main()

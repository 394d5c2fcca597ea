"""NumPy's ufuncs give in a kernel what they give on the host."""

import numpy as np
from shared.sweep import check, edge_floats, edge_integers, product, sweep

ORDER = "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"
EXTREMES = "maximum minimum fmax fmin"
CIRCULAR = "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh"
ANALYTIC = f"{CIRCULAR} sqrt exp exp2 expm1 log log2 log10 log1p square reciprocal negative conjugate sign rint"


def compare(names, *columns, **options):
    functions = [getattr(np, name) for name in names.split()]
    wanted = [function(*columns) for function in functions]
    found = sweep(functions, np.result_type(*wanted), *columns)
    for function, mine, theirs in zip(functions, found, wanted, strict=True):
        check(function.__name__, mine, theirs, columns, **options)


def integers(dtype):
    values = edge_integers(dtype)
    compare("negative positive absolute invert sign square logical_not", values)
    pairs = product(values, values)
    arithmetic = "add subtract multiply remainder fmod bitwise_and bitwise_or bitwise_xor left_shift right_shift gcd"
    compare(f"{arithmetic} {ORDER} {EXTREMES}", *pairs)
    compare("floor_divide divide", *pairs)


def floats(dtype):
    values = edge_floats(dtype)
    others = "cbrt fabs absolute floor ceil trunc deg2rad rad2deg isnan isinf isfinite signbit"
    compare(f"{ANALYTIC} {others}", values, ulps=8)
    pairs = product(values, values)
    arithmetic = "add subtract multiply divide floor_divide remainder fmod arctan2 hypot heaviside"
    compare(f"{arithmetic} {ORDER}", *pairs, ulps=4)
    compare(f"{EXTREMES} logaddexp", *pairs, ulps=16, zero_signs=False)


def complexes():
    parts = product(*[np.array([0.25, -0.75, 2, -3])] * 2)
    values = parts[0] + 1j * parts[1]
    compare(ANALYTIC, values, ulps=32)
    compare(f"add multiply divide power {ORDER} {EXTREMES}", *product(values, values), ulps=64, zero_signs=False)


def main():
    np.seterr(all="ignore")
    integers(np.int8)
    integers(np.uint32)
    floats(np.float32)
    complexes()


if __name__ == "__main__":
    main()

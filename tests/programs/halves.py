"""float16 and bfloat16 round once, in arithmetic and in every conversion, as exact fractions say that they should."""

import math
import operator
from fractions import Fraction

import numpy as np
from numba import cuda, float64
from numba.cuda import bf16, fp16
from shared.rounding import TO_INTEGER, to_float, to_integer
from shared.sweep import check, check_against_python, edge_integers, product, scattered, sweep

INTEGERS = {
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "ll": np.int64,
    "ull": np.uint64,
}


def compare(module, references, *columns, dtype=np.float64, **options):
    functions = [getattr(module, name) for name in references]
    for (name, reference), found in zip(references.items(), sweep(functions, dtype, *columns), strict=True):
        check_against_python(name, found, reference, columns, **options)


def samples(format, count, decades, seed=0):
    return np.array([to_float(x, format) for x in scattered(np.float64, count, decades, seed)])


def arithmetic(module, format, prefix):
    def once(operation, clamp=float):
        return lambda *values: clamp(to_float(operation(*map(Fraction, values)), format))

    def unit(x):
        return min(max(x, 0.0), 1.0)

    a, b, c = (samples(format, 500, 2.5, seed) for seed in range(3))
    binary = {"hadd": operator.add, "hsub": operator.sub, "hmul": operator.mul}
    references = {name + suffix: once(op) for name, op in binary.items() for suffix in ("", "_rn")}
    references |= {name + "_sat": once(op, unit) for name, op in binary.items()} | {"hdiv": once(operator.truediv)}
    compare(module, {prefix + name: each for name, each in references.items()}, a, b, zero_signs=False)

    def fused(x, y, z):
        return x * y + z

    # Products that are ties, with an addend too small for a wider float to keep.
    tiny = 2.0**-24 if format == "float16" else 2.0**-100
    ties = product(
        np.array([3.0]), np.array([683.0, 685.0] if format == "float16" else [87.0, 89.0]), np.array([tiny, -tiny])
    )
    columns = [np.concatenate(parts) for parts in zip((a, b, c), ties, strict=True)]
    references = {"hfma": once(fused), "hfma_sat": once(fused, unit), "hfma_relu": once(fused, lambda x: max(x, 0.0))}
    compare(module, {prefix + name: each for name, each in references.items()}, *columns, zero_signs=False)

    unary = {
        "h" + name: getattr(math, name) for name in "sin cos tanh exp exp2 log log2 log10 sqrt floor ceil trunc".split()
    }
    unary |= {"hexp10": lambda x: 10**x, "hrsqrt": lambda x: 1 / math.sqrt(x), "hrcp": lambda x: 1 / x, "hrint": round}
    unary |= {"htanh_approx": math.tanh, "hneg": operator.neg, "habs": abs}
    # Compared as float32, of which one ulp of the half is this many.
    ulp = 2 ** (13 if format == "float16" else 16)
    compare(module, unary, samples(format, 50, 0.5), dtype=np.float32, ulps=ulp, zero_signs=False)


def comparisons(module, prefix):
    references = {"hmax": np.fmax, "hmin": np.fmin, "hmax_nan": np.maximum, "hmin_nan": np.minimum}
    for name in "eq ne lt le gt ge".split():
        op = getattr(operator, name)
        references[f"h{name}"] = lambda a, b, op=op: a == a and b == b and op(a, b)
        references[f"h{name}u"] = lambda a, b, op=op: a != a or b != b or op(a, b)
    values = np.array([-np.inf, -1, 2, np.inf, np.nan])
    compare(module, {prefix + name: each for name, each in references.items()}, *product(values, values))
    compare(
        module,
        {prefix + "hisnan": math.isnan, prefix + "hisinf": lambda x: math.isinf(x) * np.sign(x) if x == x else 0},
        values,
        zero_signs=False,
    )


def conversions(module, format, spell):
    def to_half(name):
        return {f"{spell(name, True)}_{mode}": lambda x, mode=mode: to_float(x, format, mode) for mode in TO_INTEGER}

    compare(module, to_half("float"), scattered(np.float32, 500, 9))
    nearly_ties = np.array([1 + 2.0**-11, 1 + 2.0**-8, 1 + 3 * 2.0**-8]) + np.array([[2.0**-40], [-(2.0**-40)]])
    compare(module, {spell("double", True): lambda x: to_float(x, format)}, nearly_ties.ravel())
    for name, integer in INTEGERS.items():
        limits = np.iinfo(integer)
        compare(module, to_half(name), edge_integers(integer))
        references = {
            f"{spell(name, False)}_{mode}": lambda x, m=mode, to=limits: to_integer(x, to, m) for mode in TO_INTEGER
        }
        compare(module, references, samples(format, 100, 4.8 if format == "float16" else 21), dtype=integer)


def spell_bfloat16(name, to_half):
    other = {"float": "float32", "double": "float64"}.get(name) or INTEGERS[name].__name__
    return f"{other}_to_bfloat16" if to_half else f"bfloat16_to_{other}"


def every_float16():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    columns = [values, np.random.default_rng(0).permutation(values)]
    functions = [operator.add, operator.mul, operator.truediv, operator.lt]
    for function, found in zip(functions, sweep(functions, np.float16, *columns), strict=True):
        check(function.__name__, found, function(*columns), columns)


def in_a_signature():
    @cuda.jit(float64(bf16.bfloat16), device=True)
    def as_declared(x):
        return x

    columns = [np.array([257.0, 0.1])]
    found = sweep([as_declared], np.float64, *columns)[0]
    check_against_python("a parameter", found, lambda x: to_float(x, "bfloat16"), columns)


def main():
    np.seterr(all="ignore")
    for module, format, prefix in (fp16, "float16", "__"), (bf16, "bfloat16", ""):
        arithmetic(module, format, prefix)
        comparisons(module, prefix)
    conversions(fp16, "float16", lambda name, to_half: f"__{name}2half" if to_half else f"__half2{name}")
    conversions(bf16, "bfloat16", spell_bfloat16)
    every_float16()
    in_a_signature()


if __name__ == "__main__":
    main()

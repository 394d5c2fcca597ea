"""Every function of cuda.libdevice against Python's arithmetic, exactly where the function is exact."""

import math
import operator
import statistics
from fractions import Fraction

import numpy as np
from numba.cuda import libdevice
from shared.rounding import TO_INTEGER, to_float, to_integer
from shared.sweep import check_against_python, edge_integers, product, scattered, sweep

NORMAL = statistics.NormalDist()
INTEGERS = {"int": np.int32, "uint": np.uint32, "ll": np.int64, "ull": np.uint64}
checked = set()


def compare(references, dtype, *columns, **options):
    functions = [getattr(libdevice, name) for name in references]
    for (name, reference), found in zip(references.items(), sweep(functions, dtype, *columns), strict=True):
        check_against_python(name, found, reference, columns, **options)
    checked.update(references)


def compare_pair(name, reference, *columns, **options):
    function = getattr(libdevice, name)

    def both(*arguments):
        first, second = function(*arguments)
        return complex(first, second)

    found = sweep([both], np.result_type(columns[0], np.complex64), *columns)[0]
    check_against_python(name, found, lambda *arguments: complex(*reference(*arguments)), columns, **options)
    checked.add(name)


def bessel(order, x):
    """J and Y by their series, for a small x."""
    half = Fraction(x) / 2
    terms = [(-1) ** k * half ** (2 * k + order) / math.factorial(k) / math.factorial(k + order) for k in range(20)]
    harmonic = [sum(Fraction(1, i) for i in range(1, n + 1)) for n in range(20 + order)]
    pole = sum(math.factorial(order - k - 1) * half ** (2 * k - order) / math.factorial(k) for k in range(order))
    rest = sum((harmonic[k] + harmonic[k + order]) * term for k, term in enumerate(terms))
    return float(sum(terms)), (2 * (math.log(half) + np.euler_gamma) * sum(terms) - pole - rest) / math.pi


def away_from_zero(x):
    return math.trunc(Fraction(x) + Fraction(1 if x > 0 else -1, 2))


def transcendentals(dtype, f):
    same = (
        "acos asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh sqrt tan tanh"
    )
    unary = {name: getattr(math, name) for name in f"{same} lgamma".split()} | {
        "tgamma": math.gamma,
        "exp10": lambda x: 10**x,
        "sinpi": lambda x: math.sin(math.pi * x),
        "cospi": lambda x: math.cos(math.pi * x),
        "rsqrt": lambda x: x**-0.5,
        "rcbrt": lambda x: 1 / math.cbrt(x),
        "erfcx": lambda x: math.exp(x * x) * math.erfc(x),
        "erfinv": lambda x: NORMAL.inv_cdf((1 + x) / 2) / math.sqrt(2),
        "erfcinv": lambda x: -NORMAL.inv_cdf(x / 2) / math.sqrt(2),
        "normcdf": NORMAL.cdf,
        "normcdfinv": NORMAL.inv_cdf,
        "j0": lambda x: bessel(0, x)[0],
        "j1": lambda x: bessel(1, x)[0],
        "y0": lambda x: bessel(0, x)[1],
        "y1": lambda x: bessel(1, x)[1],
    }
    x = np.array([0.125, 0.375, 0.75], dtype)
    compare({name + f: reference for name, reference in unary.items()}, dtype, x, ulps=64)
    tails = {name + f: unary[name] for name in ("erfcinv", "normcdfinv")}
    compare(tails, dtype, np.array([1e-30, 1e-9, 0.01, 0.999, 1.9], dtype), ulps=64)
    # Far out, erfcx is its asymptotic series.
    far = {"acosh" + f: math.acosh, "erfcx" + f: lambda x: (1 - 0.5 / x**2 + 0.75 / x**4) / x / math.sqrt(math.pi)}
    compare(far, dtype, np.array([1e3, 1e9], dtype), ulps=16)
    orders = {"jn" + f: lambda n, x: bessel(n, x)[0], "yn" + f: lambda n, x: bessel(n, x)[1]}
    compare(orders, dtype, *product(np.array([2, 3], np.int32), x), ulps=256)
    compare({name + f: getattr(math, name) for name in ("atan2", "hypot", "pow")}, dtype, *product(x, -x), ulps=8)
    compare_pair("sincos" + f, lambda x: (math.sin(x), math.cos(x)), x, ulps=8)
    compare_pair("sincospi" + f, lambda x: (unary["sinpi"](x), unary["cospi"](x)), x, ulps=8)
    if f:
        fast = {f"fast_{name}f": unary[name] for name in "cos sin tan exp exp10 log log2 log10".split()}
        compare(fast | {"frsqrt_rn": unary["rsqrt"]}, dtype, x, ulps=256)
        compare({"fast_powf": math.pow, "fast_fdividef": operator.truediv}, dtype, *product(x, x), ulps=256)
        compare_pair("fast_sincosf", lambda x: (math.sin(x), math.cos(x)), x, ulps=256)


def exact(dtype, f):
    x = np.array([2.5, -3.5, 0.75, -7.25, 1000.5, 6], dtype)
    unary = {
        "ceil": math.ceil,
        "floor": math.floor,
        "trunc": math.trunc,
        "rint": round,
        "nearbyint": round,
        "fabs": abs,
    }
    unary |= {"round": away_from_zero, "llround": away_from_zero, "llrint": round}
    unary |= dict.fromkeys(["logb", "ilogb"], lambda x: math.frexp(x)[1] - 1)
    compare({name + f: reference for name, reference in unary.items()}, dtype, x)
    binary = {"copysign": math.copysign, "fmod": math.fmod, "remainder": math.remainder, "fmax": max, "fmin": min}
    binary |= {"fdim": lambda a, b: max(a - b, 0), "nextafter": lambda a, b: np.nextafter(dtype(a), dtype(b))}
    compare({name + f: reference for name, reference in binary.items()}, dtype, *product(x, x))
    scaling = {"ldexp" + f: math.ldexp, "scalbn" + f: math.ldexp, "powi" + f: pow}
    compare(scaling, dtype, *product(x, np.array([-2, 0, 2], np.int32)), ulps=2)
    compare_pair("frexp" + f, math.frexp, x)
    compare_pair("modf" + f, math.modf, x)
    compare_pair("remquo" + f, lambda a, b: (math.remainder(a, b), round(a / b)), *product(x[:4], x[:2]))
    tests = {"isinf": math.isinf, "isnan": math.isnan, "signbit": lambda x: math.copysign(1, x) < 0}
    tests = {name + (f or "d"): reference for name, reference in tests.items()}
    compare(tests | {"finitef" if f else "isfinited": math.isfinite}, bool, np.array([-0.0, 1, np.inf, np.nan], dtype))


def rounded(dtype, word):
    def each_mode(name, exactly):
        def in_mode(mode):
            return lambda *values: to_float(exactly(*map(Fraction, values)), dtype.__name__, mode)

        return {f"{name}_{mode}": in_mode(mode) for mode in TO_INTEGER}

    letter, f = word[0], "f" * (word == "float")
    a, b, c = (scattered(dtype, 60, 12, seed) for seed in range(3))
    # A root to 200 binary places rounds as the true one does.
    unary = each_mode(letter + "sqrt", lambda x: Fraction(math.isqrt(int(x * 4**200)), 2**200))
    compare(unary | each_mode(letter + "rcp", lambda x: 1 / x), dtype, a)
    binary = {"add": operator.add, "mul": operator.mul, "div": operator.truediv} | ({"sub": operator.sub} if f else {})
    compare({k: v for name, op in binary.items() for k, v in each_mode(letter + name, op).items()}, dtype, a, b)
    fused = each_mode("fma" + f, lambda x, y, z: x * y + z)
    compare(fused | {"fma" + f: fused[f"fma{f}_rn"]}, dtype, a, b, c)
    if f:
        compare(each_mode("double2float", Fraction), dtype, scattered(np.float64, 200, 50))
    for name, integer in INTEGERS.items():
        limits = np.iinfo(integer)
        signed = np.dtype(f"i{limits.bits // 8}").type

        def as_signed(mode, limits=limits, integer=integer, signed=signed):
            return lambda x: integer(to_integer(x, limits, mode)).view(signed)

        values = np.concatenate([a, np.array([0.5, 1.5, -2.5, 1e30, -1e30], dtype)])
        compare({f"{word}2{name}_{mode}": as_signed(mode) for mode in TO_INTEGER}, signed, values)
        from_integer = each_mode(f"{name}2{word}", Fraction)
        if not f and limits.bits == 32:
            from_integer = {f"{name}2double_rn": float}
        compare(from_integer, dtype, edge_integers(integer))


def integers(bits, ll):
    signed, unsigned = np.dtype(f"i{bits // 8}").type, np.dtype(f"u{bits // 8}").type

    def wrapped(references):
        half = 2 ** (bits - 1)
        return {name: lambda *a, f=f: (f(*a) + half) % 2**bits - half for name, f in references.items()}

    counts = {
        "brev": lambda x: int(f"{x:0{bits}b}"[::-1], 2),
        "clz": lambda x: bits - x.bit_length(),
        "ffs": lambda x: (x & -x).bit_length(),
        "popc": int.bit_count,
    }
    compare(wrapped({name + ll: reference for name, reference in counts.items()}), signed, edge_integers(unsigned))
    compare(wrapped({ll + "abs": abs}), signed, edge_integers(signed))
    for u, dtype in ("", signed), ("u", unsigned):
        low = 0 if u else 2**23
        binary = {ll + "max": max, ll + "min": min, "mul64hi" if ll else "mulhi": lambda a, b: a * b >> bits}
        values = edge_integers(dtype)
        if not ll:
            binary |= {"hadd": lambda a, b: a + b >> 1, "rhadd": lambda a, b: a + b + 1 >> 1}
            binary["mul24"] = lambda a, b, low=low: ((a + low) % 2**24 - low) * ((b + low) % 2**24 - low)
            compare(wrapped({u + "sad": lambda a, b, c: abs(a - b) + c}), signed, *product(values, values, values[:2]))
        compare(wrapped({u + name: reference for name, reference in binary.items()}), signed, *product(values, values))


def bit_patterns():
    narrow, wide = np.array([1.5, -0.1, 3e4], np.float32), np.array([1.5, -0.1, 3e40])
    compare({"float_as_int": lambda x: np.float32(x).view(np.int32)}, np.int32, narrow)
    compare({"int_as_float": lambda n: np.int32(n).view(np.float32)}, np.float32, narrow.view(np.int32))
    compare({"float2half_rn": lambda x: np.float16(x).view(np.int16)}, np.int16, narrow)
    compare(
        {"half2float": lambda n: np.int16(n).view(np.float16)}, np.float32, narrow.astype(np.float16).view(np.int16)
    )
    compare({"saturatef": lambda x: min(max(x, 0), 1)}, np.float32, np.array([-1, 0.25, 2], np.float32))
    words = {
        "double_as_longlong": lambda x: np.float64(x).view(np.int64),
        "double2loint": lambda x: np.array([x]).view(np.int32)[0],
        "double2hiint": lambda x: np.array([x]).view(np.int32)[1],
    }
    compare(words, np.int64, wide)
    compare({"longlong_as_double": lambda n: np.int64(n).view(np.float64)}, np.float64, wide.view(np.int64))
    low, high = wide.view(np.int32).reshape(-1, 2).T.copy()
    compare({"hiloint2double": lambda a, b: np.array([b, a], np.int32).view(np.float64)[0]}, np.float64, high, low)

    def permuted(a, b, selectors):
        return sum((b << 32 | a).to_bytes(8, "little")[selectors >> 4 * i & 7] << 8 * i for i in range(4))

    compare({"byte_perm": permuted}, np.int32, *product(*map(np.array, ([0x13121110], [0x17161514], [0x7531, 0xF80C]))))


def main():
    np.seterr(all="ignore")
    for dtype, f, word in (np.float32, "f", "float"), (np.float64, "", "double"):
        transcendentals(dtype, f)
        exact(dtype, f)
        rounded(dtype, word)
    integers(32, "")
    integers(64, "ll")
    bit_patterns()
    assert len(checked) == 317, len(checked)


if __name__ == "__main__":
    main()

"""Once a module has NumPy raise, the evaluator refuses each operation that does, and keeps most others."""

import itertools
import warnings

import fuzz_modules
import numpy as np
import pytest
from support import BUILD

# Each edge of each dtype, as a scalar in `S` and as an array in `A`.
TABLES = """
import numpy as np
def edges(code):
    if code[0] in "iu": return [0, 1, 3, np.iinfo(code).max] + ([-1, np.iinfo(code).min] if code[0] == "i" else [])
    limits = np.finfo(code)
    real = [0, 1, -2.5, 100, np.inf, np.nan, float(limits.max), float(limits.tiny)]
    return real if code[0] == "f" else real + [1 + 2j, complex(1, real[-1] ** 0.6), complex(real[-2] ** 0.6, 1)]
A = {code: [np.array([x, x], code) for x in edges(code)] for code in "i1 i8 u1 u8 f2 f4 f8 c8 c16".split(" ")}
S = {code: [each[0] for each in A[code]] for code in A}
"""
UNARY = "abs negative square sign sqrt exp expm1 log log1p sin tan arcsin arctanh cosh radians degrees rint".split()
GROUPS = {
    "operators": [f"{{0}} {operator} {{1}}" for operator in "+ - * / // % ** <<".split()],
    "functions of two": [f"np.{name}({{0}}, {{1}})" for name in "fmod hypot arctan2 maximum".split()],
    "functions": [f"np.{name}({{0}})" for name in UNARY] + ["-{0}", "abs({0})", "np.round({0}, 2)"],
    "Python's numbers": ["{0} + 1e300", "{0} * 1e-300", "{0} < 1e300", "{0} // -1", "{0} ** -1.5", "{0} ** 2"],
    "reductions": [f"np.{name}({{0}})" for name in "sum prod mean cumsum cumprod".split()] + ["np.dot({0}, {0})"],
    "casts": [f"np.array({{0}}).astype('{code}')" for code in "i1 i4 i8 u1 u4 u8 f2 f4 f8 c8".split()]
    + ["np.float32({0})", "np.int32({0})", "np.full(2, {0}, 'f2')", "np.array([{0}], 'f4')"],
    "making arrays": ["np.linspace(0, 1e6, 9, dtype='f2')", "np.arange(0, 9e4, 2e4, 'f2')", "np.zeros(0).mean()"]
    + ["np.full(2, 1e300, 'f4')", "np.float16(70000)", "np.linspace(0, np.inf, 3)", "np.ones(3)", "np.arange(9.0)"],
}


def raises(text, scope):
    """None if NumPy has no such operation."""
    with np.errstate(all="raise"), warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            eval(text, scope)
        except (FloatingPointError, Warning):
            return True
        except (TypeError, ValueError, OverflowError):
            return None
    return False


@pytest.mark.parametrize("group", GROUPS)
def test_what_raises_is_refused(group):
    scope = {}
    exec(TABLES, scope)
    texts = {
        form.format(*(f"{table}['{code}'][{i}]" for i in places))
        for form, table, (code, edges) in itertools.product(GROUPS[group], "SA", scope["S"].items())
        for places in itertools.product(range(len(edges)), repeat=1 + ("{1}" in form))
    }
    kukri = fuzz_modules.Kukri(BUILD / "lib" / "libkukri.so")
    with kukri.module(TABLES) as quiet, kukri.module(f"{TABLES}np.seterr(all='raise')\n") as strict:
        known = {text: raises(text, scope) for text in sorted(texts) if not kukri.error_of(quiet, text)}
        accepted = {text for text in known if not kukri.error_of(strict, text)}
    failing = {text for text in known if known[text]}
    harmless = {text for text in known if known[text] is False}
    assert failing
    assert sorted(failing & accepted) == []
    assert len(harmless & accepted) > len(harmless) / 2

"""Each of the evaluator's array operations, on every dtype and in several layouts, gives what NumPy gives."""

import itertools
import warnings

import numpy as np
import pytest
from support import kukri

CODES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()
REALS = CODES[:-2]
NARROW = "? i1 u1 u2 f2 c8".split()
HALVES = "np.arange(65536).astype('u2').view('f2')"
TABLES = """
import numpy as np
def v(code):
    if code[0] in "?iu": return np.array([0, 1, -1, 2, 7, -128, 100, 2**62 + 1, -2**63, 65535]).astype(code)
    real = np.array([0.0, 1, -1, 2.5, 7, -0.0, 0.5, np.inf, np.nan, -96])
    return (real if code[0] == "f" else np.arange(10) - 2.5 + 1j * (np.arange(10) % 3)).astype(code)
def m(code, rows=21, columns=19):
    n = np.arange(rows * columns).reshape(rows, columns) * 7919 % 1009
    return (n % 5 if code[0] in "?iu" else n / 997 if code[0] == "f" else n / 997 + 1j * n / 113).astype(code)
"""
PAIRS = [(a, a) for a in CODES] + list(zip(CODES, CODES[4:] + CODES[:4], strict=True))
SCALARS = ["3", "-2.5", "True", "np.int16(5)", "np.float32(2)"]
OPERATORS = "+ - * / // % << >> & | ^ == != < <= > >=".split()
BINARY = "minimum maximum fmod copysign logical_and logical_or".split()
UNARY = "abs sign square negative conj floor ceil trunc rint round isnan isinf isfinite logical_not real imag".split()
LAYOUTS = ["", ".T", "[::-1, 1::2]"]


def fill(pattern, *choices):
    return [pattern.format(*each) for each in itertools.product(*choices)]


def is_exact(operator, *codes):
    """The evaluator does not order complex numbers, and divides those of single precision in double."""
    if operator == "/" and "c8" in codes:
        return False
    return operator not in ("<", "<=", ">", ">=", "minimum", "maximum") or all(code[0] != "c" for code in codes)


GROUPS = {
    "operators": [f"v('{a}')[:, None] {op} v('{b}')" for op in OPERATORS for a, b in PAIRS if is_exact(op, a, b)],
    "weak scalars": fill("v('{}') {} {}", REALS[::2], ["+", "/", "%", "<", "=="], SCALARS)
    + fill("v('{}') {} {}", REALS, ["<", "=="], ["-1", "2**64", "-2**70"]),
    "remainders": fill("(np.arange(-999, 999) * {0}) {1} {2}", [0.1, 3e14, 1e-320], ["%", "//"], [0.1, -0.3, 3e-321]),
    "scalars": fill("np.array(v('{}')[4] {} v('{}')[3])", REALS[::3], OPERATORS + ["**"], REALS[1::3]),
    "powers": fill("v('{}')[:5] ** {}", CODES, ["2", "3", "np.uint8(0)"]) + ["(-v('f4')) ** 0.5"],
    "binary": [f"np.{f}(v('{a}')[1:, None], v('{b}')[1:])" for f in BINARY for a, b in PAIRS if is_exact(f, a, b)],
    "unary": fill("np.{}(v('{}'))", UNARY + ["sqrt"], REALS)
    + fill("np.{}(v('{}'))", ["conj", "real", "imag", "isnan", "square"], CODES[-2:])
    + fill("{}v('{}')", "-~", CODES)
    + fill("+v('{}')", [code for code in CODES if code != "?"])  # NumPy's versions differ on that.
    + fill("np.round(m('{}'), 2)", REALS[1:]),
    "choices": fill("np.where(v('{}'), v('{}'), {})", ["?", "f4"], CODES, ["1", "v('i2')"])
    + fill("np.clip(v('{}'), 1, {})", REALS[1:], ["5", "5.5", "np.int32(5)"]),
    "promotion of three": fill("np.concatenate([np.ones(1, c) for c in ('{}', '{}', '{}')])", *[NARROW] * 3)
    + fill("np.clip(np.ones(1, '{}'), {}, {})", NARROW[:4], *[["1", "1.5", "np.uint8(1)", "np.float16(1)"]] * 2),
    "casts": fill("v('{}')[:7].astype('{}')", CODES, CODES)
    + fill("np.array([3e9, -7e4, np.nan]).astype('{}')", CODES[:5]),
    "float16 rounding": [f"{HALVES}.astype('f8')", "np.array([5e-324, -1e-300, 65519.9, 65520, 1.7e308]).astype('f2')"]
    + fill("(({0}[1:].astype('f8') + {0}[:-1]) / 2 * {1}).astype('f2')", [HALVES], [1, 1 - 2**-52, 1 + 2**-52]),
    "reductions": fill(
        "np.array(m('{}'){}.{}({}))",
        ["?", "i1", "u8", "f2", "f4", "f8", "c8"],
        LAYOUTS,
        ["sum", "mean", "any"],
        ["", 0, 1],
    )
    + fill(
        "np.array(v('{}').reshape(2, 5).T.{}({}))",
        REALS[::2],
        ["min", "max", "argmin", "argmax", "prod", "all"],
        ["", 0, 1],
    )
    + fill("np.{}(v('{}')[1:])", ["cumsum", "cumprod", "sort"], REALS)
    + fill("(m('i8').astype('{}'){} @ m('i8').T.astype('{}'){})", CODES, [""], ["?", "u1"], ["", "[:, 2]"])
    + ["np.array(m('f2', 70, 70).mean())", "np.zeros((0, 3)).sum(0)", "np.ones((2, 0)) @ np.ones((0, 3))"],
    "ranges": fill("np.arange({}, dtype='{}')", ["300", "3, 90, 7", "0.1, 40, 0.3", "1, 2"], CODES[2:5] + CODES[9:]),
    "rearranging": fill(
        "{}(m('i4', 4, 6){}{})",
        ["np.tile", "np.repeat", "np.roll"],
        LAYOUTS,
        [", 0", ", 1", ", 3"],
    )
    + fill("m('f4', 4, 6){}{}", LAYOUTS, [".reshape(2, -1, 2)", "[[2, -1]]", ".astype('f8')"])
    + [
        "np.array([[1, 2, 3], np.arange(3.0)])",
        "np.array([np.arange(2), (7, 8), np.arange(2)], order='F')",
        "np.ascontiguousarray(np.array(2.5))",
        "np.concatenate([m('i1', 2, 3).T, m('f4', 3, 2)], 1)",
        "m('i8')[m('?')]",
        "m('i8').T[m('?')[0]]",
        "v('f4') == None",
    ],
}


def expected(text, scope):
    """What NumPy gives, or None if it refuses."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return eval(text, scope)
        except (TypeError, OverflowError):
            return None


def saved(folder, texts):
    (folder / "case.py").write_text(f"{TABLES}\ndef keep({', '.join(f'a{i}' for i in range(len(texts)))}): pass\n")
    words = [word for i, text in enumerate(texts) for word in (f"a{i}={text}", f"--save=a{i}={i}.npy")]
    kukri("run", "case.py", "-k", "keep", "--grid", 1, "--block", 1, "--target", "cpu", *words, cwd=folder)
    return [np.load(folder / f"{i}.npy") for i in range(len(texts))]


@pytest.mark.parametrize("group", GROUPS)
def test_an_operation_gives_what_numpy_gives(group, tmp_path):
    scope = {}
    exec(TABLES, scope)
    cases = {text: want for text in GROUPS[group] if (want := expected(text, scope)) is not None}
    assert len(cases) > len(GROUPS[group]) // 2
    wrong = [
        text
        for (text, want), got in zip(cases.items(), saved(tmp_path, list(cases)), strict=True)
        if got.dtype != want.dtype or not np.array_equal(got, want, equal_nan=True)
    ]
    assert wrong == []


def test_a_result_keeps_fortran_order(tmp_path):
    scope = {}
    exec(TABLES, scope)
    texts = ["m('f4').T + m('f4')[:, 0]", "m('f4').T[::2] * 2", "m('f4').T + m('f4').T.copy()", "np.float32(m('i8').T)"]
    strides = saved(tmp_path, [f"np.array(({text}).strides)" for text in texts])
    assert [tuple(each) for each in strides] == [eval(text, scope).strides for text in texts]

"""String methods and builtins in row functions give Python's answers."""

import itertools
import math
import operator
import sys

import kukri
import numpy as np
import pytest
from kukri import errors

pa = pytest.importorskip("pyarrow")

# Among them a titlecase letter, a cased symbol, a digit that is not decimal, and a number that is no digit.
CHARACTERS = "aB1_ \tßΩǅⒶª²½٣日三😀\u0301\xa0"


def applied(function, values, *args):
    return pa.array(kukri.apply(function, pa.array(values), *args)).to_pylist()


def predicates(s):
    tests = (s.isalnum(), s.isalpha(), s.isascii(), s.isdecimal(), s.isdigit(), s.isidentifier())
    tests += (s.islower(), s.isnumeric(), s.isprintable(), s.isspace(), s.istitle(), s.isupper())
    bits = 0
    for holds in tests:
        bits = 2 * bits + holds
    return bits


def test_predicates_of_every_character(target):
    texts = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    assert applied(predicates, texts) == [predicates(each) for each in texts]
    texts = ["A" + each for each in texts]
    assert applied(lambda s: s.isidentifier(), texts) == [each.isidentifier() for each in texts]


def test_predicates_of_short_strings(target):
    texts = ["".join(each) for count in range(4) for each in itertools.product(CHARACTERS, repeat=count)]
    assert applied(predicates, [*texts, None]) == [*map(predicates, texts), None]


@pytest.mark.parametrize(
    "function",
    [
        lambda r: r["s"].find(r["t"], r["i"], r["j"]),
        lambda r: r["s"].rfind(r["t"], r["i"], r["j"]),
        lambda r: r["s"].count(r["t"], r["i"], r["j"]),
        lambda r: r["s"].startswith(r["t"], r["i"], r["j"]),
        lambda r: r["s"].endswith((r["t"], "é"), r["i"], r["j"]),
        lambda r: r["s"].rfind(r["t"]) + 10 * r["s"].find(r["t"], r["i"]) + 100 * r["s"].count(r["t"], None, r["j"]),
        lambda r: r["s"].index(r["t"]) + 10 * r["s"].rindex(r["t"]) if r["t"] in r["s"] else -1,
        lambda r: len(r["s"].removeprefix(r["t"])) + 10 * len(r["s"].removesuffix(r["t"])),
        lambda r: len(r["s"].partition(r["t"])[0]) + 10 * len(r["s"].partition(r["t"])[2]) if r["t"] else -1,
        lambda r: len(r["s"].rpartition(r["t"])[0]) + 10 * len(r["s"].rpartition(r["t"])[1]) if r["t"] else -1,
    ],
)
def test_searches(target, function):
    bounds = [-(2**63), *range(-6, 7), 2**63 - 1]
    cases = itertools.product(["", "a", "aaaa", "éaéaé", "日a😀"], ["", "a", "aa", "é", "éa", "😀"], bounds, bounds)
    rows = [dict(zip("stij", each, strict=True)) for each in cases]
    assert applied(function, rows) == [function(row) for row in rows]


def test_searches_that_raise(target):
    with pytest.raises(ValueError, match="substring not found, at .*test_rows_strings.py"):
        applied(lambda s: s.rindex("a", 1), ["ba", "ab"])
    with pytest.raises(ValueError, match="empty separator"):
        applied(lambda s: len(s.partition("")[0]), ["a"])


@pytest.mark.parametrize(
    ("function", "values", "args"),
    [
        (abs, [-2, 3], ()),
        (math.sqrt, [9.0, 2.0], ()),
        (np.sqrt, [9.0], ()),
        (operator.neg, [1.5], ()),
        (operator.add, [1, 2], (10,)),
        (max, [1, 7], (3,)),
        (np.maximum, [1.0, 7.0], (3.0,)),
        (round, [1.25, 2.5], ()),
        (float, [3], ()),
        (np.float32, [0.1], ()),
        (len, ["", "日本"], ()),
        (str.isupper, ["É", "é"], ()),
        (str.rfind, ["ééa"], ("é",)),
    ],
)
def test_a_builtin_as_the_function(target, function, values, args):
    assert applied(function, [*values, None], *args) == [*(function(each, *args) for each in values), None]


@pytest.mark.parametrize(
    ("function", "cause"),
    [(math.sqrt, r"math.sqrt\(\) cannot take"), (str.strip, "'strip' returns .*str"), (list, "allocates memory")],
)
def test_a_builtin_that_does_not_suit(function, cause):
    with pytest.raises(errors.TypingError, match=cause) as caught:
        applied(function, ["a"])
    assert "file" not in caught.value.diagnostics[0]


def test_a_result_that_overflows_names_the_function(target):
    table = pa.table({"a": pa.array([2**63], pa.uint64()), "b": [1]})
    with pytest.raises(OverflowError, match="does not fit int64.* at .*test_rows_strings.py"):
        kukri.apply(lambda row: row.a + row.b, table)

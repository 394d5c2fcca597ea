"""A row function indexes a string as Python does, whether or not it is all ASCII."""

import kukri
import pytest
from kukri import NA
from test_rows import assert_gives

pa = pytest.importorskip("pyarrow")

TEXTS = ["", "a", "banana", " a long piece of plain text ", "éa", "aé", "日a本😀a", "plain until the very end: é", None]


def at(s, i):
    return s[i]


def forward(s):
    return sum((i + 1) * (s[i] == "a") for i in range(len(s)))


def backward_in_a_callee(s):
    total, i = 0, 1
    while i <= len(s):
        total += i * (at(s, -i) in "aé")
        i += 1
    return total


def slices(s):
    total = 0
    for i in range(-9, 9):
        total += len(s[i:]) + 2 * len(s[:i])
        for j in range(-9, 9):
            total = total * 3 % 1000003 + len(s[i:j]) + s[i:j].count("a")
    return total


def in_a_view(s):
    return forward(s.strip()[1:])


def beside_a_literal(s):
    return forward(s if len(s) > 2 else "éa") + 100 * forward(s if len(s) > 6 else "aba")


def at_constants(s):
    return -1 if len(s) < 2 else (s[0] == "é") + 2 * (s[1] == "a") + 4 * (s[-1] == "a") + 8 * (s[-2] == "😀")


@pytest.mark.parametrize("kind", ["string", "large_string", "string_view"])
@pytest.mark.parametrize("function", [forward, backward_in_a_callee, slices, in_a_view, beside_a_literal, at_constants])
def test_values(target, function, kind):
    table = pa.table({"other": TEXTS[::-1], "s": pa.array(TEXTS, getattr(pa, kind)())})
    column = kukri.apply(lambda row: NA if row.s is NA else function(row.s) + (row.other is NA), table)
    expected = [NA if s is None else function(s) + (other is None) for s, other in zip(TEXTS, TEXTS[::-1], strict=True)]
    assert_gives(column, expected)


@pytest.mark.parametrize("text", ["ab", "éb"])
@pytest.mark.parametrize("function", [lambda s, i: s[i], lambda s, i: s[-1 - i], lambda s, i: s[2], lambda s, i: s[-3]])
def test_just_past_either_end(target, text, function):
    with pytest.raises(IndexError, match="string index out of range"):
        kukri.apply(lambda s, i: function(s, i) == "a", pa.array([text]), 2)

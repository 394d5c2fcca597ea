"""Indexing a tuple of functions costs no more than a range check and an if/elif/else chain."""

import re
from collections import Counter

from support import kukri

SOURCE = """
import math
from numba import cuda

root, square, inverse, negate = math.sqrt, lambda x: x * x, lambda x: 1 / x, lambda x: -x
STEPS = (negate, root, inverse, square)

def indexed(out, k):
    out[1] = root(out[1])
    out[0] = STEPS[k](out[0])

def chained(out, k):
    out[1] = root(out[1])
    if k < 0:
        k += 4
    if not 0 <= k < 4:
        raise IndexError
    if k == 0:
        out[0] = negate(out[0])
    elif k == 1:
        out[0] = root(out[0])
    elif k == 2:
        out[0] = inverse(out[0])
    else:
        out[0] = square(out[0])
"""


def test_a_choice_compares_no_more_than_a_chain(tmp_path):
    (tmp_path / "steps.py").write_text(SOURCE)

    def opcodes(kernel):
        ptx = kukri("compile", tmp_path / "steps.py", "-k", kernel, "-s", "void(f8[::1], i8)").stdout
        return Counter(re.findall(r"^\s+(?:@\S+ )?([a-z]+)[.\s]", ptx, re.MULTILINE))

    indexed, chained = opcodes("indexed"), opcodes("chained")
    assert indexed["call"] == 0 and indexed["sqrt"] == 2
    assert 0 < indexed["setp"] + indexed["selp"] <= chained["setp"] + chained["selp"]

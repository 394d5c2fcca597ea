"""Runs random functions of instances and small arrays in a kernel and in CPython, and reports where those differ."""

import argparse
import random
import re
import sys
import warnings
from collections import Counter
from textwrap import indent

import numpy as np

START = """
from dataclasses import dataclass, replace
from functools import partial
import numpy as np

@dataclass
class Cell:
    n: int
    v: np.ndarray
    def __add__(self, other):
        return Cell(self.n + other.n, self.v - other.v)
    def weight(self):
        return self.n * 3 + self.v @ (1, 5, 7)
    def itself(self):
        return self
    def bump(self, by):
        self.n += by
    def __imul__(self, by):
        self.n *= by
        return self

@dataclass
class Heavy(Cell):
    def weight(self):
        return 2 * super().weight()

FIXED = np.array([4, 5, 6])

def same(value):
    return value

def either(first, second, n):
    return first if n & 1 else second

def made(n):
    fresh = np.zeros(3, np.int64)
    fresh[n % 3] = n
    return fresh

def twice(n):
    fresh = made(n)
    return fresh, fresh

def both(vector, cell):
    own = vector * 2
    if cell.n & 1:
        return own, Cell(0, own)
    return own, Cell(1, vector)

def grow(target, by):
    target += by
    return target

def grow_both(first, second):
    first += 1
    return second.sum()

def drained(cell, vector):
    kept = vector
    cell.n = 0
    return kept

def drain(cell):
    taken = cell.n
    cell.n = 0
    return taken
"""
# What Python would not raise on, whatever fills the holes. A form that starts with "!" changes something in place.
FORMS = {
    "n": ["i", "j", "3", "x[1, 2]"],
    "a": ["u", "v", "w"],
    "m": ["m"],
    "o": ["p", "q"],
    "c": ["i & 1", "j > 5"],
    "N": [
        *["{A}[{N} % 3]", "{A}.sum()", "({A} @ {A})", "{O}.n", "{O}.weight()", "({N} + {N})", "{M}[{N} % 2, 1]"],
        *["partial(Cell.weight, {O})()", "!drain({O})", "!grow_both({a}, {A})"],
    ],
    "A": [
        *["({A} + {A})", "({A} * {N})", "{A}.copy()", "made({N})", "np.array(({N}, 1, 2))", "np.cross({A}, FIXED)"] * 2,
        *["{A}[::-1]", "{A}[:]", "{M}[{N} % 2]", "{M}.T[:, 0]", "{O}.v", "same({A})", "either({A}, {A}, {N})"],
        *["({A} if {C} else {A})", "({A}, {A})[{N} & 1]", "np.asarray({A})", "{A}.reshape(3)", "(lambda: {a})()"],
        *["x[{N} % 2]", "{A}.conj()", "{A}[[2, 0, 0]]", "({a} := {A})", "!grow({a}, {N})", "!drained({o}, {A})"],
    ],
    "M": ["np.array(({A}, {A}))", "({M} + {A})", "{M}[::-1]", "np.outer((1, 2), {A})"],
    "O": [
        *["Cell({N}, {A})", "Cell({N}, made({N}))", "({O} + {O})", "replace({O}, n={N})", "Heavy({N}, {A})"],
        *["same({O})", "{O}.itself()", "({O} if {C} else {O})", "({O}, {O})[{N} & 1]"],
    ],
    "C": ["{N} & 1", "({A} > {A}).any()", "{N} < {N}"],
    "s": [
        *["{a} = {A}", "{o} = {O}", "m = {M}", "j = {N} % 11", "total = total * 3 + {N}"] * 2,
        *["{a} = {a} = {A}", "{a}, {a} = {A}, {A}", "{a}, {a} = twice({N})", "{a}, {a} = {M}", "x[{N} % 2] = {A}"],
        *[
            "x[{N} % 2] += {A}",
            "x[:, [2, 0]] += {N}",
            "{a}, {a} = {a}, {a}",
            "{a}, {o} = both({A}, {O})",
            "held = ({A}, {O})",
            "{a}, {o} = held",
            "weigh = {O}.weight\n{s}\ntotal += weigh()",
        ],
        *["!{a} += {A}", "!{a}[{N} % 3] = {N}", "!{a}[1:] *= 2", "!{o}.n += {N}", "!{o}.bump({N})", "!{o}.v = {A}"] * 2,
        *["!m[{N} % 2] = {A}", "!m[1][{N} % 3] += 1", "!{o}.v += 1", "!{o}.v[0] = {N}", "!{o} *= 2", "!{a}.fill({N})"],
        *[
            "!grow({A}, 1)",
            "!{M}[0] += 1",
            "!{a}[:] = {A}",
            "!m[0], m[1] = m[1], m[0]",
            "!{a}.sort()",
            "!{a}[[1, 1]] += {N}",
        ],
    ],
    "S": [
        *["if {C}:\n{B}", "if {C}:\n{B}\nelse:\n{B}", "for i in range({N} % 3):\n{B}"],
        *["for {a} in {M}:\n{B}", "for {a} in ({A}, {A}):\n{B}", "for j in {A}:\n{B}", "for {o} in ({O}, {O}):\n{B}"],
        "match {O}:\n    case Heavy(j, {a}):\n        {s}\n    case {o}:\n        {s}",
    ],
}
VARIABLES = {
    "u": "u = x[0] * 2",
    "v": "v = made(i)",
    "w": "w = FIXED + j",
    "m": "m = x + 1",
    "p": "p = Cell(j, made(2))",
    "q": "q = Cell(i, FIXED * 2)",
    "held": "held = (made(1), Cell(1, made(5)))",
}
RESULTS = {
    "u": "u",
    "v": "v",
    "w": "w",
    "m": "m[0] - 3 * m[1]",
    "p": "p.weight()",
    "q": "q.weight()",
    "held": "held[0]",
}


class Writer:
    def __init__(self, seed):
        self.random, self.changes = random.Random(seed), seed % 2 == 1

    def fill(self, kind, depth):
        if kind == "B":
            return indent("\n".join(self.fill("S", depth) for _ in range(self.random.randint(1, 2))), "    ")
        is_leaf = depth <= 0 or self.random.random() < (0.7 if kind == "S" else 0.35)
        kind = kind.lower() if is_leaf else kind
        form = self.random.choice([each for each in FORMS[kind] if self.changes or each[0] != "!"]).removeprefix("!")

        def filled(hole):
            margin, inner = hole[1], hole[2]
            text = self.fill(inner, 2 if kind == "s" else depth - 1)
            return margin + text.replace("\n", "\n" + margin) if inner == "s" else margin + text

        return re.sub(r"( *)\{(\w)\}", filled, form)


def source_of(seed):
    writer = Writer(seed)
    body = "\n".join(writer.fill("S", 2) for _ in range(writer.random.randint(2, 5)))
    used = [name for name in VARIABLES if re.search(rf"(?<![.\w]){name}\b", body)]
    ends = [f"out[{1 + at}] = {RESULTS[name]}" for at, name in enumerate(used)]
    lines = ["i, j, total = x[0, 0], x[0, 1], 0", *map(VARIABLES.get, used), body, "out[0] = total", *ends]
    return "def kernel(out, x):\n" + indent("\n".join(lines), "    ") + "\n"


def outcome(function, seed):
    out, x = np.zeros((8, 3), np.int64), np.random.default_rng(seed).integers(0, 10, (2, 3))
    function(out, x)
    return out.tolist(), x.tolist()


def check(seed):
    """A verdict of one word, or what is wrong."""
    from kukri import cuda
    from kukri.errors import TypingError

    scope = {"__name__": __name__}
    exec(START + source_of(seed), scope)
    kernel = cuda.jit(opt=seed % 5 == 0)(scope["kernel"])
    try:
        for start in range(3):
            got, expected = outcome(kernel[1, 1], start), outcome(scope["kernel"], start)
            if got != expected:
                return f"{got} is not {expected}"
    except TypingError as error:
        is_allowed = seed % 2 == 1 and all(each["code"] == "shared" for each in error.diagnostics)
        return "refused" if is_allowed else str(error)
    return "agrees"


def run(seeds):
    """How many seeds have each verdict."""
    counts = Counter()
    with warnings.catch_warnings(action="ignore"):
        for seed in seeds:
            verdict = check(seed)
            if verdict not in ("agrees", "refused"):
                print(f"seed {seed}: {verdict if len(seeds) == 1 else verdict.splitlines()[0]}", flush=True)
                verdict = "findings"
            counts["changes and agrees" if verdict == "agrees" and seed % 2 else verdict] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="how many programs; without it, the one is shown")
    options = parser.parse_args()
    if options.count is None:
        print(source_of(options.first))
    counts = run(range(options.first, options.first + (options.count or 1)))
    print(dict(counts))
    return 1 if counts["findings"] else 0


if __name__ == "__main__":
    sys.exit(main())

"""Seeded random control flow gives what Python gives. KUKRI_RANDOM_PROGRAMS sets how many files are tried."""

import os
import random
import re

import numpy as np
import pytest
from support import kukri

VARIABLES = ["a", "b", "c", "d"]
FUNCTIONS_IN_A_FILE = 4
INPUTS = 16


class Writer:
    """Writes functions over small integers, in which every loop ends and every variable is assigned."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.callees = []
        self.serial = 0

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def fill(self, forms, depth):
        """One of the forms, with a new expression for each E, and a variable for each V."""
        makers = {"E": lambda: self.expression(depth - 1), "V": lambda: self.random.choice(VARIABLES)}
        return "".join(makers[c]() if c in makers else c for c in self.random.choice(forms))

    def expression(self, depth):
        if depth <= 0:
            return self.fill(["V", "V", str(self.random.randint(-2, 5))], 0)
        forms = ["V", "(E + E)", "(E - E)", "(E * E % 11)", "(E if E > E else E)", "(E and E)", "(E or E)"]
        forms += ["(V := E % 17)", "int(E < E <= E)", "int(not E)", "(E, E)[E % 2]", "(lambda k=E: k - V)()"]
        forms += ["sum(k * V % 5 for k in range(V % 4) if k != V)", "int(any(k == V for k in (V, 2)))"]
        return self.fill(forms + [f"{name}(E)" for name in self.callees], depth)

    def block(self, depth, in_loop):
        known = len(self.callees)
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]
        del self.callees[known:]
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        kind = self.random.choice(["simple", "simple", "exit"] + ["if", "for", "while", "match", "def"] * (depth > 0))
        if kind == "simple":
            return [self.fill(["V = E % 101", "V, V = E % 13, V", "V = V = E % 7", "V ^= E % 8"], 3)]
        if kind == "exit":
            exits = ["return E % 97"] + ["break", "continue"] * 2 * in_loop
            return [self.fill(["if E % 3 == 0:", "if V > V:"], 2), "    " + self.fill(exits, 2)]
        if kind == "def":
            name = self.fresh("inner")
            own, *shared = self.random.sample(VARIABLES, len(VARIABLES))
            lines = [f"def {name}({own}):", f"    nonlocal {', '.join(shared)}", *self.block(depth - 1, False)]
            self.callees.append(name)
            return [*lines, f"    return {own} % 19", self.fill([f"V = {name}(E)"], 1)]
        if kind == "match":
            lines = [self.fill(["match E % 4, V % 2:"], 2)]
            for pattern in self.random.sample(["(0, _)", "(1 | 2, V)", "(V, 1) if V > V", "(3, *_)"], 2):
                lines += [
                    "    " + line for line in [self.fill([f"case {pattern}:"], 0), *self.block(depth - 1, in_loop)]
                ]
            return lines
        return self.branching(kind, depth, in_loop)

    def branching(self, kind, depth, in_loop):
        fuel = self.fresh("fuel")
        heads = {
            "if": ["if E > E:", "if E and not E:", "if E == E or E < 2:"],
            "for": ["for V in range(E % 4):", "for V, V in enumerate((E % 5, 3)):", "for V in literal_unroll((1, V)):"],
            "while": [f"while ({fuel} := {fuel} - 1) and E != E:"],
        }
        lines = [f"{fuel} = 4"] * (kind == "while")
        lines += [self.fill(heads[kind], 2), *self.block(depth - 1, in_loop or kind != "if")]
        return lines + (["else:", *self.block(depth - 1, in_loop)] if self.random.random() < 0.4 else [])

    def file(self):
        lines = []
        for number in range(FUNCTIONS_IN_A_FILE):
            lines += [
                f"def f{number}(a):",
                "    b, c, d = a % 3, a // 2, 1",
                *self.block(3, False),
                *self.block(2, False),
            ]
            lines += ["    return ((a * 101 + b) * 101 + c) * 101 + d"]
        lines += ["def k(out):", "    for i in range(out.shape[1]):"]
        lines += [f"        out[{number}, i] = f{number}(i)" for number in range(FUNCTIONS_IN_A_FILE)]
        return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(int(os.environ.get("KUKRI_RANDOM_PROGRAMS", "6"))))
def test_random_program(seed, target, tmp_path):
    text = Writer(seed).file()
    names = {"literal_unroll": tuple}
    # CPython 3.11.2 stores `a, a = x, y` in the wrong order, unless the tuple is really built.
    exec(re.sub(r"^( *\w, \w = )(.*)", r"\1tuple((\2))", text, flags=re.MULTILINE), names)
    expected = np.zeros((FUNCTIONS_IN_A_FILE, INPUTS), np.int64)
    names["k"](expected)

    (tmp_path / "k.py").write_text("from numba import literal_unroll\n" + text)
    words = ["-k", "k", "--grid", 1, "--block", 1, "--target", target, f"out=np.zeros({expected.shape}, np.int64)"]
    assert kukri("run", tmp_path / "k.py", *words, "--print", "out").stdout == f"out = {expected.tolist()}\n"

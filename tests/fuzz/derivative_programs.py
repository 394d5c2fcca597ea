"""Random functions and kernels to differentiate. Each is also plain Python, which gives the differences."""

import random

import numpy as np

PRELUDE = """
import cmath, math
from dataclasses import dataclass

@dataclass
class Pair:
    p: float
    q: float

    def __mul__(self, other):
        return Pair(self.p * other.p - self.q, self.q * other.q + self.p)

    def size(self):
        return math.hypot(self.p, self.q, 0.5)

def blend(u, v):
    if u > v:
        return u * 0.5 - v
    return math.sin(u) * v

def series(u, count):
    term = total = 1.0
    for n in range(1, count + 2):
        term *= math.tanh(u) / n
        if abs(term) < 0.01:
            return total
        total += term
    return total - u

CHOICES = (math.atan, lambda u: u * u / (1 + u * u), lambda u: 0.25)
"""
UNARY = [
    *(f"math.{name}({{0}})" for name in "sin cos tanh atan asinh erf".split()),
    "math.exp(-abs({0}))",
    "math.log(1.5 + {0} * {0})",
    "math.sqrt(0.5 + {0} ** 2)",
    "(math.sqrt({0} + 0.0) if {0} > 0.1 else 0.3)",
    "math.lgamma(2.5 + math.sin({0}))",
    "(-{0})",
    "({0} % 0.7)",
    "({0} - math.floor({0}))",
    "max({0}, 0.1)",
    "series({0}, count)",
    "CHOICES[count % 3]({0})",
]
BINARY = [
    *(f"({{0}} {operator} {{1}})" for operator in "++--***"),
    "({0} / (1.25 + {1} * {1}))",
    "(1.5 + math.cos({0})) ** math.sin({1})",
    "math.atan2({0}, 2 + math.sin({1}))",
    "min({0}, {1})",
    "blend({0}, {1})",
    "({0} if {0} * {1} > 0.2 else {1})",
    "(Pair({0}, {1}) * Pair({1}, 0.5)).size()",
    "np.linalg.norm(np.array(({0}, {1}, 1.0)) * {1} + 0.5)",
    "(cmath.exp(complex(0, {0})) * complex({1}, 0.5)).real",
    "({0}, {1}, 0.5)[count % 3]",
]
NAMES = "a", "b", "c"
SIZE, THREADS = 5, 6


class Body:
    """Statements that change `a`, `b` and `c`, and keep them small. Some may store into `out`, or read `x` and `w`."""

    def __init__(self, generator, is_kernel):
        self.random, self.is_kernel = generator, is_kernel
        self.counters = []
        self.loops = 0
        self.mode = generator.choice(["own", "twice", "add", "scatter", "mixed"])

    def index(self):
        terms = ["i", "i", "places[i]", "count", "0", *self.counters]
        return f"({self.random.choice(terms)} + {self.random.choice(terms)}) % {SIZE}"

    def leaf(self):
        choices = [*NAMES, *NAMES, f"{self.random.uniform(-1, 1):.3f}", *(f"0.1 * {each}" for each in self.counters)]
        if self.is_kernel:
            choices += [f"x[{self.index()}]", "x[i]", f"w[{self.index()}, 1]", f"w[i][{self.index()} % 2]", "scale"]
        chosen = self.random.choice(choices)
        return f"({chosen})"

    def expression(self, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.leaf()
        form = self.random.choice(UNARY if self.random.random() < 0.4 else BINARY)
        return "(" + form.format(self.expression(depth - 1), self.expression(depth - 1)) + ")"

    def condition(self):
        if self.random.random() < 0.3:
            return f"{self.random.choice(['count', *self.counters])} % {self.random.choice([2, 3])} == 1"
        return f"{self.expression(1)} > {self.random.uniform(-0.5, 0.5):.3f}"

    def output(self):
        value = self.expression(1)
        mode = self.random.choice(["twice", "add"]) if self.mode == "mixed" else self.mode
        if mode == "scatter":
            return f"cuda.atomic.add(out, ({self.index()}, 0), {value})"
        column = f"{self.index()} % 2" if mode != "own" else self.random.randrange(2)
        return f"out[i, {column}] {self.random.choice(['+=', '-=']) if mode == 'add' else '='} {value}"

    def loop(self, depth):
        self.loops += 1
        counter = f"k{self.loops}"
        passes = self.random.choice(["count", "2", "3", "count + 1"] + ["count * 40"] * (depth == 0))
        is_long = "40" in passes
        if self.random.random() < 0.6:
            head = [f"for {counter} in {self.random.choice(['range({})', 'range({}, 0, -1)']).format(passes)}:"]
        else:
            test = self.random.choice(["", f" and {self.condition()}"])
            head = [f"{counter} = 0", f"while {counter} < {passes}{test}:", f"    {counter} += 1"]
        self.counters.append(counter)
        if is_long:
            target = self.random.choice(NAMES)
            body = [
                f"{target} {self.random.choice(['+=', f'= 0.99 * {target} +'])} 0.01 * math.sin({self.expression(1)})"
            ]
        else:
            body = self.statements(depth + 1, self.random.randint(1, 3))
        self.counters.pop()
        orelse = ["else:", f"    {self.assignment()}"] if self.random.random() < 0.15 else []
        return head + indented(body) + orelse

    def assignment(self):
        target = self.random.choice(NAMES)
        if self.random.random() < 0.35:
            return f"{target} += 0.3 * math.sin({self.expression()})"
        return f"{target} = math.{self.random.choice(['sin', 'tanh', 'atan'])}({self.expression()})"

    def statement(self, depth):
        roll = self.random.random()
        if depth < 3 and roll < 0.2:
            return self.loop(depth)
        if depth < 3 and roll < 0.4:
            lines = [f"if {self.condition()}:", *indented(self.statements(depth + 1, self.random.randint(1, 2)))]
            return lines + (["else:", *indented(self.statements(depth + 1, 1))] if roll < 0.3 else [])
        if depth > 0 and roll < 0.52:
            ways = ["return" if self.is_kernel else f"return {self.expression(1)}"] + ["break", "continue"] * bool(
                self.counters
            )
            return [f"if {self.condition()}:", f"    {self.random.choice(ways)}"]
        if roll < 0.57:
            return ["a, b, c = " + ", ".join(self.random.choices(NAMES, k=3))]
        if roll < 0.62:
            return [f"cells[count % 2] = {self.leaf()}", f"{self.random.choice(NAMES)} += 0.2 * cells[0]"]
        return [self.output() if self.is_kernel and roll < 0.75 else self.assignment()]

    def statements(self, depth, count):
        return [line for _ in range(count) for line in self.statement(depth)]


def indented(lines):
    return ["    " + line for line in lines]


class Program:
    """`f(a, b, c, count)` returns a float. `kernel(out, x, w, scale, places, count)` has the inputs x, w and scale."""

    def __init__(self, seed):
        generator, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.is_kernel = seed % 2 == 1
        body = Body(generator, self.is_kernel)
        lines = ["cells = cuda.local.array(2, np.float64)", "cells[0] = cells[1] = 0.5"]
        lines += body.statements(0, generator.randint(2, 5))
        if self.is_kernel:
            start = ["i = cuda.grid(1)", "if i >= len(out):", "    return", "a, b, c = x[i], w[i, 0], scale"]
            self.lines = ["def kernel(out, x, w, scale, places, count):", *indented(start + lines + [body.output()])]
            if generator.random() < 0.03:
                self.lines.append(generator.choice(["    x[i] = a", "    out[i, 0] *= b"]))
        else:
            self.lines = ["def f(a, b, c, count):", *indented([*lines, f"return {body.expression()} + a * b - c"])]
        self.count = generator.randint(0, 4)

    def __str__(self):
        return PRELUDE + "\n" + "\n".join(self.lines) + "\n"

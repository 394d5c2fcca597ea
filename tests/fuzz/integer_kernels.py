"""Random integer kernels, run unoptimised and as each kind of variant, against Python's own arithmetic.

They aim at range analysis: values near 2^30, 2^31 and 2^63, under conditions and loops that bound them.
Usage: python integer_kernels.py FIRST_SEED COUNT, on the target that KUKRI_TARGET names.
"""

import ast
import itertools
import operator
import random
import sys
import time

import numpy as np
from kukri import cuda, int32, uint8, uint32

EDGES = [0, 1, 2, 3, 5, 7, 31, 32, 100, 255, 2**16, 2**30 - 1, 2**30, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1]
VARIABLES = ["p", "q", "r"]
THREADS = 24


def wrap(value, bits=64):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def apply(name, a, b):
    """int64 arithmetic as the specification has it: it wraps, and a division with no result gives 0."""
    if name in ("floordiv", "mod") and (b == 0 or (a, b) == (-(2**63), -1)):
        return 0
    return wrap(getattr(operator, name)(a, b))


class AsInt64(ast.NodeTransformer):
    NAMES = {"Mult": "mul", "BitAnd": "and_", "BitOr": "or_", "BitXor": "xor"}

    def visit_BinOp(self, node):
        name = type(self.generic_visit(node).op).__name__
        words = [ast.Constant(self.NAMES.get(name, name.lower())), node.left, node.right]
        return ast.Call(ast.Name("apply", ast.Load()), words, [])


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def number(self):
        value = self.random.choice(EDGES[: self.random.choice([6, 11, len(EDGES)])])
        return -value if self.random.random() < 0.2 else value

    def value(self, names, depth=3):
        if depth == 0 or self.random.random() < 0.2:
            return self.random.choice(names)
        a, b = self.value(names, depth - 1), self.value(names, depth - 1)
        b = f"({self.number()})" if self.random.random() < 0.4 else b
        forms = [f"({a} {symbol} {b})" for symbol in ["+", "+", "-", "*", "//", "%", "&", "|", "^"]]
        forms += [f"min({a}, {b})", f"max({a}, {b})", f"({a} << ({b} & 63))", f"({a} >> ({b} & 63))"]
        forms += [f"(int({cast}({a})) + 0)" for cast in ("int32", "uint8", "uint32")]
        forms += [f"x[{a} % x.size]", f"x[{a} % x.size - x.size]", f"({a} if {self.test(names, 0)} else {b})"]
        return self.random.choice(forms)

    def test(self, names, depth=1):
        other = self.number() if self.random.random() < 0.5 else self.value(names, depth)
        symbol = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"{self.random.choice(['', '', '0 <= '])}{self.value(names, depth)} {symbol} {other}"

    def block(self, names, depth):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            kind = self.random.choice(["assign", "if", "for", "while"] if depth else ["assign"])
            counter = f"k{depth}"
            start = self.value(names, 1)
            if kind == "assign":
                lines += [f"{self.random.choice(VARIABLES)} = {self.value(names)}", "total = total * 31 + p - q + r"]
            elif kind == "if":
                lines += [f"if {self.test(names)}:", *self.inner(names, depth), "else:", *self.inner(names, depth)]
            else:
                step = self.random.choice([1, 1, -1, 3, 2**30, -(2**31), 2**62, "n % 3 + 1"])
                head = f"for {counter} in range({start}, {self.value(names, 1)}, {step}):"
                lines += [head if kind == "for" else f"while {self.test(names)}:", "    fuel = fuel - 1"]
                lines += ["    if fuel < 0:", "        break", *self.inner(names + [counter] * (kind == "for"), depth)]
        return lines

    def inner(self, names, depth):
        return ["    " + line for line in self.block(names, depth - 1)]

    def body(self):
        lines = [
            "p, q, r, total, fuel = i, n, x.size, 0, 12",
            *self.block([*VARIABLES, "i", "n", "m"], 3),
            "return total",
        ]
        return "def body(i, x, n, m):\n" + "".join(f"    {line}\n" for line in lines)


class Table(list):
    size = property(len)


def expected(source, x, n, m):
    scope = {"apply": apply, "int32": lambda v: wrap(v, 32), "uint8": lambda v: v % 2**8, "uint32": lambda v: v % 2**32}
    exec(compile(ast.fix_missing_locations(AsInt64().visit(ast.parse(source))), "<model>", "exec"), scope)
    return [scope["body"](i, Table(x), n, m) for i in range(THREADS)]


def check(seed):
    writer = Writer(seed)
    source = writer.body()
    scope = {"cuda": cuda, "int32": int32, "uint8": uint8, "uint32": uint32}
    exec(source + "def kernel(out, x, n, m):\n    out[cuda.grid(1)] = body(cuda.grid(1), x, n, m)\n", scope)
    x = [writer.number() for _ in range(writer.random.randint(1, 9))]
    first = (writer.random.choice(EDGES[:12]), writer.random.choice(EDGES[:12]))
    # The same launch until it is hot, and then others that break its facts.
    launches = [first] * 12 + [(writer.number(), writer.number()) for _ in range(3)]
    for optimize, runs in ((False, launches[-2:]), (True, launches)):
        kernel = cuda.jit(opt=optimize)(scope["kernel"])
        for number, (n, m) in enumerate(runs):
            out = np.zeros(THREADS, np.int64)
            started = time.perf_counter()
            kernel[3, THREADS // 3](out, np.array(x), n, m)
            if number == 0:
                compiling = time.perf_counter() - started
            if number == 10:
                time.sleep(compiling * 1.5)  # The hot variant takes about as long as the first did.
            assert out.tolist() == expected(source, x, n, m), f"seed {seed}, {optimize=}, {x=}, {n=}, {m=}\n{source}"


if __name__ == "__main__":
    for each in itertools.islice(itertools.count(int(sys.argv[1])), int(sys.argv[2])):
        check(each)
    print(f"{sys.argv[2]} programs agree")

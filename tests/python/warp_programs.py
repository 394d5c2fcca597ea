"""Random kernels for one warp whose lanes meet in memory, and what they compute if the lanes act in step.

The model runs each statement for all the active lanes at once, with NumPy.
The lanes of one store write distinct elements.
"""

import contextlib
import random
from dataclasses import dataclass, field

import numpy as np

LANES = 32
BLOCKS = [(32, 1, 1), (8, 4, 1), (4, 2, 4), (16, 2, 1)]
ARRAYS = {"a": (160,), "b": (160,), "s": (160,), "m": (32, 5), "n": (4, 8)}
# Each is another element for each lane. `k` is a loop's counter, below 4.
OWN = ["t", "t", "t", "t + 1", "t + 32", "t + 32 * k", "t + k", "4 * t + k", "2 * t", "2 * t + 1", "t ^ 1", "31 - t"]
ANY = [*OWN, "0", "31", "k", "t // 2", "cuda.threadIdx.x", "v % 32", "t - 1"]
OWN_PAIRS = {
    "m": [("t", "k"), ("t", "0"), ("t", "1"), ("t", "k + 1"), ("31 - t", "0"), ("t ^ 1", "1")],
    "n": [("t // 8", "t % 8"), ("t // 8", "t % 8"), ("t % 4", "t // 4"), ("t // 8", "7 - t % 8")],
}
ANY_PAIRS = {"m": [("0", "k"), ("t - 1", "0")], "n": [("t // 8", "0"), ("k", "t % 8")]}
CONDITIONS = ["t < 16", "t % 3 == 0", "t >= 5", "v % 2 == 0", "t != 7", "(t + k) % 2 == 0"]
ONE_LANE = ["t == 0", "t == 31", "t < 1"]

PROLOGUE = """
def bump(cells, own, other):
    cells[own] = cells[other] + 1
    return cells[other]

def kernel(out, a, b, m, n):
    s = cuda.shared.array(160, np.int64)
    t = cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)
    for i in range(t, 160, 32):
        s[i] = 1000 + i
    cuda.syncthreads()
    v = 3 * t + 1
    k = 0
"""
EPILOGUE = """
    cuda.syncthreads()
    out[160 + t] = v
    for i in range(t, 160, 32):
        out[i] = s[i]
"""


@dataclass
class Statement:
    kind: str
    text: str  # A condition, a count, or the element that is assigned.
    other: str = ""
    body: list = field(default_factory=list)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # Few arrays and few forms make kernels in which the lanes nearly keep apart, which are the hard ones.
        self.arrays = self.random.sample(list(ARRAYS), self.random.choice([1, 1, 2, 3]))
        self.own = self.random.sample(OWN, self.random.choice([1, 2, 3]))
        self.any = self.own + self.random.sample(ANY, self.random.choice([0, 0, 1]))

    def element(self, distinct):
        pick = self.random.choice
        array = pick(self.arrays)
        if array in OWN_PAIRS:
            row, column = pick(OWN_PAIRS[array] + ([] if distinct else ANY_PAIRS[array]))
            return pick([f"{array}[{row}, {column}]", f"{array}[{row}][{column}]"])
        return f"{array}{pick([''] * 6 + ['[:150]', '[1:]'])}[{pick(self.own if distinct else self.any)}]"

    def block(self, depth, in_loop=False, alone=False):
        return [self.statement(depth, in_loop, alone) for _ in range(self.random.randint(1, 3) + (depth == 0))]

    def phased_loop(self):
        """Every lane makes every pass, and reaches the barriers that are in it."""
        body = [self.statement(3, True, False) for _ in range(self.random.randint(1, 3))]
        guarded = Statement("if", self.random.choice(CONDITIONS), body=[self.statement(3, True, False)])
        body.insert(self.random.randint(0, len(body)), guarded)
        for _ in range(self.random.randint(1, 2)):
            wait = Statement("wait", self.random.choice(["cuda.syncthreads()", "cuda.syncwarp()"]))
            body.insert(self.random.randint(0, len(body)), wait)
        return Statement("for", "4", body=body)

    def statement(self, depth, in_loop, alone):
        pick = self.random.choice
        nested = ["if", "one"] + ["break", "continue"] * in_loop + ["for"] * (0 if in_loop else 3)
        kind = pick(["store", "store", "load", "update", "call"] + nested * (depth < 3 and self.random.random() < 0.6))
        if kind in ("if", "one"):
            condition = pick(CONDITIONS if kind == "if" else ONE_LANE)
            return Statement("if", condition, body=self.block(depth + 1, in_loop, alone or kind == "one"))
        if kind == "for":
            return Statement(kind, pick(["4", "t % 4 + 1", "v % 4"]), body=self.block(depth + 1, True, alone))
        if kind in ("break", "continue"):
            return Statement(kind, pick(CONDITIONS))
        if kind == "call" and (flat := [name for name in self.arrays if name not in OWN_PAIRS]):
            return Statement(kind, pick(flat), f"{pick(self.own)}, {pick(self.any)}")
        return Statement("store" if kind == "call" else kind, self.element(not alone), self.element(False))


def lines_of(statements, indent):
    for each in statements:
        yield (
            indent
            + {
                "store": f"{each.text} = v + k",
                "load": f"v = (7 * v + {each.other}) % 9973",
                "update": f"{each.text} = ({each.text} + 3 * {each.other}) % 9973",
                "call": f"v += bump({each.text}, {each.other})",
                "wait": each.text,
                "if": f"if {each.text}:",
                "for": f"for k in range({each.text}):",
                "break": f"if {each.text}: break",
                "continue": f"if {each.text}: continue",
            }[each.kind]
        )
        yield from lines_of(each.body, indent + "    ")


class Unordered(Exception):
    """The program may rely on an order that is not promised, as when two lanes of one store write one element."""


class Model:
    """Python evaluates each expression, lane by lane. A statement stores only after all its lanes have loaded."""

    def __init__(self, arrays, block):
        self.lanes = []
        for t in range(LANES):
            thread = type("Index", (), {"x": t % block[0]})
            self.lanes.append(
                {**arrays, "t": t, "v": 3 * t + 1, "k": 0, "cuda": type("Cuda", (), {"threadIdx": thread})}
            )

    def assign(self, active, target, value):
        if "[" in target:
            array, index = target[:-1].rsplit("[", 1)
            if len({eval(f"{array}[{index}, ...].ctypes.data", self.lanes[lane]) for lane in active}) < len(active):
                raise Unordered
        for lane, result in [(lane, int(eval(value, self.lanes[lane]))) for lane in active]:
            exec(f"{target} = {result}", self.lanes[lane])

    def passing(self, active, condition):
        return {lane for lane in active if eval(condition, self.lanes[lane])}

    def run(self, statements, active, broken):
        """Returns the lanes that reach the end."""
        for each in statements:
            if each.kind == "store":
                self.assign(active, each.text, "v + k")
            elif each.kind == "load":
                self.assign(active, "v", f"(7 * v + {each.other}) % 9973")
            elif each.kind == "update":
                self.assign(active, each.text, f"({each.text} + 3 * {each.other}) % 9973")
            elif each.kind == "call":
                own, other = each.other.split(", ")
                self.assign(active, f"{each.text}[{own}]", f"{each.text}[{other}] + 1")
                self.assign(active, "v", f"v + {each.text}[{other}]")
            elif each.kind == "if":
                inside = self.passing(active, each.text)
                active = (active - inside) | self.run(each.body, inside, broken)
            elif each.kind == "for":
                self.loop(each, active)
            elif each.kind != "wait":
                leaving = self.passing(active, each.text)
                active = active - leaving
                broken |= leaving if each.kind == "break" else set()
        return active

    def loop(self, statement, active):
        self.assign(active, "count", statement.text)
        broken = set()
        for k in range(4):
            inside = self.passing(active - broken, f"{k} < count")
            self.assign(inside, "k", str(k))
            self.run(statement.body, inside, broken)


def fresh_arrays():
    return {name: np.arange(np.prod(shape)).reshape(shape) * 5 + ord(name) for name, shape in ARRAYS.items()}


def make(seed):
    """The source, the block, whether `b` is to be `a`, and what `out`, `a`, `b`, `m` and `n` then hold."""
    writer = Writer(seed)
    while True:
        with contextlib.suppress(Unordered):
            return write_and_run(writer)


def leaves_a_branch_early(statements, in_branch=False):
    """Then some lanes go round the end of the branch, so the others need not come together there."""
    return any(
        (in_branch and each.kind in ("break", "continue")) or leaves_a_branch_early(each.body, each.kind == "if")
        for each in statements
    )


def write_and_run(writer):
    statements = writer.block(0) if writer.random.random() < 0.7 else [writer.phased_loop()]
    if leaves_a_branch_early(statements):
        raise Unordered
    block, aliased = writer.random.choice(BLOCKS), writer.random.random() < 0.25
    arrays = fresh_arrays() | {"s": 1000 + np.arange(160)}
    if aliased:
        arrays["b"] = arrays["a"]
    model = Model(arrays, block)
    model.run(statements, set(range(LANES)), set())
    out = np.concatenate([arrays["s"], [lane["v"] for lane in model.lanes]])
    source = PROLOGUE + "\n".join(lines_of(statements, "    ")) + EPILOGUE
    return source, block, aliased, [out, *(arrays[name] for name in "abmn")]

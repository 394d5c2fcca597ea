"""Programs that are past a limit, or only just within one. Each defines a kernel k(a, n)."""

from collections.abc import Callable
from typing import NamedTuple

START = "import math\nimport numpy as np\nfrom kukri import cuda, float64, int64, literal_unroll, types\n"


class Case(NamedTuple):
    text: Callable[[], str]
    error: str = ""  # A pattern for what the error says.
    live: bool = False  # Whether CPython can run the file, so that the Python package can be given its kernel.
    kernel: str = "k"
    signature: str = "(float64[::1], int64)"
    flags: tuple[str, ...] = ()  # Only the command can be given these.


def kernel(*lines):
    return "def k(a, n):\n" + "".join(f"    {line}\n" for line in lines)


def using_x(*lines, use="a[0] = X"):
    return "".join(f"{line}\n" for line in lines) + kernel(use)


def nested_loops(depth):
    return kernel("x = 0", *(" " * i + "for i in range(n):" for i in range(depth)), " " * depth + "x += a[i]")


def call_chain(length, call="@(x)", first="f0 = abs", argument="n"):
    """Each function calls the one before, which `call` names with @."""
    functions = (f"def f{i + 1}(x): return {call.replace('@', f'f{i}')}\n" for i in range(length))
    return f"{first}\n" + "".join(functions) + kernel(f"f{length}({argument})")


def functions(count):
    text = "".join(f"def f{i}(x): return x * {i}.5 + 1\n" for i in range(count))
    return text + f"T = {''.join(f'f{i}, ' for i in range(count))}\n"


def nested_unrolling(length, *lines):
    return f"T = (1, 2.0) * {length // 2}\n" + kernel("for i in T:", " for j in T:", *(f"  {line}" for line in lines))


SYNTAX = {
    "file": Case(lambda: "#" * (17 << 20), "limit of 16777216 bytes"),
    "brackets": Case(lambda: "x = " + "(" * 100_000, "limit of 200"),
    "f-strings": Case(lambda: "x = " + "f'{" * 5000 + "1" + "}'" * 5000, "limit of 200"),
    "blocks": Case(lambda: nested_loops(120), "limit of 99"),
    "prefixes": Case(lambda: "x = " + "-" * 10_000 + "1", "limit of 6000 levels"),
    "lambdas": Case(lambda: "x = " + "lambda: " * 10_000 + "1", "limit of 6000 levels"),
    "attributes": Case(lambda: "x = a" + ".b" * 10_000, "limit of 6000 levels"),
    "elifs": Case(lambda: "if a: pass\n" + "elif a: pass\n" * 10_000, "limit of 6000 levels"),
    "chains in brackets": Case(lambda: "x = " + "(" * 5 + "1" + ("+1" * 2000 + ")") * 5, "limit of 6000 levels"),
    "comparisons": Case(lambda: "x = a" + "<a" * 8_000_000, "limit of 1000000"),
    "conjunctions": Case(lambda: "x = a" + " and a" * 2_000_000, "limit of 1000000"),
    "alternatives": Case(lambda: "match a:\n case 1" + "|1" * 8_000_000 + ": pass", "limit of 1000000"),
    "digits": Case(lambda: "x = " + "9" * 5000, "limit of 4300 digits"),
    "hexadecimal digits": Case(lambda: "x = 0x" + "f" * 100_000, "limit of 20000 digits"),
}

STATEMENT = "limit of 5000000 steps"
VALUE = "limit of 67108864 bytes"
EVALUATOR = {
    "power": Case(lambda: using_x("X = 2 ** 10 ** 10"), "limit of 126 bits"),
    "endless factory": Case(lambda: "def make():\n    while True: pass\nk = make()", STATEMENT),
    "endless factory, asked for": Case(
        lambda: "def make():\n    while True: pass", "limit of 8000000 steps", kernel="make()"
    ),
    "hoarding factory": Case(
        lambda: "def make(kept=[]):\n    while True: kept.append([lambda: 0] * 99)",
        "limit of 8000000 steps",
        kernel="make()",
    ),
    "factory of arrays": Case(
        lambda: "def make(kept=[]):\n    while True: kept.append(np.arange(1e6) + 1)",
        "costs as much as the evaluator's limit of 22000000 steps",
        kernel="make()",
    ),
    "endless loops": Case(lambda: using_x("X = 0", *["while True: X += 1"] * 20_000), "steps for one statement"),
    "endless lists": Case(lambda: using_x("X = []", "while True: X.append([0] * 1000000)"), STATEMENT),
    "endless searches": Case(lambda: using_x("L = [0] * 1000000", "while True: X = any(L)"), STATEMENT),
    "endless characters": Case(lambda: using_x("s = 'é' * 100000", "while True: X = s[0]"), STATEMENT),
    "endless text": Case(
        lambda: using_x("s, t = 'a' * 10**6, 'a' * 10**5 + 'b'", "while True: X = t in s or s == s"), STATEMENT
    ),
    "endless copies": Case(lambda: using_x("D = {i: i for i in range(2000)}", "while True: X = D.copy()"), STATEMENT),
    "endless iterators": Case(lambda: using_x("X = [0]", "for x in X: X.append(next(zip(X)))"), STATEMENT),
    "large records": Case(lambda: using_x("X = np.zeros(99, 'S10000000').copy()"), STATEMENT),
    "array elements": Case(
        lambda: using_x("def count(): return sum((np.arange(1e6) + i).sum() for i in range(70))"),
        "limit of 20000000 steps",
        flags=("-D", "X=count()"),
    ),
    "costly elements": Case(
        lambda: using_x("def f():", "    while True: (np.arange(1e3) + 1e300) % 3e-300"),
        "costs as much as the evaluator's limit of 22000000 steps",
        flags=("-D", "X=f()"),
    ),
    "unknown items": Case(lambda: using_x("import host", "X = [" + "host.x," * 50_000 + "]"), STATEMENT),
    "endless types": Case(
        lambda: using_x("X = 0", "while True: X += 1; types.UniTuple(types.UniTuple(int64, X % 99), X % 4001)"),
        STATEMENT,
    ),
    "doubled list": Case(lambda: using_x("X = [0]", "for i in range(99): X = [*X, *X]"), VALUE),
    "doubled arguments": Case(lambda: using_x("def f(*x): return f(*x, *x)", "X = f(0)"), VALUE),
    "string": Case(lambda: using_x("X = 'a' * 10 ** 11"), VALUE),
    "joined strings": Case(lambda: using_x("X = ''.join(['a' * 10 ** 6] * 10 ** 5)"), VALUE),
    "evaluator's recursion": Case(lambda: using_x("def f(x): return f(x)", "X = f(1)"), "limit of 200"),
    "iterator in itself": Case(lambda: using_x("X = (X for i in [0])"), "the evaluator's limit"),
    "list in itself": Case(
        lambda: using_x("X, Y = [], []", "X.append(X); Y.append(Y)", "X = X == Y"), "nested past the evaluator's limit"
    ),
}

DEEP_TUPLE = "X = ()\nfor i in range(200000): X = X,\n"
WIDE_TUPLE = "X = 1\nfor i in range(100): X = X, X\n"
TYPES = {
    "tuple": Case(lambda: kernel("t = " + "n, " * 5000), "limit of 4096 members", live=True),
    "joined tuples": Case(lambda: kernel("t = n,", *["t += t"] * 40), "limit of 4096 members", live=True),
    "doubled tuples": Case(lambda: kernel("t = ()", *["t = t, t"] * 60), "limit of 32768 members", live=True),
    "long global tuple": Case(lambda: using_x("X = (1,) * 10 ** 6"), "limit of 4096", live=True),
    "deep global tuple": Case(lambda: DEEP_TUPLE + kernel("t = X"), "limit of (128|1000)", live=True),
    "doubled global tuple": Case(lambda: WIDE_TUPLE + kernel("t = X"), "limit of 1048576 members", live=True),
    "doubled type": Case(
        lambda: using_x("X = int64", "for i in range(100): X = types.UniTuple(X, 2)"), "limit of 1048576 members"
    ),
    "signature": Case(
        lambda: kernel("pass"),
        "limit of 1048576 members",
        signature="(f8[::1], " + "UniTuple(" * 4 + "f8" + ", 4096)" * 4 + ")",
    ),
    "parameters": Case(lambda: kernel("pass"), "limit of 32764", signature="(f8[::1], UniTuple(f8, 4096))"),
}

CHECKER = {
    "calls": Case(lambda: call_chain(2100), "limit of 2000", live=True),
    "growing recursion": Case(
        lambda: "def f(x, n): return f(x + (n,), n - 1) if n else 0\n" + kernel("f((), n)"), "limit of 256", live=True
    ),
    "deepening recursion": Case(
        lambda: "def f(x, n): return f((x,), n - 1) if n else 0\n" + kernel("f(1, n)"), "limit of 64", live=True
    ),
    "specializations": Case(
        lambda: call_chain(16, "@(x + (1,)) + @(x + (1.0,))", "f0 = len", "()"), "limit of 50000 spec", live=True
    ),
    "inner functions": Case(
        lambda: kernel("f0 = abs", *(f"def f{i + 1}(x): f{i}(x); f{i}(x)" for i in range(50)), "f50(n)"),
        "limit of 100000",
        live=True,
    ),
    "inlining": Case(
        lambda: call_chain(60, "@(x) + @(x)", "f0 = cuda.syncthreads_or"), "limit of 4000000 instructions", live=True
    ),
    "unrolled range": Case(lambda: kernel("for i in literal_unroll(range(10**9)): pass"), "limit of 4096", live=True),
    "unrolled loops": Case(lambda: nested_unrolling(400, "pass"), "limit of 100000", live=True),
    "unrolled statements": Case(
        lambda: nested_unrolling(300, *["a[n] += a[0] * i * j"] * 500), "limit of 10000000 steps", live=True
    ),
    "compared tuples": Case(
        lambda: kernel("t = (n, n + 1) * 2000", *["a[0] = t < t[::-1]"] * 5000), "limit of 10000000 steps", live=True
    ),
}

MEMORY = {
    "shared": Case(lambda: kernel("cuda.shared.array(10 ** 10, float64)"), "limit of 49152", live=True),
    "local": Case(lambda: kernel("cuda.local.array((10 ** 9,) * 3, float64)"), "limit of 524288", live=True),
    "many locals": Case(lambda: kernel(*["cuda.local.array(60000, float64)[n] = 1"] * 2), "limit of 524288", live=True),
    "frozen array": Case(lambda: using_x("X = np.zeros(10 ** 8)", use="X[n]"), "limit of 67108864", live=True),
    "frozen arrays": Case(
        lambda: "X = tuple(np.zeros(8 * 10 ** 6) for i in range(20))\n" + kernel("a[0] = X[n][0]"),
        "limit of 268435456",
        live=True,
    ),
}

PAST = SYNTAX | EVALUATOR | TYPES | CHECKER | MEMORY

WITHIN = {
    "90 blocks": Case(lambda: nested_loops(90)),
    "5000 terms": Case(lambda: kernel("a[0] = n" + " + a[n]" * 5000)),
    "40000 comparisons": Case(lambda: kernel("a[0] = n" + " < n" * 40_000)),
    "500 elifs": Case(
        lambda: kernel("if n == 0: x = 0", *(f"elif n == {i}: x = a[{i}]" for i in range(1, 500)), "a[0] = x"),
        live=True,
    ),
    "5000 terms across a barrier": Case(
        lambda: kernel("x = n", *["x = x * 3 + n"] * 2500, "cuda.syncthreads()", "a[0] = x"), live=True
    ),
    "1900 calls": Case(lambda: call_chain(1900, "@(x) * 3 + 1"), live=True),
    "2000 functions": Case(lambda: functions(2000) + kernel("for f in T: a[0] = f(a[0])"), live=True),
    "table of constants": Case(
        lambda: "T = tuple(range(4096))\n" + kernel(*(f"a[0] += T[{i}]" for i in range(4096))), live=True
    ),
    "power in a kernel": Case(lambda: kernel("a[0] = 2 ** 10 ** 10"), live=True),
    "nested global tuple": Case(lambda: "X = 1\nfor i in range(120): X = X,\n" + kernel("t = X"), live=True),
    "deep list": Case(lambda: using_x("X = []", "for i in range(200000): X = [X]", use="pass"), live=True),
    "wrapped functions": Case(
        lambda: using_x("wrap = lambda f: lambda: f", "X = 0", "for i in range(100000): X = wrap(X)", use="pass")
    ),
    "derived classes": Case(lambda: using_x("class X: pass", "for i in range(2000):", " class X(X): pass", use="pass")),
    "import cycle": Case(lambda: using_x("X = 1", "from other import Y", use="a[0] = Y")),
}
OTHER_MODULE = "from case import X\nY = X + 1\n"

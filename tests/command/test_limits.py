"""Deep or huge input ends in a named limit, and what is just inside a limit compiles."""

import pytest
from support import kukri


def kernel(*lines):
    return "def k(a, n):\n" + "".join(f"    {line}\n" for line in lines)


def nested_loops(depth):
    return kernel("x = 0", *(" " * i + "for i in range(n):" for i in range(depth)), " " * depth + "x += a[i]")


def call_chain(length):
    return "f0 = abs\n" + "".join(f"def f{i + 1}(x): return f{i}(x)\n" for i in range(length)) + kernel(f"f{length}(n)")


PAST = {
    "file": (lambda: "#" * (17 << 20), "16777216 bytes"),
    "brackets": (lambda: "x = " + "(" * 100_000, "200"),
    "blocks": (lambda: nested_loops(120), "99"),
    "prefixes": (lambda: "x = " + "-" * 10_000 + "1", "6000 levels"),
    "lambdas": (lambda: "x = " + "lambda: " * 10_000 + "1", "6000 levels"),
    "attributes": (lambda: "x = a" + ".b" * 10_000, "6000 levels"),
    "elifs": (lambda: "if a: pass\n" + "elif a: pass\n" * 10_000, "6000 levels"),
    "chains in brackets": (lambda: "x = " + "(" * 5 + "1" + ("+1" * 2000 + ")") * 5, "6000 levels"),
    "digits": (lambda: "x = " + "9" * 5000, "4300 digits"),
    "hexadecimal digits": (lambda: "x = 0x" + "f" * 100_000, "20000 digits"),
    "tuple": (lambda: kernel("t = " + "n, " * 5000), "4096 members"),
    "joined tuples": (lambda: kernel("t = n,", *["t += t"] * 40), "4096 members"),
    "doubled tuples": (lambda: kernel("t = ()", *["t = t, t"] * 60), "32768 members"),
    "calls": (lambda: call_chain(2100), "2000"),
    "inlining": (
        lambda: kernel("f0 = abs", *(f"def f{i + 1}(x): f{i}(x); f{i}(x)" for i in range(50)), "f50(n)"),
        "100000",
    ),
}

WITHIN = {
    "blocks": lambda: nested_loops(90),
    "sum": lambda: kernel("a[0] = n" + " + 1" * 5000),
    "elifs": lambda: kernel("if n == 0: x = 0", *(f"elif n == {i}: x = {i}" for i in range(1, 500)), "a[0] = x"),
    "calls": lambda: call_chain(300),
}


def check(text, folder, status):
    (folder / "k.py").write_text(text + "\n")
    return kukri("check", folder / "k.py", "-k", "k", "-s", "(float64[::1], int64)", status=status).stderr


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit(name, tmp_path):
    text, limit = PAST[name]
    assert f"the limit of {limit}" in check(text(), tmp_path, status=1)


@pytest.mark.parametrize("name", WITHIN)
def test_within_the_limits(name, tmp_path):
    assert check(WITHIN[name](), tmp_path, status=0) == ""

"""The CPU time that it takes to refuse a program that repeats one statement for ever."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_SECONDS = 5
START = "import cmath, dataclasses, enum, functools, itertools, math\nimport numpy as np\nimport host\n"
KERNEL = "def k(a):\n    a[0] = X\n"

# Each row has what is run once, and the statements that are each repeated after it.
LARGE = "n = np.arange(10**6) * 7919 % 1000003; a = n / 997; "
CASES = [
    ("a = 3; b = 2.5", "pass; a + a * b; a = (a * 7 + 1) % 1009; math.sin(b); round(b / 3, 300); str(b / 3)"),
    (
        "a = 2**125 - 1; b = 2**62 + 1; x = 1e300",
        "a // b; 2**125; a.bit_length(); math.factorial(33); math.comb(120, 60); str(a); x % 3e-300; round(x, 300); "
        "math.gcd(7540113804746346429, 4660046610375530309); math.remainder(x, 3e-300); (1 + 2j) ** 2.5",
    ),
    (
        "s = 'ab,' * 10**5; t = 'é' * 10**5; d = '0' * 10**5",
        "s + s; 'a' * 10**6; s.upper(); s.split(','); s.replace('a', 'c'); ''.join(s); s[1:]; s.format(); s % (); "
        "f'{s}{s}'; len(t); int(d); float(d); s < s",
    ),
    (
        "L = [i * 7919 % 10007 for i in range(10**4)]; D = {i: i for i in range(300)}",
        "L + L; L[::2]; [0] * 10**5; sorted(L); sum(L); max(L); math.prod(L); -1 in L; L == L; [i for i in L]; "
        "list(zip(L, L)); list(map(abs, L)); np.array(L); D[299]; dict(D); L.insert(0, L.pop()); range(10**5)",
    ),
    (
        "def deep(n): return n and deep(n - 1)\ndef nothing(): pass\n"
        "@dataclasses.dataclass\nclass C:\n    n: int = 0\nc = C()",
        "nothing(); deep(190); deep(500); C(); c.n += 1; (lambda: 0)(); next(i for i in (1,)); host.f(c); "
        "enum.Enum('E', 'a b c'); np.dtype('f4, i8'); np.finfo('f4')",
    ),
    (
        "def fail(n): return fail(n - 1) if n else {}[0]\ndef catch(n):\n    try: fail(n)\n    except KeyError: pass\n"
        "def define():\n    class C: pass\ndef load():\n    import cmath, host",
        "catch(0); catch(150); define(); load()",
    ),
    (
        "a = np.arange(4.0); m = np.eye(2); x = np.float32(2)",
        "x * x; np.sin(x); x.shape; a + a; a < 1; -a; a[1]; a[1:]; a[0] = 1; a += 0; a.sum(); m @ m; m.T; a[[1, 0]]; "
        "np.zeros(3); np.array([1, 2, 3]); np.where(a, a, 1); np.concatenate([a, a]); np.roll(a, 1); a.tolist()",
    ),
    (
        LARGE + "h = (a / 999).astype('f2'); b = a + 1e300; tiny = a * 1e-315",
        "a + a; n // 7; a // 0.3; b % 3; b // 3e-300; np.fmod(b, 3e-300); n ** (2**62 - 1); a ** 1.7; np.sin(a); "
        "np.tan(b); np.arcsinh(a); np.arctan2(a, 3); tiny * 0.3; h + h; h.cumsum(); h.prod(); a.astype('f2'); "
        "np.round(h, 1); a.sum(); np.sort(a); a[n % 999983]; np.clip(a, 1, 5); np.arange(1e6).max(); a.tolist(); "
        "np.repeat(a, 2); np.zeros(4 * 10**6)[0]",
    ),
    (
        LARGE + "z = a / 999 + 1j; m = a.reshape(1000, 1000); w = a[: 2**19].reshape((2,) * 7 + (-1,))",
        "z * z; z / z; z ** z; z ** 99; np.exp(z); np.log(z); np.sin(z); abs(z); m.T.copy(); m.sum(0); "
        "m[:99] @ m[:, :99]; w.T.copy()",
    ),
]


def seconds(command: Path, setup: str, statement: str, in_module: bool) -> float:
    """In a module, enough statements are endless to use up the whole file's budget."""
    body = "".join(f"    {line}\n" for line in [*setup.split("\n"), f"while True: {statement}"])
    source = f"{START}def f():\n{body}" + ("X = f()\n" * 8 if in_module else "") + KERNEL
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.py").write_text(source)
        words = ["compile", "m.py", "-k", "k", "-s", "(float64[::1],)", *([] if in_module else ["-D", "X=f()"])]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([command, *words], cwd=folder, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 1 or "is not known at compile time" not in done.stderr:
        sys.exit(f"'{statement}' was not refused as unknown:\n{done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    build = Path(os.environ.get("KUKRI_BUILD", Path(__file__).resolve().parents[2] / "build"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("statements", nargs="*", help="only these")
    parser.add_argument("--module", action="store_true", help="run them at a file's top level, not under -D")
    options = parser.parse_args()
    times = []
    for setup, statements in CASES:
        for statement in statements.split("; "):
            if statement in options.statements or not options.statements:
                times.append(seconds(build / "bin" / "kukri", setup, statement, options.module))
                print(f"{times[-1]:5.1f} s  {statement}", flush=True)
    print(f"the most of {len(times)} statements: {max(times):.1f} s")
    return 0 if max(times) <= MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())

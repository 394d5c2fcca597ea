"""Small programs whose `R` the evaluator must give as Python does, or must know that it does not know."""

import runpy

import pytest
from support import kukri

START = """
import dataclasses, enum, functools, itertools, math, types
from collections import namedtuple
import numpy as np
"""

SAME = {
    "used-up iterator": "z = zip([1, 2], [3, 4]); first = list(z); R = len(first), len(list(z))",
    "late generator": "n = 1; g = (i * n for i in range(3)); n = 5; R = tuple(g)",
    "unread map": "seen = []; m = map(seen.append, [1, 2]); R = len(seen)",
    "any stops": "seen = []; any(seen.append(i) or i == 1 for i in range(5)); R = seen",
    "in stops": "g = iter([1, 2, 3]); R = 2 in g, next(g), next(g, 9)",
    "growing list": "R = [1]\nfor x in R:\n    if x < 4: R.append(x + 1)",
    "prefix sums": "R = [1, 2, 3, 0]\nfor i, x in enumerate(R): R[(i + 1) % 4] += x",
    "array in a loop": "a = np.ones(4, int)\nfor i, x in zip(range(3), a): a[i + 1] += x\nR = a.tolist()",
    "pairs": "i = iter(range(4)); R = list(zip(i, i)), list(itertools.chain(reversed([1, 2]), filter(None, [0, 3])))",
    "nested clauses": "R = [(a, b) for a in range(4) if a != 2 for b in range(a) if b], {k: -k for k in (1, 2)}[2]",
    "range": "r = range(3); R = r == (0, 1, 2), r[1:] == range(1, 3), isinstance(r, tuple), r.index(2)",
    "range as an index": "R = np.eye(3)[range(2)].tolist()",
    "named tuple": "p = namedtuple('P', 'x y')(0, 1); R = np.eye(3)[p].tolist(), '%s%s' % p, isinstance(p, tuple)",
    "target evaluated once": "todo = [0, 1]; c = [0, 0]; c[todo.pop()] += 1; R = c, todo",
    "plain sums": "R = sum([1, 0.1, 2, 1j]), sum([np.float64(0.1)] * 10)",
    "complex": "R = (0.1 + 0.7j) / (0.3 - 1.1j), (1.1 + 2.3j) ** 0.7, (1.1 + 2.3j) ** (2 + 1j), (0.3 + 0.9j) ** -3",
    "numpy's bools": "x = np.float64(1); R = int((x > 0) + (x > 0)), int(~(x > 0)), (x > 0) is True, int(~(0 < x < 2))",
    "numbers from text": "R = int(np.int64('9007199254740993')), bool(np.bool_('0')), str(round(True, 1))",
    "identity": "D = [1]\ndef f(x=D): return x is D\nR = f(), f([1]), D[0] is None, slice(1, 2) == slice(1, 2)",
    "class identity": "class A:\n    @classmethod\n    def me(cls): return cls\nR = A.me() is A, {A: 1}.get(A.me())",
    "class scope": "n = 1\nclass A:\n    n = 2\n    t = [n for _ in range(n)]\n    class B: m = n\nR = A.t, A.B.m",
    "dataclass equality": """
@dataclasses.dataclass(frozen=True)
class P: x: int
@dataclasses.dataclass(eq=False)
class Q: x: int
R = P(1) == P(1), P(1) == P(2), Q(1) == Q(1), {P(1): 5}.get(P(1))
R += (types.SimpleNamespace(a=1) == types.SimpleNamespace(a=1),)
""",
    "dataclass initializer": """
@dataclasses.dataclass
class P: x: int = 1
class Q(P):
    def __init__(self): self.x = 7
class T(Q): pass
R = T().x
""",
    "dataclass init-only field": """
@dataclasses.dataclass
class P:
    n: int
    scale: dataclasses.InitVar[int] = 2
    shift: "dataclasses.InitVar" = 0
    def __post_init__(self, scale=9, shift=9): self.n = self.n * scale + shift
R = P(3).n, P(3, 4, 1).n, P(3, 4).scale, P(2, 6) == P(3, 4)
""",
    "dataclass keyword-only fields": """
@dataclasses.dataclass(kw_only=True)
class P: x: int = 1
@dataclasses.dataclass
class Q(P):
    y: int = 2
    _: dataclasses.KW_ONLY
    z: int = 3
@dataclasses.dataclass
class T(Q): w: int = 4
R = [(t.x, t.y, t.z, t.w) for t in (T(7), T(7, 8, x=5, z=6))]
""",
    "dataclass of two bases": """
@dataclasses.dataclass
class P: x: int = 1
@dataclasses.dataclass
class Q: y: int = 2
@dataclasses.dataclass
class T(P, Q): z: int = 3
R = [(t.x, t.y, t.z) for t in (T(7), T(7, 8))], T(y=1) == T(y=2)
""",
    "flag aliases": """
class F(enum.IntFlag): NONE = 0; A = 1; B = 2; BOTH = 3; C = 4
R = len(F), [int(f) for f in F], F.BOTH in F, F(3).name, F["NONE"].value
""",
    "automatic alias": "class E(enum.Enum):\n    A = enum.auto(); B = A; C = enum.auto()\nR = E.B.value, E.C.value",
    "large integers": "R = 2**100 + 1 > 2.0**100, 2.0**100 == 2**100, 2.0**53 < 2**53 + 1, 2**100 < math.inf",
    "factorials": "R = [math.gamma(n) for n in range(1, 24)]",
    "same array": "a = np.arange(2); np.int64(a)[0] = 9; R = a.tolist(), np.arange(np.uint64(2)).dtype.name",
    "own inequality": "class A:\n    def __ne__(self, other): return 5\nR = A() != A()",
    "special methods": """
class Empty:
    def __len__(self): return 0
    def __eq__(self, other): return other == 3
    def __getattr__(self, name): return len(name)
R = bool(Empty()), Empty() == 3, 3 != Empty(), getattr(Empty(), "four", 0)
""",
    "properties": """
class A:
    @property
    def n(self): return self._n
    @n.setter
    def n(self, value): self._n = min(value, 4)
    @functools.cached_property
    def table(self): return [0]
a = A(); a.n = 3; a.n += 6; a.table[0] = 7
R = a.n, a.table
""",
    "descriptors": """
class Doubled:
    def __set_name__(self, owner, name): self.name = "_" + name
    def __get__(self, instance, owner): return getattr(instance, self.name)
    def __set__(self, instance, value): setattr(instance, self.name, 2 * value)
class A: n = Doubled()
a = A(); a.n = 4
R = a.n
""",
    "subclass registry": """
R = []
class Base:
    def __init_subclass__(cls, size=0): R.append((cls.__name__, size))
class A(Base, size=3): pass
""",
    "cache": """
@functools.cache
def table(n): return [n]
@functools.lru_cache(maxsize=None)
def make(n): return lambda: n
table(1).append(2)
R = table(1), table(2), make(4) is make(4), make(4) is make(5)
""",
    "wraps": """
def logged(f):
    @functools.wraps(f)
    def wrapper(): return f()
    return wrapper
@logged
def one(): return 1
def two(): pass
two.__name__ = "deux"
R = one.__name__, one(), two.__name__
""",
    "reshaped view": "a = np.zeros(8, int); a[::2].reshape(2, 2)[1] = 5; a[::2].ravel()[0] = 9; R = a.tolist()",
}

# `host` is a module that kukri does not know.
UNKNOWN = {
    "skipped call": "R = []\ndef add(x): R.append(x)\nif host.flag: add(1)",
    "skipped call of a caller": "R = {}\ndef put(): R['a'] = 1\ndef setup(): put()\nfor _ in host.items: setup()",
    "skipped setter": "def use(n):\n    global N\n    N = n\nuse(1)\nif host.flag: use(2)\nR = N",
    "callback": "R = [0]\ndef bump(): R[0] += 1\nhost.run(bump)",
    "imported list": "from tables import T\nif host.flag: T.append(2)\nR = T",
    "another module's list": "import tables\nif host.flag: tables.T[0] = 2\nR = tables.T",
    "an iterator's items": "R = [[0]]\nhost.run(enumerate(R))\nR = R[0]",
    "assigned shape": "R = np.arange(4)\nR.shape = 2, 2",
    "inherited uncompared field": """
@dataclasses.dataclass
class P: x: int = dataclasses.field(default=1, compare=host.flag)
@dataclasses.dataclass
class Q(P): pass
R = Q(1) == Q(2)
""",
    "cast in place": "R = np.arange(3)\nR += 0.5",
}


def run(folder, program, expression, status=0):
    (folder / "tables.py").write_text("T = [1]\n")
    (folder / "case.py").write_text(f"{START}{program}\ndef keep(a): pass\n")
    words = ["-k", "keep", "--grid", 1, "--block", 1, "--target", "cpu", f"a={expression}", "--print", "a"]
    return kukri("run", folder / "case.py", *words, status=status)


@pytest.mark.parametrize("name", SAME)
def test_a_program_gives_what_python_gives(name, tmp_path):
    # As a module, since `dataclass` looks a quoted annotation up in one.
    (tmp_path / "reference.py").write_text(START + SAME[name])
    scope = runpy.run_path(str(tmp_path / "reference.py"))
    assert run(tmp_path, SAME[name], f"np.array([R == {scope['R']!r}])").stdout == "a = [True]\n"


def test_a_sum_of_floats_is_compensated(tmp_path):
    # CPython 3.12's values. The interpreter cannot be asked: 3.11 gives 0.9999999999999999 and 0.0.
    program = "R = sum([0.1] * 10), sum([1e99, 1.0, -1e99])"
    assert run(tmp_path, program, "np.array([R == (1.0, 1.0)])").stdout == "a = [True]\n"


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_may_have_changed_is_unknown(name, tmp_path):
    assert "[unknown-value]" in run(tmp_path, "import host\n" + UNKNOWN[name], "R", status=1).stderr


def test_what_skipped_code_only_reads_stays_known(tmp_path):
    program = """
import host
from tables import T
R = np.arange(2)
def main(): host.plot(R * 2, R[0]); T = []; T.append(1)
if host.flag: main(); print(T)
host.run(x + 1 for x in R)
"""
    assert run(tmp_path, program, "R + T").stdout == "a = [1, 2]\n"


def test_a_kernel_takes_a_range_or_an_iterator_as_a_tuple(tmp_path):
    (tmp_path / "case.py").write_text("""
STEPS = range(1, 3), (i * 10 for i in (1, 2))
def k(a, given, default=reversed((1, 2))):
    for i in range(2):
        a[i] = STEPS[0][i] + STEPS[1][i] + 100 * given[i] + 1000 * default[i]
""")
    words = ["--grid", 1, "--block", 1, "--target", "cpu", "a=np.zeros(2, int)", "given=range(2)", "--print", "a"]
    assert kukri("run", tmp_path / "case.py", "-k", "k", *words).stdout == "a = [2011, 1122]\n"

"""The evaluator gives what Python and NumPy give for the same expressions."""

import json

import numpy as np
from support import kukri

TABLES = """
import numpy as np
A = np.arange(24).reshape(2, 3, 4)
X = np.linspace(-2, 2, 9)
H = np.array([3, 250, 7, 128], np.uint8)
M = np.zeros((3, 4), np.float32)
M[1] = [1, 2, 3, 4]
M[:, -1] += 0.5
M[M == 0] = -1
M[[0, 2]] *= 2
V = np.arange(6.0)
W = V[1:]
W[:] = V[:-1]
W += 10
"""

ARRAYS = """
M; V; A.T; A[1, ::-1, 1:3]; A[..., 2]; A[:, None, 1]; A[[1, 0, -1]]; A[A % 5 == 0]; A[0][X[:3] < -1.2]; A[5:]
A.transpose(1, 0, 2); A.T.reshape(6, -1); A.T.ravel(); A.T.flatten(); A.T.copy(); A.T.astype('f4'); A[:1].squeeze()
A * 0.5 + 1; A // -5; A % -5; 2 ** A; A << 60; -A; ~A; A / 0; A // 0; A > 7; (A > 7) & (A < 12); A.T + A.T
H + H; H * 3; H - 5; H / 2; H + np.int8(1); H + 1.5; (H > 5) + (H > 200); H.view(np.uint16); H.astype(bool)
X ** 2; X ** 0.5; 1 / X; X % 0.75; X // 0.75; abs(X); X * 1j; (X + 1j).real; np.conj(X + 1j); np.abs(X[:1] + 1.5j)
X.astype(np.float32) * 0.1; X.astype(np.float16) + 1; X[:, None] * H; np.float32([1, 2]); np.array([np.nan, -np.inf])
np.array([2**63 + 5], np.uint64) * np.uint64(2**63 + 9); np.array([A[0], A[1] * 0.5]); np.array([[], []]); np.array(3)
np.sqrt(X); np.sqrt(H); np.floor(X); np.floor(H); np.rint(X); np.sign(X); np.round(X / 3, 2); np.isnan(X / X)
np.where(X > 0, X, 0); np.where(H > 5, 1, 2.5); np.clip(A, 3, 9); np.maximum(X / X, 0); np.minimum(H, 9); np.square(H)
A.sum(axis=1); A.max(0); A.argmin(axis=-1); A.mean(2); (A > 2).all(2); H.cumsum(); np.sort(H); np.outer(H, X)
np.array([H.sum(), H.prod(), H.max()]); np.array((np.arange(999, dtype='f4') / 7).sum()); A[0] @ A[1].T; A[0].dot(H)
np.concatenate([H, X]); np.stack([H, H], 1); np.vstack([H, H]); np.hstack([A, A]); np.append(H, 1); np.eye(3, k=1)
np.tile(H, (2, 2)); np.repeat(A, 2, axis=1); np.repeat(H, 3); np.roll(A, -5); np.roll(A, 1, 2); np.flip(A, 1)
np.zeros_like(A.T); np.ones_like(H, float); np.full_like(H, 7); np.full((2, 3), 1j, order='F'); np.asfortranarray(A)
np.arange(1, 2, 0.1); np.arange(9, 0, -4, np.int8); np.linspace(0, 1, 7, endpoint=False); np.broadcast_to(H, (2, 4))
"""


PROGRAM = """
import dataclasses, functools, itertools, math, operator, sys
import numpy as np
L = [3, 1, 2]
L.insert(-1, 9); L.extend(range(2)); L.sort(key=lambda x: x % 3, reverse=True); LAST = L.pop(); L.reverse()
D = dict([("a", 1)], b=2)
D.update(c=3); D.setdefault("a", 5); D |= {"d": D.pop("b")}
class A:
    def who(self): return "A"
    @classmethod
    def name(cls): return cls.__name__
class B(A):
    def who(self): return "B" + super().who()
class C(A):
    def who(self): return "C" + super().who()
class E(B, C):
    def __call__(self, x): return x + 1
@dataclasses.dataclass
class P:
    x: int
    y: int = dataclasses.field(default=4)
    def __post_init__(self): setattr(self, "z", self.x * self.y)
"""

VALUES = """
L; LAST; list(D.items()); L.index(9); sorted(D, reverse=True); list(map(pow, L, [2, 3])); list(filter(None, L))
E().who(); E.name(); E()(1); P(2).z; P(y=1, x=7).z; isinstance(E(), C); isinstance(1, (str, float)); hasattr(E, "z")
getattr(P(1), "w", 8); "{1}{0}{{{k}}}".format(1, "a", k=2.5); "%s-%d%%" % ("f", 4); "_".join("a.b".upper().split("."))
"float32"[-2:]; "aXbX".replace("X", "--"); f"{3}{'x'!s}{np.int8(2)}"; int("-12"); float("1e-3"); (255).bit_length()
round(2.675, 2); round(0.5); 7 // -2; -7 % 3; 2**100 // 3**40; 1j**2; 5 in {1, 5}; (1, 2, 3)[slice(1, None)]
math.comb(40, 20); math.factorial(25); math.gcd(12, -18); math.isqrt(10**18 - 1); math.log(8, 2); math.prod(L[:2])
math.lcm(4, -6); math.lcm(); math.lcm(-7); math.lcm(5, 0, 3); math.lcm(2**62, 2**61 - 1, 6); math.lcm(np.int8(100), 7)
functools.reduce(operator.mul, range(1, 9)); functools.partial(max, 4)(2); list(itertools.product("ab", [1], repeat=2))
sys.float_info.epsilon; np.iinfo(np.uint64).max; np.iinfo("i1").min; np.dtype("u2").kind; np.arange(4).tolist()
"""
LIMITS = "eps epsneg max min tiny smallest_subnormal resolution precision bits nmant maxexp minexp".split()


def expressions(text):
    return [each for line in text.strip().splitlines() for each in line.split("; ")]


def evaluated(folder, source, texts):
    """The array that each expression gives, as an argument of one kernel."""
    names = [f"a{i}" for i in range(len(texts))]
    (folder / "case.py").write_text(f"{source}\ndef keep({', '.join(names)}):\n    pass\n")
    words = [f"{name}={text}" for name, text in zip(names, texts, strict=True)]
    words += [f"--save={name}={name}.npy" for name in names]
    kukri("run", "case.py", "-k", "keep", "--grid", 1, "--block", 1, "--target", "cpu", *words, cwd=folder)
    return [np.load(folder / f"{name}.npy") for name in names]


def test_arrays_are_numpys(tmp_path):
    scope = {}
    exec(TABLES, scope)
    texts = expressions(ARRAYS)
    for text, got in zip(texts, evaluated(tmp_path, TABLES, texts), strict=True):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(got, eval(text, scope), err_msg=text, strict=True)


def test_values_are_pythons(tmp_path):
    scope = {"__name__": __name__}
    exec(PROGRAM, scope)
    texts = expressions(VALUES) + [f"float(np.finfo('{code}').{name})" for code in "efd" for name in LIMITS]
    checks = [f"np.array(({text}) == {eval(text, scope)!r})" for text in texts]
    assert [text for text, holds in zip(texts, evaluated(tmp_path, PROGRAM, checks), strict=True) if not holds] == []


def test_a_notebook_is_its_code_cells(tmp_path):
    sources = [
        ["!pip install numba\n", "%matplotlib inline\n", "from numba import cuda\n", "files = !ls"],
        "M = 1",
        "print 'from Python 2'",
        "%%time\nN = (47\n% 10)",
        "%%bash\nN=0",
        "@cuda.jit\ndef fill(out):\n    out[0] = N\n@cuda.jit\ndef lost(out):\n    out[0] = M",
    ]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    cells.insert(4, {"cell_type": "markdown", "source": ["N = 1"]})
    notebook = tmp_path / "book.ipynb"
    notebook.write_text(json.dumps({"cells": cells, "nbformat": 4}))
    launch = ["--grid", 1, "--block", 1, "--target", "cpu", "out=np.zeros(1, int)", "--print", "out"]
    assert kukri("run", notebook, "-k", "fill", *launch).stdout == "out = [7]\n"
    assert "code cell 3 is not Python" in kukri("run", notebook, "-k", "lost", *launch, status=1).stderr
    notebook.write_text('{"cells": [{"source": 3}]}')
    assert "is not a notebook" in kukri("run", notebook, "-k", "fill", *launch, status=1).stderr

"""The evaluator gives what Python and NumPy give for the same expressions."""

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


def expressions(text):
    return [each for line in text.strip().splitlines() for each in line.split("; ")]


def evaluated(folder, source, texts):
    """The array that each expression gives, as an argument of one kernel."""
    names = [f"a{i}" for i in range(len(texts))]
    (folder / "case.py").write_text(f"{source}\ndef keep({', '.join(names)}):\n    pass\n")
    words = [f"{name}={text}" for name, text in zip(names, texts, strict=False)] + [f"--save={name}={name}.npy" for name in names]
    kukri("run", "case.py", "-k", "keep", "--grid", 1, "--block", 1, "--target", "cpu", *words, cwd=folder)
    return [np.load(folder / f"{name}.npy") for name in names]


def test_arrays_are_numpys(tmp_path):
    scope = {}
    exec(TABLES, scope)
    texts = expressions(ARRAYS)
    for text, got in zip(texts, evaluated(tmp_path, TABLES, texts), strict=True):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(got, eval(text, scope), err_msg=text, strict=True)

"""The benchmark's kernels, at small sizes, against NumPy."""

import math

import numpy as np
import pytest
from support import ROOT, kukri

FOLDER = ROOT / "tools" / "workloads"
SIGNATURES = dict(line.split("\t") for line in (FOLDER / "signatures.tsv").read_text().splitlines())
CASES = {}
f32, i32 = np.float32, np.int32


def case(function):
    """A case gives the grid, the block, the arguments (the output first), and what the output must become."""
    CASES[function.__name__] = function
    return function


def rand(*shape, low=0.0, dtype=f32):
    return (np.random.default_rng([*shape, int(low * 100)]).random(shape) + low).astype(dtype)


@case
def saxpy():
    y, x = rand(1000), rand(1000, low=1)
    return "4", "256", dict(y=y, x=x, a="np.float32(1.5)"), 1.5 * x + y


@case
def heat3d():
    u = rand(7, 9, 37)
    want = np.zeros_like(u)
    around = sum(np.roll(u, step, axis) for axis in range(3) for step in (1, -1))
    want[1:-1, 1:-1, 1:-1] = (0.4 * u + 0.1 * around)[1:-1, 1:-1, 1:-1]
    return "2,3,4", "32,4,2", dict(out=np.zeros_like(u), u=u), want


@case
def convolve():
    image, mask = rand(21, 45), rand(5, 5)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, mode="edge"), (5, 5))
    return "2,3", "32,8", dict(out=np.zeros_like(image), image=image, mask=mask), (windows * mask).sum((2, 3))


@case
def matmul_naive():
    a, b = rand(19, 23), rand(23, 35)
    return "3,2", "16,16", dict(c=rand(19, 35), a=a, b=b), a @ b


@case
def matmul_tiled():
    a, b = rand(32, 64), rand(64, 48)
    return "3,2", "16,16", dict(c=rand(32, 48), a=a, b=b), a @ b


@case
def transpose():
    a = rand(64, 96)
    return "3,2", "32,8", dict(out=rand(96, 64), a=a), a.T


@case
def reduce_sum():
    x = rand(5003)
    return "3", "64", dict(out=np.zeros(1, f32), x=x), [math.fsum(x)]


@case
def histogram():
    data = (rand(9001) * 256).astype(np.uint8)
    return "3", "256", dict(counts=np.zeros(256, np.uint32), data=data), np.bincount(data, minlength=256)


@case
def spmv():
    dense = rand(70, 50) * (rand(70, 50, low=1) > 1.8)
    rows, columns = dense.nonzero()
    starts, x = np.searchsorted(rows, np.arange(71)).astype(i32), rand(50)
    arguments = dict(y=rand(70), starts=starts, columns=columns.astype(i32), values=dense[rows, columns], x=x)
    return "3", "32", arguments, dense @ x


@case
def nbody():
    body = rand(50, 4)
    apart = body[None, :, :3].astype(float) - body[:, None, :3]
    pull = body[:, 3] / ((apart**2).sum(2) + 0.01) ** 1.5
    return "2", "32", dict(force=rand(50, 3), body=body), (apart * pull[..., None]).sum(1)


@case
def black_scholes():
    spot, strike, years = rand(300, low=0.5), rand(300, low=0.6), rand(300, low=0.7)
    cdf = np.vectorize(lambda d: math.erfc(-d / math.sqrt(2)) / 2)
    d1, d2 = ((np.log(spot / strike) + (0.02 + half * 0.3**2) * years) / (0.3 * np.sqrt(years)) for half in (0.5, -0.5))
    arguments = dict(
        call=rand(300), spot=spot, strike=strike, years=years, rate="np.float32(0.02)", vol="np.float32(0.3)"
    )
    return "3", "128", arguments, spot * cdf(d1) - strike * np.exp(-0.02 * years) * cdf(d2)


@case
def kepler():
    anomaly, ecc = rand(200, dtype=float) * 6, rand(200, low=0.1, dtype=float) * 0.6
    return "2", "128", dict(anomaly=np.zeros(200), mean=anomaly - ecc * np.sin(anomaly), ecc=ecc), anomaly


@case
def mandelbrot():
    def escape(c):
        z, n = 0j, 0
        while n < 20 and abs(z) < 2:
            z, n = z * z + c, n + 1
        return n

    want = [[escape(complex(-2 + 3 * x / 41, -1 + 2 * y / 23)) for x in range(41)] for y in range(23)]
    return "2,3", "32,8", dict(image=np.zeros((23, 41), i32), limit="np.int32(20)"), want


@case
def unravel():
    a = rand(7, 7, 7)
    return "3", "128", dict(out=rand(343), a=a, side="np.int32(7)"), np.roll(a, (-1, -1), (0, 1)).ravel()


@pytest.mark.parametrize("variants", ["general", "facts"])
@pytest.mark.parametrize("name", SIGNATURES)
def test_matches_numpy(name, variants, target, tmp_path):
    grid, block, arguments, want = CASES[name]()
    words = []
    for parameter, value in arguments.items():
        if isinstance(value, np.ndarray):
            np.save(tmp_path / parameter, value)
            value = tmp_path / f"{parameter}.npy"
        words.append(f"{parameter}={value}")
    words += ["--grid", grid, "--block", block, "--save", f"{next(iter(arguments))}={tmp_path / 'result.npy'}"]
    kukri("run", FOLDER / "kernels.py", "-k", name, "--target", target, *words, env={"KUKRI_VARIANTS": variants})
    got = np.load(tmp_path / "result.npy")
    tolerance = {"float32": 2e-5, "float64": 1e-11}.get(got.dtype.name, 0)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want).max())


@pytest.mark.parametrize("name", SIGNATURES)
def test_ptxas_accepts(name, tmp_path):
    kukri(
        "compile", FOLDER / "kernels.py", "-k", name, "-s", SIGNATURES[name], "--emit", "cubin", "-o", tmp_path / "out"
    )
    assert (tmp_path / "out").read_bytes().startswith(b"\x7fELF")

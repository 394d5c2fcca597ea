"""Tile kernels against NumPy. tests/fuzz covers shapes and layouts."""

import json
import math
import re
import subprocess
import sys
from dataclasses import dataclass

import kukri
import numpy as np
import pytest
from kukri import _native, bfloat16, cuda, errors, float32, tile
from support import ROOT
from support import kukri as command

sys.path.append(str(ROOT / "tools" / "workloads"))
import tiles  # noqa: E402

RANDOM = np.random.default_rng(0)


@pytest.fixture(params=["", "wgmma", "mma", "plain"])
def path(request, target, monkeypatch):
    monkeypatch.setenv("KUKRI_TILES", request.param)


def soft(x):
    shares = np.exp(x - x.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


@pytest.mark.parametrize("sizes", [(128, 64, 448), (130, 70, 45)])
def test_a_product(path, sizes):
    rows, columns, depth = sizes
    a, b = (RANDOM.normal(size=each).astype(np.float16) for each in ((rows, depth), (depth, columns)))
    c = np.full((rows, columns), np.nan, np.float32)
    tiles.product_kernel(64, 32, 32)[-(-rows // 64) * -(-columns // 32), 128](c, a, b)
    np.testing.assert_allclose(c, a.astype(float) @ b, atol=1e-3)


def test_attention(path):
    q, k, v = RANDOM.normal(size=(3, 2, 100, 16)).astype(np.float16)
    out = np.full_like(q, np.nan)
    tiles.attention_kernel(64, 32, 16)[(2, 2), 128](out, q, k, v)
    np.testing.assert_allclose(out, soft(q.astype(float) @ k.transpose(0, 2, 1) / 4) @ v, atol=3e-3)


def test_a_sum_has_the_same_bits_for_any_block(path):
    @cuda.jit
    def total(out, x):
        out[0] = tile.load(x, 0, 1024).sum()

    folded = x = RANDOM.normal(size=1024).astype(np.float32)
    while folded.size > 1:
        folded = folded[: folded.size // 2] + folded[folded.size // 2 :]
    for threads in (32, 96, 1024):
        total[1, threads](out := np.zeros(1, np.float32), x)
        assert out[0] == folded[0]


def test_rows_are_normalised(target):
    x, out = RANDOM.normal(size=(2, 3, 1000)).astype(np.float32)
    tiles.softmax_kernel(1024)[3, 128](out, x)
    np.testing.assert_allclose(out, soft(x.astype(float)), rtol=1e-5)
    tiles.layer_norm_kernel(1024)[3, 128](out, x, x[0], x[1])
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(out, normal * x[0] + x[1], atol=1e-5)


@pytest.mark.parametrize(("name", "exponent_bits"), [("e4m3", 4), ("e5m2", 5)])
def test_every_float8(target, name, exponent_bits):
    @cuda.jit
    def read(out, codes):
        tile.store(out, 0, tile.from_float8(tile.load(codes, 0, 256), name))

    codes, fraction_bits = np.arange(256), 7 - exponent_bits
    exponent, fraction = (codes & 127) >> fraction_bits, codes % 2**fraction_bits / 2**fraction_bits
    size = np.ldexp(fraction + (exponent > 0), np.maximum(exponent, 1) - 2 ** (exponent_bits - 1) + 1)
    size[codes & 127 == 127] = np.nan
    if name == "e5m2":
        size[exponent == 31] = np.where(fraction[exponent == 31] == 0, np.inf, np.nan)
    read[1, 64](out := np.zeros(256), codes.astype(np.uint8))
    np.testing.assert_array_equal(out, np.where(codes > 127, -size, size))


def test_bfloat16_multiplies(path):
    @cuda.jit
    def square(out, x):
        narrow = tile.load(x, (0, 0), (64, 64)).astype(bfloat16)
        tile.store(out, (0, 0), narrow @ narrow)

    x = RANDOM.integers(-9, 9, (64, 64)).astype(np.float32)
    square[1, 128](out := np.zeros_like(x), x)
    np.testing.assert_array_equal(out, x @ x)


@dataclass
class Running:
    peak: object
    total: object

    def taking(self, part):
        return Running(np.maximum(self.peak, part), self.total + part)


def test_tiles_live_in_instances_beside_shared_arrays(path):
    @cuda.jit
    def kernel(out, x):
        fixed, sized = cuda.shared.array(64, float32), cuda.shared.array(0, float32)
        fixed[cuda.threadIdx.x] = sized[cuda.threadIdx.x] = cuda.threadIdx.x + sized.size
        state = Running(tile.full(64, -math.inf, float32), tile.zeros(64, float32))
        for row in range(x.shape[0]):
            state = state.taking(tile.load(x[row], 0, 64).reshape(8, 8).T.reshape(64))
        tile.store(out[0], 0, state.peak + tile.load(fixed, 0, 64))
        tile.store(out[1], 0, state.total + tile.load(sized, 0, 64))

    x, out = RANDOM.integers(0, 99, (5, 64)).astype(np.float32), np.zeros((2, 64))
    kernel[1, 64, 0, 256](out, x)
    turned = x.reshape(5, 8, 8).transpose(0, 2, 1).reshape(5, 64)
    np.testing.assert_array_equal(out, np.stack([turned.max(0), turned.sum(0)]) + np.arange(64, 128))


def test_an_exception_in_a_map_ends_the_block(path):
    @cuda.jit
    def look_up(out, table, places):
        values = tile.map(lambda at: table[at], tile.load(places, 0, 128))
        for _ in range(int(values.max())):
            tile.store(out, 0, values - values.sum())

    out, table = cuda.to_device(np.zeros(128)), np.ones(128)
    with pytest.raises(IndexError, match="128"):
        look_up[1, 64](out, table, np.arange(1, 129))
    assert not out.copy_to_host().any()
    look_up[1, 64](out, table, np.arange(128))
    assert (out.copy_to_host() == -127).all()


def test_a_view_out_of_bounds_is_not_loaded_early(path):
    @cuda.jit
    def total(out, a, count):
        sums = tile.zeros((16, 16), float32)
        for k in range(count):
            sums = tile.mma(tile.load(a[k * 2**30], (0, 0), (16, 16)), tile.load(a[0], (0, 0), (16, 16)), sums)
        tile.store(out, (0, 0), sums)

    a, out = np.ones((1, 16, 16), np.float16), np.zeros((16, 16))
    with pytest.raises(IndexError):
        total[1, 32](out, a, 5)
    total[1, 32](out, a, 1)
    assert (out == 16).all()


def test_the_sanitizer_finds_blocks_that_race(target):
    @cuda.jit(sanitize=True)
    def kernel(out, step):
        tile.store(out, cuda.blockIdx.x * step, tile.arange(32) + cuda.blockIdx.x)

    kernel[2, 32](out := np.zeros(64), 1)
    assert out[-1] == 32
    if target == "cpu":
        with pytest.raises(Exception, match="race"):
            kernel[2, 32](out, 0)


def bounded(kernel, threads):
    return cuda.jit(kernel.py_func, launch_bounds=threads)


def test_too_much_shared_memory_names_the_line(tmp_path):
    kernel = bounded(tiles.product_kernel(128, 128, 256), 128), "(f4[:, ::1], f2[:, ::1], f2[:, ::1])"
    with pytest.raises(errors.TypingError, match=r"(?s)tiles.py:\d+.*past this GPU's limit of 101376.*smaller"):
        kukri.export(tmp_path / "k.ptx", [kernel], emit="ptx", architectures="sm_86")


@pytest.mark.parametrize(
    ("kernel", "signature"),
    [
        (tiles.product_kernel(128, 256, 64), "(f2[:, ::1], f2[:, ::1], f2[:, ::1])"),
        (tiles.attention_kernel(128, 64, 128), "(f2[:, :, ::1], f2[:, :, ::1], f2[:, :, ::1], f2[:, :, ::1])"),
    ],
)
def test_ptxas_neither_spills_nor_serialises(tmp_path, kernel, signature):
    path, manifest = tmp_path / "k.ptx", tmp_path / "k.json"
    kukri.export(path, [(bounded(kernel, 256), signature)], emit="ptx", architectures="sm_90a", manifest=manifest)
    assert "wgmma.mma_async" in path.read_text()
    assert json.loads(manifest.read_text())["kernels"][0]["dynamic_shared_bytes"] > 48 << 10
    words = [_native.ptxas_path(), "-v", "-arch=sm_90a", path, "-o", tmp_path / "k.cubin"]
    said = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"C75\d\d", said) and " 0 bytes spill stores" in said


@pytest.mark.parametrize(
    ("architecture", "words"), [("sm_75", "not use tensor"), ("sm_80", "by mma.sync"), ("sm_90a", "by wgmma")]
)
@pytest.mark.parametrize("signature", ["(f4[:, ::1], f2[:, :], f2[::1, :])", "(i4[:, ::1], i1[:, ::1], u1[::1, :])"])
def test_each_architecture_assembles_and_is_explained(tmp_path, architecture, words, signature):
    (tmp_path / "k.py").write_text(f"""
from kukri import cuda, tile
@cuda.jit("{signature}", launch_bounds=128)
def k(c, a, b):
    tile.store(c, (0, 0), tile.load(a, (0, 0), (64, 32)) @ tile.load(b, (0, 0), (32, 64)))
""")
    flags = "--arch", architecture
    assert (
        words
        in command("compile", "k.py", *flags, "--emit", "cubin", "-o", "k.cubin", "--explain", cwd=tmp_path).stdout
    )


def test_the_guide_runs(target, python):
    script = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "tiles.md").read_text(), re.S))
    python("main.py", script=script + "assert (c == 300).all() and (out == 1).all()\n", env={"KUKRI_TARGET": target})


def test_an_update_keeps_the_dtype(path):
    @cuda.jit
    def kernel(out, x):
        total = tile.zeros(64, float32)
        for row in range(len(x)):
            total += tile.load(x[row], 0, 64)
        tile.store(out, 0, total)

    x, expected = RANDOM.normal(size=(5, 64)), np.zeros(64, np.float32)
    for row in x:
        expected += row
    kernel[1, 32](out := np.zeros(64), x)
    np.testing.assert_array_equal(out, expected)


def test_tiles_of_two_dtypes_do_not_meet(target):
    @cuda.jit
    def kernel(x, n):
        values = tile.load(x, 0, 64)
        tile.store(x, 0, values if n else values.astype(float32))

    with pytest.raises(errors.TypingError, match=r"(?s)no type holds both.*astype"):
        kernel[1, 32](np.zeros(64), 1)


@pytest.mark.parametrize("choice", [0, 1, 2])
def test_a_map_merges_the_results_of_a_choice(path, choice):
    functions = lambda v: v, lambda v: np.float64(v) * 0.5, lambda v: 1

    @cuda.jit
    def kernel(x, choice):
        tile.store(x, 0, tile.map(functions[choice], tile.load(x, 0, 64)))

    kernel[1, 32](x := np.arange(64, dtype=np.float32), choice)
    assert (x == functions[choice](np.arange(64))).all()


def test_positions_of_extremes(path):
    @cuda.jit
    def kernel(rows, columns, x):
        values = tile.load(x, (0, 0), (8, 16))
        tile.store(rows, 0, values.argmax(axis=1) + 100 * values.argmin())
        tile.store(columns, (0, 0), np.argmin(values, axis=0, keepdims=True))

    x = RANDOM.integers(0, 4, (8, 16)).astype(float)
    x[3, 5] = x[3, 9] = np.nan
    kernel[1, 32](rows := np.zeros(8, int), columns := np.zeros((1, 16), int), x)
    assert (rows == x.argmax(1) + 100 * x.argmin()).all() and (columns == x.argmin(0)).all()


@pytest.mark.parametrize(
    ("function", "words"), [(lambda t: t.sum(1, np.float64), "a bool for keepdims"), (lambda t: t * 1j, "real numbers")]
)
def test_other_meanings_are_refused(target, function, words):
    @cuda.jit
    def kernel(x):
        function(tile.load(x, (0, 0), (8, 8)))

    with pytest.raises(errors.TypingError, match=words):
        kernel[1, 32](np.zeros((8, 8)))

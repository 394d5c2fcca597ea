"""vjp, against derivatives worked out with NumPy. tests/fuzz covers control flow."""

import json
import math
import pickle
import re
import subprocess
from dataclasses import dataclass

import kukri
import numpy as np
import pytest
from kukri import block, cuda, custom_vjp, errors, float32, tile, vjp, warp
from kukri.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float64
from support import BUILD, ROOT

RANDOM = np.random.default_rng(0)


def slope_of(function, launch, out_shape, x, *others, dtype=np.float64):
    """The adjoint of `x`, and that of `out`, which must not have changed."""
    d_out = RANDOM.integers(1, 9, out_shape).astype(dtype)
    on_device, d_x = cuda.to_device(d_out), np.zeros(x.shape, x.dtype)
    vjp(cuda.jit(function), "out", "x")[launch](np.zeros(out_shape, dtype), x, *others, on_device, d_x)
    np.testing.assert_array_equal(on_device.copy_to_host(), d_out)
    return d_x, d_out


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_only_the_last_store_counts(target, dtype):
    def kernel(out, x, places):
        for k in range(len(x)):
            out[places[k]] = x[k] * x[k]
        out[3] = 0

    d_x, d_out = slope_of(kernel, (1, 1), 4, x := np.arange(1, 6).astype(dtype), np.array([1, 0, 1, 3, 0]), dtype=dtype)
    np.testing.assert_array_equal(d_x, 2 * x * [0, 0, d_out[1], 0, d_out[0]])


def test_a_store_that_every_thread_makes_counts_once(target):
    def kernel(out, x):
        out[cuda.blockIdx.x] = block.sum(x[cuda.grid(1)] ** 2)

    d_x, d_out = slope_of(kernel, (3, 40), 3, x := RANDOM.normal(size=120))
    np.testing.assert_allclose(d_x, 2 * x * d_out.repeat(40))


def test_threads_that_meet_through_different_views(target):
    def kernel(out, x):
        i, j = cuda.grid(2)
        (out.T if j % 2 else out)[i, j] = (x.T if i > j else x)[i, j] if i == j else 0
        cuda.syncthreads()
        cuda.atomic.add(out, (i, j), (x.T if i > j else x)[i, j])

    def stores(out, x):
        i, j = cuda.grid(2)
        (out.T if j % 2 else out)[i, j] = x[0]

    d_x, d_out = slope_of(kernel, (1, (4, 4)), (4, 4), np.ones((4, 4)))
    np.testing.assert_array_equal(d_x, np.triu(d_out + d_out.T))
    d_x, d_out = slope_of(stores, (1, (4, 4)), (4, 4), np.ones(1))
    assert d_x == d_out.sum() - d_out[::2, 1::2].sum()


def test_a_warps_barrier_orders_stores(target):
    def kernel(out, x):
        for k in range(4):
            if k == cuda.threadIdx.x:
                out[0] = x[k]
            cuda.syncwarp()

    d_x, d_out = slope_of(kernel, (1, 32), 1, np.ones(4))
    assert list(d_x) == [0, 0, 0, d_out[0]]


def test_a_store_and_then_sums(target):
    def kernel(out, x):
        if cuda.threadIdx.x == 0:
            out[0] = 5 * x[0]
        cuda.syncthreads()
        cuda.atomic.add(out, 0, x[cuda.threadIdx.x])

    d_x, d_out = slope_of(kernel, (1, 64), 1, np.ones(64))
    np.testing.assert_array_equal(d_x, d_out[0] * np.r_[6, np.ones(63)])


@pytest.mark.parametrize(("group", "size"), [(block, 64), (warp, 32)])
def test_collectives(target, group, size):
    def kernel(out, x):
        own = x[cuda.grid(1)]
        out[cuda.grid(1)] = group.sum(own) * own + group.cumsum(own) + group.broadcast(own, 3) + group.max(own)

    d_x, d_out = slope_of(kernel, (2, 64), 128, x := RANDOM.normal(size=128))
    x, g = x.reshape(-1, size), d_out.reshape(-1, size)
    expected = g * x.sum(1, keepdims=True) + (g * x).sum(1, keepdims=True) + g[:, ::-1].cumsum(1)[:, ::-1]
    expected += g.sum(1, keepdims=True) * (1.0 * (np.arange(size) == 3) + (x == x.max(1, keepdims=True)))
    np.testing.assert_allclose(d_x, expected.ravel())


GROUPS = pytest.mark.parametrize(("group", "size"), [(block, 70), (warp, 32), (warp, 21)])


@GROUPS
def test_each_thread_broadcasts_from_its_own_source(target, group, size):
    def kernel(out, x, sources):
        t = cuda.threadIdx.x
        count, (mass, _) = group.broadcast((t, (x[t], x[t])), sources[t])
        out[t] = mass * count

    sources = RANDOM.integers(0, size, size)
    d_x, d_out = slope_of(kernel, (1, size), size, np.ones(size), sources)
    np.testing.assert_array_equal(d_x, np.bincount(sources, d_out * sources, size))


@GROUPS
def test_a_running_sums_adjoint_keeps_its_digits(target, group, size):
    def kernel(out, x):
        if (t := cuda.threadIdx.x) != 3 or group is block:
            out[t] = np.log(group.cumsum(np.exp(x[t])))

    d_x, d_out = slope_of(kernel, (1, size), size, x := np.linspace(-100, 1, size))
    takes_part = (np.arange(size) != 3) | (group is block)
    terms = np.exp(x) * takes_part
    np.testing.assert_allclose(d_x, terms * (d_out * takes_part / terms.cumsum())[::-1].cumsum()[::-1])


@dataclass
class Odds:
    value: float

    def __add__(self, other):
        return Odds(np.logaddexp(self.value, other.value))

    def __lt__(self, other):
        return self.value > other.value

    def __eq__(self, other):
        return True


@GROUPS
def test_extremes_of_small_arrays_and_instances(target, group, size):
    def kernel(out, x):
        t = cuda.threadIdx.x
        out[t] = group.max(np.array(x[t, :2])).sum() + group.min(Odds(x[t, 2])).value

    d_x, d_out = slope_of(kernel, (1, size), size, x := RANDOM.normal(size=(size, 3)))
    np.testing.assert_array_equal(d_x, d_out.sum() * (x == x.max(0)))


def test_a_thread_adds_a_collective_to_its_own_element(target):
    def kernel(out, x):
        out[cuda.grid(1)] += block.sum(x[cuda.grid(1)])

    d_x, d_out = slope_of(kernel, (1, 8), 8, np.ones(8))
    assert (d_x == d_out.sum()).all()


def test_an_impossible_path_of_a_lattice_adds_nothing(target):
    def kernel(out, x):
        out[0] = np.logaddexp(np.logaddexp(x[0] - math.inf, x[1] - math.inf), x[2])

    d_x, d_out = slope_of(kernel, (1, 1), 1, np.ones(3))
    assert list(d_x) == [0, 0, d_out[0]]


def test_a_warp_whose_other_lanes_have_ended(target):
    def kernel(out, x):
        if (i := cuda.grid(1)) < len(x):
            total = warp.sum(x[i] * x[i])
            if cuda.laneid == 0:
                cuda.atomic.add(out, 0, total)

    d_x, d_out = slope_of(kernel, (1, 64), 1, x := RANDOM.normal(size=45))
    np.testing.assert_allclose(d_x, 2 * x * d_out)


@pytest.mark.parametrize(
    "cut", [lambda a: a[:300, :500].copy(), lambda a: a.T[:300, :500], lambda a: a[::2, ::-1][:, :500]]
)
def test_large_launches_with_views_in_any_layout(target, cut):
    def kernel(out, x):
        first, j = cuda.grid(2)
        for i in range(first, len(out), cuda.gridsize(2)[0]):
            if j < out.shape[1]:
                out[i, j] = x[i][1:][j] * x.T[j, i]

    d_x, d_out = slope_of(kernel, ((4, 32), (16, 16)), (300, 499), x := cut(RANDOM.normal(size=(600, 600))))
    np.testing.assert_allclose(
        d_x, np.pad(d_out * x[:, 1:], ((0, 0), (0, 1))) + np.pad(d_out * x[:, :-1], ((0, 0), (1, 0)))
    )


@dataclass
class Body:
    mass: float
    count: int


def test_records_tuples_numbers_and_mixed_widths(target):
    @cuda.jit
    def kernel(out, bodies, pair, scale):
        i = cuda.grid(1)
        out[i] += bodies[i].mass * bodies[i].count * pair[0][i] * pair[1][i] * scale

    bodies, pair = np.array([(2.0, 3), (5.0, 7)], kukri.dtype_of(Body)), (np.array([1.0, 2.0]), np.array([4.0, 1.0]))
    d_bodies, d_first, d_scale = np.zeros_like(bodies), np.zeros(2), np.zeros(())
    backward = vjp(kernel, "out", ["bodies", "pair", "scale"])
    backward[1, 2](
        np.zeros(2, "f4"), bodies, pair, 0.5, np.broadcast_to(float32(1), 2), d_bodies, (d_first, None), d_scale
    )
    assert d_bodies.tolist() == [(6, 0), (7, 0)] and list(d_first) == [12, 17.5] and d_scale == 94


def test_what_the_derivative_does_not_need_may_be_changed_and_is_not(target):
    def kernel(out, x, counter, log):
        i = cuda.grid(1)
        out[i] = math.exp(x[i])
        log[cuda.atomic.add(counter, 0, 1)] = x[i]
        if log[0] > 0:
            counter[1] = 1

    d_x, d_out = slope_of(kernel, (1, 4), 4, x := RANDOM.normal(size=4), counter := np.zeros(2, int), log := np.ones(4))
    np.testing.assert_allclose(d_x, np.exp(x) * d_out)
    assert not counter.any() and (log == 1).all()


@cuda.jit("(f8[:], f8[:])")
def square(out, x):
    out[cuda.grid(1)] = x[cuda.grid(1)] ** 2


def test_launches_that_would_be_wrong_are_refused(target):
    backward = pickle.loads(pickle.dumps(vjp(square, "out", "x")))
    out, x, d_out, d_x = cuda.to_device(np.ones((4, 4))).T
    backward[1, 4](out, x, d_out, d_x)
    assert (d_x.copy_to_host() == 3).all()
    for launch, arguments, error, words in [
        ((1, 4), (x, x, d_out, d_x), ValueError, "'out' overlaps 'x'"),
        ((1, 4), (out, x, d_out, d_out), ValueError, "the adjoint of 'x' overlaps that of 'out'"),
        ((1, 4), (out, x, d_out, x), ValueError, "the adjoint of 'x' overlaps 'x'"),
        ((1, 3), (out, x, d_out, d_x[:3]), ValueError, "must have its shape"),
        ((1, (4, 2)), (out, x, d_out, d_x), ValueError, "one thread along y"),
        ((1, 5), (out, x, d_out, d_x), IndexError, "4"),
    ]:
        with pytest.raises(error, match=words):
            backward[launch](*arguments)
            cuda.synchronize()


def test_a_kernel_that_ravels_needs_an_adjoint_in_the_same_order(target):
    @cuda.jit
    def kernel(out, x):
        out[cuda.grid(1)] = x.ravel()[cuda.grid(1)] ** 2

    launch, x = vjp(kernel, "out", "x")[1, 12], np.arange(12.0).reshape(4, 3)
    launch(np.zeros(12), x, np.ones(12), d_x := np.zeros((4, 3)))
    np.testing.assert_array_equal(d_x, 2 * x)
    with pytest.raises(ValueError, match="must have its strides"):
        launch(np.zeros(12), x, np.ones(12), np.zeros((4, 3), order="F"))


def test_overlap_is_refused_only_where_elements_are_shared(target):
    @cuda.jit
    def kernel(kept, out, y, x):
        i, j = cuda.grid(2)
        kept[i, j] = x[i, j] ** 2
        out[i, j] = y[i, j] + x[i, j]

    launch, table = vjp(kernel, "out", "x")[1, (4, 2)], cuda.to_device(np.ones((4, 8)))
    kept, out, y, x = (table[:, at : at + 2] for at in range(0, 8, 2))
    launch(kept, out, y, x, np.ones((4, 2)), d_x := np.zeros((4, 2)))
    assert (d_x == 1).all()
    for shared in (kept, table[::-1, 2:0:-1]):
        with pytest.raises(ValueError, match="'kept' overlaps 'y'"):
            launch(kept, np.zeros((4, 2)), shared, x, np.ones((4, 2)), d_x)


def in_place(out, x):
    x[0] *= 2
    out[0] = x[1]


def reads_output(out, x):
    out[0] = x[0]
    out[1] = 2 * out[0]


def through_shared(out, x):
    room = cuda.shared.array(4, np.float64)
    room[cuda.threadIdx.x] = x[0]
    cuda.syncthreads()
    out[0] = room[1]


def shuffles(out, x):
    out[0] = cuda.shfl_sync(15, x[cuda.threadIdx.x], 1)


def uses_old_value(out, x):
    out[1] = cuda.atomic.add(out, 0, x[0])


def keeps_greatest(out, x):
    cuda.atomic.max(out, 0, x[0])


def with_ptx(out, x):
    out[0] = cuda.inline_ptx("neg.f64 %0, %1;", np.float64, x[0])


def with_tiles(out, x):
    tile.store(out, 0, tile.load(x, 0, 4))


def sorts(out, x):
    out[cuda.threadIdx.x] = block.sort(x[cuda.threadIdx.x])


def lanes_part(out, x):
    total = warp.sum(x[0])
    if cuda.threadIdx.x > 1:
        out[0] = warp.sum(total * x[1])


def tail(array, count):
    return tail(array[1:], count - 1) if count else array


def reads_through_recursion(out, x):
    out[0] = tail(x, cuda.threadIdx.x)[0]


def writes_through_recursion(out, x):
    tail(out, cuda.threadIdx.x)[0] = x[0]


@custom_vjp
def scaled(x, room):
    return x


@custom_vjp
def counted(x, room):
    room[0] += 1
    return x


scaled.defvjp(lambda x, room: (x, room[0]), lambda kept, g: (g * kept, None))
counted.defvjp(lambda x, room: (counted(x, room), None), lambda _, g: (g, None))


def rule_reads(out, x):
    room = cuda.local.array(1, np.float64)
    room[0] = 2
    out[0] = scaled(x[0], room)


def rule_writes(out, x):
    out[0] = counted(x[0], cuda.shared.array(1, np.float64))


def adds_across_barrier(out, x):
    out[0] += block.sum(x[0])


def stores_in_turns(out, x):
    for _ in range(cuda.threadIdx.x):
        cuda.syncwarp()
    out[0] = x[cuda.threadIdx.x]


def adds_its_own_way(out, x):
    out[0] = block.sum(Odds(x[cuda.threadIdx.x])).value


def as_bits(out, x):
    out[0] = x.view(np.float32)[0]


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (in_place, r"'x' is an input.*x\[0\] \*= 2.*it is read here"),
        (reads_output, r"read of 'out'.*out\[1\] = 2.*it is changed here.*out\[0\] = x"),
        (through_shared, "shared memory.*block.sum"),
        (shuffles, "a shuffle.*warp.sum"),
        (uses_old_value, "this atomic operation"),
        (keeps_greatest, "does not pass on"),
        (with_ptx, "inline PTX.*custom_vjp"),
        (with_tiles, "tiles have no derivatives"),
        (sorts, "this collective"),
        (lanes_part, "cannot be run backwards"),
        (reads_through_recursion, "'x' through a recursion"),
        (writes_through_recursion, "'out' through a recursion"),
        (rule_reads, "a local array, which is also changed"),
        (rule_writes, r"rule cannot write.*room\[0\] \+= 1"),
        (adds_across_barrier, "read of 'out'"),
        (stores_in_turns, "cannot be run backwards"),
        (adds_its_own_way, "the method of Odds"),
        (as_bits, "another dtype"),
    ],
)
def test_what_would_be_wrong_is_refused(kernel, words):
    with pytest.raises(errors.TypingError, match=rf"(?s)test_backward_kernels.py:\d+.*{words}"):
        slope_of(kernel, (1, 32), 4, np.ones(32))


def test_a_random_state_is_refused():
    def kernel(out, x, states):
        out[0] = x[0] * xoroshiro128p_uniform_float64(states, 0)

    with pytest.raises(errors.TypingError, match="'states', which is also changed"):
        slope_of(kernel, (1, 1), 1, np.ones(1), create_xoroshiro128p_states(1, 0))


@pytest.mark.parametrize(("outputs", "inputs", "words"), [("y", "x", "holds.*'y'"), ("out", [], "at least one")])
def test_wrong_names_are_refused(outputs, inputs, words):
    with pytest.raises((ValueError, errors.TypingError), match=words):
        vjp(square, outputs, inputs)


def test_the_guide_runs(target, python):
    script = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "derivatives.md").read_text(), re.S))
    python("main.py", script=script + "assert d_x.tolist() == [[12, 8, 6]]\n", env={"KUKRI_TARGET": target})


SHIPPED = """
#include <cstdio>
#include <vector>
#include "shipped.h"
int main() {
  const kukri::Device device;
  const kukri::Buffer<double> out(device, 2), x(device, std::vector{1., 2., 3.}), d_out(device, std::vector{1., 10.});
  const kukri::Buffer<double> d_x(device, std::vector{0., 0., 0.});
  shipped::slopes(device, {}, out, x, d_out, d_x);
  for (const double each : d_x.to_host()) std::printf("%g ", each);
  for (const double each : d_out.to_host()) std::printf("%g ", each);
  try {
    shipped::slopes(device, {}, out, x, d_out, x);
  } catch (const kukri::Error& error) {
    std::printf("%s", error.what());
  }
}
"""


def test_a_library_checks_its_launches_and_a_manifest_lists_the_checks(target, tmp_path):
    @cuda.jit("(f8[::1], f8[::1])")
    def repeats(out, x):
        for k in range(len(x)):
            out[k % 2] = x[k] * x[k]

    kernels = {"slopes": (vjp(repeats, "out", "x"), "(f8[::1], f8[::1], f8[::1], f8[::1])")}
    kukri.export(tmp_path / "shipped", kernels, architectures=["sm_75", "sm_90"])
    (tmp_path / "main.cpp").write_text(SHIPPED)
    flags = [f"-I{ROOT}/runtime/include", BUILD / "lib" / "libkukri_runtime.a", "-ldl", "-pthread"]
    subprocess.run(["c++", "-std=c++20", "main.cpp", "shipped.o", *flags], cwd=tmp_path, check=True)
    assert re.match("0 40 6 1 10 .*the adjoint of 'x' overlaps 'x'", subprocess.getoutput(str(tmp_path / "a.out")))

    kukri.export(tmp_path / "k.ptx", kernels, emit="ptx", manifest=tmp_path / "k.json")
    (described,) = json.loads((tmp_path / "k.json").read_text())["kernels"]
    assert any("the adjoint of 'x' overlaps 'x'" in each for each in described["refused_launches"])
    assert [each["name"] for each in described["parameters"] if each.get("written")] == ["d_out", "d_x"]

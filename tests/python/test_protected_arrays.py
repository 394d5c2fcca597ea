"""Arrays that a kernel may read but not write, and arrays with a mask."""

import sys
import types

import numpy as np
import pytest
from kukri import cuda, vectorize
from test_interop import Capsules, Interface, double


@cuda.jit("void(f8[:], i4, f8[:])")
def copy_first(out, unused, values):
    out[0] = values[0]


@vectorize(["f8(f8)"], target="cuda")
def negate(x):
    return -x


class Copies(Capsules):
    def __dlpack__(self, copy=None, **options):
        if copy is False:
            raise BufferError("a copy is needed")
        return self.array.__dlpack__(copy=True, **options)


class CopiesUnasked(Capsules):
    def __dlpack__(self, max_version=None, stream=None):
        return self.array.__dlpack__(copy=True, max_version=max_version, stream=stream)


class AsJax(Capsules):
    """An interface of version 2 that says read-only, and a capsule with no flags."""

    def __dlpack__(self, stream=None, **options):
        return self.array.__dlpack__(stream=stream)

    @property
    def __cuda_array_interface__(self):
        return frozen(self.array).__cuda_array_interface__ | {"version": 2}


def frozen(array):
    return Interface(array, data=(array.device_ctypes_pointer.value, True))


def check_is_only_read(theirs, first):
    out = np.zeros(1)
    for array in (theirs, cuda.as_cuda_array(theirs)):
        copy_first[1, 1](out, 0, array)
        assert out[0] == first
        with pytest.raises(TypeError, match="'double' can write to its argument 1, an array that is read-only"):
            double[1, 1](array)
        with pytest.raises(TypeError, match="argument 1, an array that is read-only"):
            copy_first[1, 1](array, 0, out)
        with pytest.raises(ValueError, match="read-only"):
            negate(out, out=array)


@pytest.mark.parametrize("wrap", [Copies, CopiesUnasked, AsJax, frozen])
def test_what_must_not_be_written_can_be_read(target, wrap):
    own = cuda.to_device(np.array([3.0]))
    check_is_only_read(wrap(own), 3)
    assert own[0] == 3


def test_an_arrow_array_is_immutable():
    check_is_only_read(pytest.importorskip("pyarrow").array([3.0]), 3)


def test_a_jax_array_is_immutable(target):
    jax = pytest.importorskip("jax")
    if target == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU support")
    theirs = jax.device_put(np.array([3], np.float32), jax.devices("gpu" if target == "cuda" else "cpu")[0])
    with pytest.raises(TypeError, match="read-only"):
        double[1, 1](theirs)
    assert negate(theirs)[0] == -3


def test_a_read_only_export_needs_dlpack_1(target):
    array = cuda.as_cuda_array(frozen(cuda.device_array(1)))
    with pytest.raises(BufferError, match="read-only"):
        array.__dlpack__()
    assert '"dltensor"' in repr(array.__dlpack__(copy=True))


@pytest.fixture
def tensor(target):
    torch = pytest.importorskip("torch")
    return lambda value, **options: torch.tensor([value], dtype=torch.float64, device=target, **options)


def test_autograd_notices_an_overwritten_tensor(tensor):
    for overwrite in (double[1, 1], lambda x: negate(x, out=x)):
        weight, x, untouched = tensor(3.0, requires_grad=True), tensor(2.0), tensor(5.0)
        loss, other_loss = (weight * x).sum(), (weight * untouched).sum()
        overwrite(x)
        copy_first[1, 1](x, 0, untouched)
        other_loss.backward()
        assert weight.grad.item() == 5
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_a_tensor_that_requires_grad(gpu):
    torch = pytest.importorskip("torch")
    weight, out = torch.tensor([3.0], dtype=torch.float64, device="cuda", requires_grad=True), np.zeros(1)
    loss = (weight * weight).sum()
    copy_first[1, 1](out, 0, weight)
    with pytest.raises(TypeError, match="argument 1, an array whose tensor requires grad"):
        double[1, 1](weight)
    loss.backward(retain_graph=True)
    assert (out[0], weight.grad.item()) == (3, 6)
    with torch.no_grad():
        double[1, 1](weight)
    assert weight.item() == 6
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_only_written_tensors_are_refused_or_marked(monkeypatch):
    """A stand-in for PyTorch, so that the launcher's part runs without it."""

    class Tensor(Capsules):
        get_device, is_neg = lambda self: -1, lambda self: False

    marked, tracked, plain = [], Tensor(np.ones(1)), Tensor(np.zeros(1))
    tracked.requires_grad = True
    autograd = types.SimpleNamespace(graph=types.SimpleNamespace(increment_version=marked.append))
    torch = types.SimpleNamespace(Tensor=Tensor, _C=None, autograd=autograd, is_grad_enabled=lambda: True)
    monkeypatch.setitem(sys.modules, "torch", torch)
    copy_first[1, 1](plain, 0, tracked)
    with pytest.raises(TypeError, match="argument 2, an array whose tensor requires grad"):
        cuda.jit(lambda n, pair: pair[1].fill(n))[1, 1](7, (plain, tracked))
    torch.is_grad_enabled = lambda: False
    double[1, 1](tracked)
    assert marked == [plain, tracked] and (plain.array[0], tracked.array[0]) == (1, 2)


class Subclass(np.ma.MaskedArray):
    pass


@pytest.mark.parametrize("kind", [np.ma.MaskedArray, Subclass])
def test_no_mask_is_dropped(target, kind):
    masked, array = np.ma.masked_values([1.0, -9.0], -9.0).view(kind), cuda.to_device(np.zeros(2))
    for action in [
        lambda: cuda.to_device(masked),
        lambda: cuda.to_device([masked, masked]),
        lambda: cuda.to_device(masked, to=array),
        lambda: array.copy_to_host(masked),
        lambda: array.setitem(..., masked),
        lambda: array.setitem(0, np.ma.masked),
        lambda: cuda.mapped(masked).__enter__(),
        lambda: double[1, 1](masked),
        lambda: negate(masked),
        lambda: negate([masked]),
    ]:
        with pytest.raises(TypeError, match="mask"):
            action()
    assert array.copy_to_host().tolist() == [0, 0] and masked.data.tolist() == [1, -9]


def test_an_array_with_nothing_masked_can_be_copied(target):
    assert cuda.to_device(np.ma.masked_values([1.0, 2.0], -9.0)).copy_to_host().tolist() == [1, 2]


def test_testing_two_views_for_overlap_writes_neither(target):
    @cuda.jit
    def combine(out, x):
        i = cuda.grid(1)
        out[i] = x[i]
        out[i, :, 0] += x[i, 0]
        np.add(x[i, 1], out[i, 1], out[i, 1])

    x = np.arange(18.0).reshape(2, 3, 3)
    expected = x.copy()
    expected[:, :, 0] += x[:, 0]
    expected[:, 1] += x[:, 1]
    out = np.zeros_like(x)
    combine[1, 2](out, frozen(cuda.to_device(x)))
    assert np.array_equal(out, expected)

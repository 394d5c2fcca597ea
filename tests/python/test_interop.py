"""Arrays in and out without a copy. The tests with CuPy, PyTorch and JAX need a GPU and those libraries."""

import gc
import math
import os
import re
import sys
import types

import numpy as np
import pytest
from kukri import cuda
from numpy.testing import assert_array_equal

# JAX would otherwise take most of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
LONG_CHAIN = 500_000  # Dependent steps: tens of milliseconds on a GPU, so that an unordered stream overtakes them.


@cuda.jit
def double(values):
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        values[i] *= 2


@cuda.jit
def copy_2d(out, values):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = values[i, j]


@cuda.jit
def slowly_add_one(values, steps):
    total = values[0]
    for _ in range(steps):
        total = math.sqrt(total * total)
    values[0] = total + 1


class Interface:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


class Capsules:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("wrap", [Interface, Capsules])
def test_protocols_round_trip(target, wrap):
    stream = cuda.stream()
    own = cuda.to_device(np.arange(6.0), stream=stream)
    double[1, 2](wrap(own[::2]))
    view = cuda.as_cuda_array(wrap(own[1:]))
    cuda.synchronize()
    view[0] = 9
    cuda.synchronize()
    assert_array_equal(own, [0, 9, 4, 3, 8, 5])
    del own
    gc.collect()
    assert_array_equal(view, [9, 4, 3, 8, 5])


def test_the_interface_that_is_exported(target):
    array = cuda.device_array((2, 4), np.int16)
    address = array.device_ctypes_pointer.value
    expected = {"shape": (2, 4), "strides": None, "data": (address, False), "typestr": "<i2", "stream": None}
    assert array.__cuda_array_interface__ == expected | {"version": 3}
    stream = cuda.stream()
    described = array.bind(stream)[:, 1::2].__cuda_array_interface__
    assert (described["strides"], described["data"][0], described["stream"]) == ((8, 4), address + 2, int(stream))
    records = cuda.device_array(2, np.dtype([("a", "u1"), ("b", "f8")], align=True))
    assert cuda.as_cuda_array(Interface(records)).dtype == records.dtype


def test_numpy_and_dlpack_on_the_cpu_target():
    own = cuda.to_device(np.arange(6, dtype=np.complex64).reshape(2, 3))
    shared = np.from_dlpack(own.T)
    own[0, 1] = 7
    assert shared[1, 0] == 7 and shared.strides == own.T.strides
    host = np.ones(3)
    double[1, 1](Capsules(host))
    assert host.tolist() == [2, 2, 2]


def test_bad_interfaces_are_refused():
    array = cuda.device_array(2)
    with pytest.raises(NotImplementedError, match="Masked"):
        cuda.as_cuda_array(Interface(array, mask=array))
    with pytest.raises(TypeError, match="on a GPU"):
        double[1, 1](Interface(array, data=(4096, False)))
    with pytest.raises(ValueError, match="read-only"):
        cuda.as_cuda_array(Interface(array, data=(array.device_ctypes_pointer.value, True)))[0] = 1
    with pytest.raises(TypeError, match="cuda array interface"):
        cuda.as_cuda_array(np.zeros(1))


def test_types_are_read_from_cupy_and_torch_attributes(monkeypatch):
    """Stand-ins with the attributes that the native readers use, so that those run without a GPU."""
    import kukri

    class CupyArray:
        data, dtype = types.SimpleNamespace(ptr=256, device_id=0), np.dtype("f4")
        shape, strides = (2, 3), (4, 8)

    class Tensor:
        dtype, shape = "torch.bfloat16", (2, 3)
        data_ptr, stride, get_device = lambda self: 256, lambda self: (6, 2), lambda self: 0

        def is_neg(self):
            return False

    cupy_cuda = types.SimpleNamespace(get_current_stream=lambda: types.SimpleNamespace(ptr=0))
    torch_c = types.SimpleNamespace(_cuda_getCurrentRawStream=lambda device: 0)
    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=CupyArray, cuda=cupy_cuda))
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=Tensor, _C=torch_c))
    assert kukri.typeof((CupyArray(), Tensor())).types == (kukri.float32[::1, :], kukri.bfloat16[:, :])
    with pytest.raises(TypeError, match="CPU target cannot take a CuPy array"):
        double[1, 1](CupyArray())


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


def test_cupy_in_and_out(cupy):
    source = cupy.arange(12.0).reshape(3, 4)
    out = cuda.device_array((4, 2))
    copy_2d[1, (4, 4)](out, source[::-2].T)
    for view in (cupy.asarray(out), cupy.from_dlpack(out)):
        assert view.data.ptr == out.device_ctypes_pointer.value
        assert_array_equal(view.get(), source.get()[::-2].T)
    assert cuda.as_cuda_array(source).device_ctypes_pointer.value == source.data.ptr


def test_torch_in_and_out(torch):
    source = torch.arange(12.0, device="cuda").reshape(3, 4)
    out = cuda.device_array((4, 2), np.float32)
    copy_2d[1, (4, 4)](out, source[::2].T)
    for view in (torch.as_tensor(out, device="cuda"), torch.from_dlpack(out)):
        assert view.data_ptr() == out.device_ctypes_pointer.value
        assert torch.equal(view, source[::2].T)
    assert cuda.as_cuda_array(source).device_ctypes_pointer.value == source.data_ptr()
    on_host = torch.ones(3)
    double[1, 1](on_host)
    assert on_host.tolist() == [2, 2, 2]


@pytest.mark.parametrize("device", ["cuda", "cpu"])
@pytest.mark.parametrize("size", [1, 3])
def test_a_tensor_that_is_not_what_its_memory_holds_is_refused(torch, device, size):
    values = torch.full((size,), 1 + 2j, device=device)
    with pytest.raises((TypeError, BufferError, RuntimeError), match="conj"):
        double[1, 1](values.conj())
    with pytest.raises((TypeError, BufferError, RuntimeError), match="neg"):
        double[1, 1](values.conj().imag)
    double[1, 1](values.imag)
    assert values.tolist() == [1 + 4j] * size


def test_cupy_torch_and_jax_in_one_process(cupy, torch):
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU support")

    @cuda.jit
    def add(out, a, b, c):
        i = cuda.grid(1)
        out[i] = a[i] + b[i] + c[i]

    # Each library compiles something of its own first.
    from_jax = jax.jit(lambda x: x * 100)(jax.numpy.arange(4.0))
    out = cuda.device_array(4, np.float32)
    add[1, 4](out, cupy.arange(4.0) ** 1, torch.arange(4.0, device="cuda") * 10, from_jax)
    assert_array_equal(np.asarray(jax.numpy.from_dlpack(out) + 1), [1, 112, 223, 334])


def test_cupys_stream_is_honoured(cupy):
    own = cuda.stream()
    with cupy.cuda.Stream(non_blocking=True) as theirs:
        values = cupy.ones(1)
        for _ in range(2):  # The first round compiles, which would hide a race.
            values.fill(1)
            slowly_add_one[1, 1, theirs](values, LONG_CHAIN)
            double[1, 1, own](values)
            slowly_add_one[1, 1](values, LONG_CHAIN)
            assert (values * 10).get().tolist() == [50]


def test_torchs_stream_is_honoured(torch):
    theirs = torch.cuda.Stream()
    with torch.cuda.stream(theirs):
        for _ in range(2):
            values = torch.ones(1, device="cuda", dtype=torch.float64)
            slowly_add_one[1, 1, theirs](values, LONG_CHAIN)
            double[1, 1](values)
            slowly_add_one[1, 1](values, LONG_CHAIN)
            assert (values * 10).item() == 50


def test_a_dlpack_consumer_waits_for_our_stream(torch):
    own = cuda.stream()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            values = cuda.to_device(np.ones(1), stream=own)
            slowly_add_one[1, 1, own](values, LONG_CHAIN)
            assert (torch.from_dlpack(values) * 10).item() == 20


def test_capture_with_cupy(cupy):
    """The kernel is new, so it is compiled and loaded during the capture."""
    kernel, values = cuda.jit(double.py_func), cupy.ones(64)
    own = cuda.to_device(np.ones(64))
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        kernel[1, 64, stream](values)
        kernel[1, 64, stream](own)
        graph = stream.end_capture()
        for _ in range(3):
            graph.launch(stream)
        stream.synchronize()
    assert_array_equal(values.get(), np.full(64, 8))
    assert_array_equal(own, np.full(64, 8))


def test_capture_with_torch_needs_no_stream(torch):
    kernel, values = cuda.jit(double.py_func), torch.ones(64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(12):  # Enough for a hot variant to be compiled meanwhile.
            kernel[1, 64](values)
    assert values[0].item() == 1
    graph.replay()
    graph.replay()
    assert values[-1].item() == 2**24


def overload_of_shift(*arguments):
    def shift(values, amount):
        values[cuda.grid(2)] += amount

    (overload,) = cuda.jit(shift).specialize(*arguments).overloads.values()
    return overload


def test_an_overloads_ptx_has_numbas_parameters():
    overload = overload_of_shift(np.zeros((2, 3)), 1.0)
    ptx = overload._codelibrary.get_asm_str()
    parameters = re.search(rf"\.entry {overload.entry_name}\((.*?)\)", ptx, re.S)[1]
    # Two null pointers, the size, the item size, the address, two extents and two strides; then the number.
    assert parameters.count(".param") == 10
    assert f".entry {overload.entry_name}(" not in overload.inspect_asm()


def test_cupy_launches_an_overloads_ptx(cupy):
    values = cupy.arange(12.0).reshape(3, 4)[:, ::2]
    expected = values.get() + 0.5
    overload, module = overload_of_shift(values, 0.5), cupy.cuda.function.Module()
    module.load(overload._codelibrary.get_asm_str().encode())
    arguments = (0, 0, values.size, values.itemsize, values, *values.shape, *values.strides, 0.5)
    module.get_function(overload.entry_name)((1,), values.shape, arguments)
    assert_array_equal(values.get(), expected)

"""Launching: configurations, every kind of argument, host arrays, and errors."""

import enum
import gc
import threading
import traceback
import weakref
from collections import namedtuple

import kukri
import numpy as np
import pytest
from kukri import cuda, errors, float32, int32, types, void

Point = namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1
    BLUE = 5


class Level(enum.IntEnum):
    LOW = 2
    HIGH = 7


class Refused(Exception):
    pass


@cuda.jit
def store(out, value):
    out[0] = value


@cuda.jit
def add_one(values):
    i = cuda.grid(1)
    if i < values.size:
        values[i] += 1


def test_configuration_reaches_the_kernel(target):
    @cuda.jit
    def report(out):
        out[0], out[1], out[2] = cuda.gridDim.x, cuda.gridDim.y, cuda.gridDim.z
        out[3], out[4], out[5] = cuda.blockDim.x, cuda.blockDim.y, cuda.blockDim.z
        out[6] = cuda.shared.array(0, float32).size

    out = np.zeros(7, np.int64)
    launcher = report[[2, np.int32(3)], (4, 1, 2), cuda.stream(), 40]
    launcher(out)
    assert out.tolist() == [2, 3, 1, 4, 1, 2, 10]
    assert (launcher.griddim, launcher.blockdim, launcher.sharedmem) == ((2, 3, 1), (4, 1, 2), 40)


@pytest.mark.parametrize(
    ("configuration", "error", "text"),
    [
        (1, ValueError, "griddim and blockdim"),
        ((1.0, 1), TypeError, "griddim must be made of integers, not 1.0"),
        ((1, (1, 1, 1, 1)), ValueError, "1, 2 or 3 integers"),
        ((0, 1), ValueError, "grid.x is 0"),
        ((1, 2**70), ValueError, "block.x"),
        ((1, (64, 64)), ValueError, "1024 threads"),
        ((1, 1, 4096), TypeError, "4096 is not a stream"),
        ((1, 1, 0, -1), ValueError, "shared memory"),
    ],
)
def test_bad_configuration(configuration, error, text):
    with pytest.raises(error, match=text):
        add_one[configuration](np.zeros(1))


def test_forall_covers_the_tasks(target):
    values = np.zeros(1000)
    add_one.forall(1000)(values)
    add_one.forall(33, tpb=32)(values)
    add_one.forall(0)(values)
    assert values.tolist() == [2] * 64 + [1] * 936
    with pytest.raises(ValueError, match="negative task count"):
        add_one.forall(-1)


def test_scalars_keep_their_values(target):
    for value in (True, -7, 2**64 - 1, 0.1, 1 + 2j, np.int8(-3), np.float16(1.5), np.complex64(3 - 1j)):
        out = np.zeros(1, np.asarray(value).dtype)
        store[1, 1](out, value)
        assert out[0] == value
        assert kukri.typeof(value) == kukri.from_dtype(out.dtype)


def test_tuples_enums_times_and_records(target):
    @cuda.jit
    def mix(out, nested, point, colour, level, wait, record, nothing):
        out[0] = nested[0] + nested[1][0][1]
        out[1] = point.x * point.y
        out[2] = (colour == Colour.BLUE) + level + Level.LOW
        out[3] = wait == TWO_SECONDS
        out[4] = nothing is None
        record.b = record.a + ORIGIN.y

    out, records = np.zeros(5), np.array([(1, 0), (20, 0)], [("a", "i4"), ("b", "f8")])
    mix[1, 1](out, (1, (np.arange(3.0) * 4,)), Point(3, 0.5), Colour.BLUE, Level.HIGH, TWO_SECONDS, records[1], None)
    assert out.tolist() == [5, 1.5, 10, 1, 1]
    assert records["b"].tolist() == [0, 26]


TWO_SECONDS = np.timedelta64(2, "s")
ORIGIN = Point(0, 6)


def test_keywords_and_defaults(target):
    @cuda.jit
    def affine(out, x, scale=2, *, shift=0.5):
        out[0] = x * scale + shift

    out = np.zeros(1)
    for arguments, keywords in [((3,), {}), ((3, 4), {"shift": 1.0}), ((), {"scale": 5, "x": 1})]:
        expected = np.zeros(1)
        affine.py_func(expected, *arguments, **keywords)
        affine[1, 1](out, *arguments, **keywords)
        assert out == expected
    for keywords, text in [({}, "missing the argument 'x'"), ({"x": 1, "z": 2}, "no keyword parameter 'z'")]:
        with pytest.raises(TypeError, match=text):
            affine[1, 1](out, **keywords)


def test_star_arguments_and_functions(target):
    @cuda.jit
    def total(out, function, *terms):
        out[0] = function(terms[0]) + len(terms)

    out = np.zeros(1)
    total[1, 1](out, abs, -3, 0, 0)
    assert out[0] == 6
    total[1, 1](out, lambda x: x * x, -3)
    assert out[0] == 10


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([1], "class 'list'; pass an array"),
        (2**64, "fits neither"),
        (np.zeros(1, object), "dtype object"),
        (np.zeros(1, ">f8"), "byte order"),
        (np.ma.zeros(1), "masked"),
        (object(), "class 'object'"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_arguments(value, text):
    with pytest.raises(TypeError, match=text):
        store[1, 1](np.zeros(1), value)


def test_host_arrays_of_any_strides_come_back(target):
    whole = np.arange(12.0)
    add_one[1, 32](whole[9:0:-3])
    assert whole.tolist() == [value + (value in (3, 6, 9)) for value in range(12)]


def test_overlapping_host_arrays_still_overlap(target):
    def ripple(first, second):
        for i in range(first.size):
            second[i] += first[i]

    values, expected = np.ones(6), np.ones(6)
    ripple(expected[:5], expected[1:])
    cuda.jit(ripple)[1, 1](values[:5], values[1:])
    assert values.tolist() == expected.tolist()


def test_read_only_arrays_and_hints(target):
    constant = np.ones(1)
    constant.flags.writeable = False
    with pytest.raises(errors.TypingError, match="readonly"):
        store[1, 1](constant, 2.0)
    values = np.zeros(1)
    store[1, 1](cuda.In(values), 2.0)
    assert values[0] == 0
    store[1, 1](cuda.Out(values), 3.0)
    add_one[1, 1](cuda.InOut(values))
    assert values[0] == 4


def test_declared_signatures_convert_scalars_and_refuse_arrays(target):
    kernel = cuda.jit([void(int32[:], int32), "void(f4[::1], f4)"])(store.py_func)
    out = np.zeros(1, np.int32)
    kernel[1, 1](out, 2.7)
    assert out[0] == 2
    with pytest.raises(TypeError, match="No matching definition"):
        kernel[1, 1](np.zeros(1), 1)


def test_decoration_checks_signatures_and_options():
    with pytest.raises(TypeError, match="kernels are void"):
        cuda.jit("f8(f8[:], f8)")(store.py_func)
    with pytest.raises(errors.TypingError, match=r"\[index\]"):
        cuda.jit((types.int64, types.int64))(store.py_func)
    with pytest.raises(ValueError, match="fast_math"):
        cuda.jit(store.py_func, fast_math=True)
    with pytest.raises(NotImplementedError, match="extensions"):
        cuda.jit(store.py_func, extensions=[object()])
    with pytest.raises(TypeError, match="only a Python function"):
        cuda.jit(len)


def test_calls_that_are_no_launch():
    with pytest.raises(ValueError, match="launch configuration was not specified"):
        store(np.zeros(1), 1)
    with pytest.raises(TypeError, match="device function"):
        cuda.jit(lambda: 1, device=True)[1, 1]()


def test_compile_error_carries_the_diagnostic():
    @cuda.jit
    def wrong(out):
        out[0] = out.shap

    with pytest.raises(errors.TypingError, match="did you mean 'shape'") as caught:
        wrong[1, 1](np.zeros(1))
    (diagnostic,) = caught.value.diagnostics
    line = wrong.py_func.__code__.co_firstlineno + 2
    assert [diagnostic[key] for key in ("code", "file", "line", "column")] == ["attribute", __file__, line, 18]
    assert len(traceback.extract_tb(caught.tb)) == 1


def test_a_threads_exception_keeps_its_class(target):
    @cuda.jit
    def fail(which):
        if which == 0:
            raise Refused("not today")
        raise IndexError("too far")

    for which, (kind, text) in enumerate([(Refused, "not today"), (IndexError, "too far")]):
        with pytest.raises(kind, match=f"{text}.*test_launch.py"):
            fail[1, 1](which)
            cuda.synchronize()
    cuda.synchronize()


def test_threads_share_a_kernel(target):
    kernel = cuda.jit(add_one.py_func)
    arrays = [np.zeros(8, dtype) for dtype in "fdfd"]
    threads = [threading.Thread(target=lambda a=array: [kernel[1, 8](a) for _ in range(20)]) for array in arrays]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all((array == 20).all() for array in arrays)
    assert len(kernel.signatures) == 2


def test_the_gil_is_free_while_a_kernel_runs():
    @cuda.jit
    def wait_for_host(flags):
        cuda.atomic.exch(flags, 0, 1)
        while cuda.atomic.add(flags, 1, 0) == 0:
            cuda.nanosleep(1000)

    flags = cuda.mapped_array(2, np.int32)
    flags[:] = 0
    launch = threading.Thread(target=wait_for_host[1, 1], args=[flags])
    launch.start()
    while flags[0] == 0 and launch.is_alive():
        launch.join(0.001)
    flags[1] = 1
    launch.join()
    assert flags.tolist() == [1, 1]


def test_a_kernel_in_a_cycle_is_collected():
    names = {"cuda": cuda}
    exec("@cuda.jit\ndef kernel(out):\n    out[0] = table[1]", names)
    names["table"] = np.arange(3.0)
    out = np.zeros(1)
    names["kernel"][1, 1](out)
    assert out[0] == 1
    watched = [weakref.ref(names["kernel"]), weakref.ref(names["table"])]
    del names
    gc.collect()
    assert [each() for each in watched] == [None, None]


def test_an_address_stands_for_a_declared_pointer(target):
    values = cuda.to_device(np.zeros(2, np.float32))
    cuda.jit(void(types.CPointer(float32), float32))(store.py_func)[1, 1](values.device_ctypes_pointer.value + 4, 3)
    assert values.copy_to_host().tolist() == [0, 3]


def test_an_arguments_class_is_not_kept_alive():
    @cuda.jit
    def read_a(out, pair):
        out[0] = pair.a

    out = np.zeros(1)
    for labels in ["a b", "b a"] * 3:  # A new class may get the address of the last.
        kind = namedtuple("Pair", labels)
        read_a[1, 1](out, kind(a=1, b=2))
        assert out[0] == 1
        alive = weakref.ref(kind)
        del kind
        gc.collect()
        assert alive() is None


@pytest.mark.parametrize("wait", ["pass", "cuda.syncthreads()"])
def test_a_kernel_that_is_cut_into_pieces_for_its_length(target, wait):
    steps = [
        f"x{j % 50} = (x{(j + 1) % 50} * 3 + a[{j % 7}, t]) % 1009\n"
        f"if x{j % 50} % 97 == k: continue\n"
        f"if x{j % 50} == 1000 + k: out[t] = -{j}; return\n"
        f"for q in range(t % 3): kept[q] += x{j % 50}"
        for j in range(60)
    ]
    start = [
        *(f"x{j} = t + {j}" for j in range(50)),
        "kept = new(3, np.int64)",
        "kept[:] = 0",
        wait,
        "for k in range(4):",
    ]
    end = f"out[t] = {' + '.join(f'x{j}' for j in range(50))} + kept[0] + kept[1] + a[t // 8 * 3, 0]"
    body = "\n    ".join([*start, *("    " + line for step in steps for line in step.split("\n")), end])
    a = np.arange(7 * 32).reshape(7, 32)
    scope = {"cuda": cuda, "np": np, "new": cuda.local.array}
    exec(f"def kernel(out, a):\n    t = cuda.threadIdx.x\n    {body}", scope)
    plain = {"np": np, "new": np.zeros}
    exec(f"def thread(out, a, t):\n    {body.replace(wait, 'pass')}", plain)
    expected, out, kernel = np.zeros(32, np.int64), np.zeros(32, np.int64), cuda.jit(scope["kernel"])
    for t in range(24):
        plain["thread"](expected, a, t)
    kernel[1, 24](out, a)
    assert out.tolist() == expected.tolist() and 0 < (expected < 0).sum() < 24
    with pytest.raises(IndexError, match=r"index \(9, 0\)"):
        kernel[1, 32](out, a)

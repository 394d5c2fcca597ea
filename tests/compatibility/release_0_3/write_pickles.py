"""Wrote pickles/, with release 0.3 (commit b875340) and Python 3.11. Never run it with a later release.

Run from this folder, so that the pickles hold no path of the machine's:

    KUKRI_TARGET=cpu python -c "import runpy; runpy.run_path('write_pickles.py', run_name='__main__')"
"""

import math
import pickle
from collections import namedtuple
from http import HTTPStatus
from pathlib import Path

import kukri
import numpy as np
from kukri import NA, carray, cuda, errors, extending, float32, float64, int32, int64, literal_unroll, types, void
from kukri.cuda import _ipc, libdevice
from kukri.cuda.random import xoroshiro128p_next

TABLE = np.array([10.0, 20.0, 30.0])
SETTINGS = {"scale": 3, "status": HTTPStatus.OK}
POINT = np.dtype([("tag", "i1"), ("xy", "f8", (2,)), ("name", "S3")], align=True)
Pair = namedtuple("Pair", "first second")


def plain_helper(x):
    return x * SETTINGS["scale"]


@kukri.njit
def root(x):
    return math.sqrt(x)


@cuda.jit("i8(i8)", device=True)
def triangle(n):
    return 0 if n == 0 else n + triangle(n - 1)


@cuda.jit
def with_globals(out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = TABLE[i] + plain_helper(i) + root(16.0) + triangle(3) + SETTINGS["status"].value


def make_closure(offset, on_device):
    steps = (lambda x, by=offset: x + by, cuda.atomic.add)

    @cuda.jit(fastmath=False, launch_bounds=64)
    def with_closure(out, factor=2):
        i = cuda.grid(1)
        steps[1](out, i, steps[0](on_device[i]) * factor)

    return with_closure


@cuda.jit([void(float32[:], float32), "void(i8[:], i8)"])
def with_signatures(out, value):
    out[cuda.grid(1)] = value + TABLE[0]


@cuda.jit(void(float64[::1], types.CPointer(float64)))
def with_library_names(out, address):
    for each in literal_unroll((1, 2.5)):
        out[0] += each
    out[1] = libdevice.fabs(float64(carray(address, 2)[1]))


@cuda.jit
def draws(out, states):
    out[0] = xoroshiro128p_next(states, 0)


def size_of(x): ...


def size_of_array(x):
    return x.size


def size_of_number(x):
    return -1


@extending.overload(size_of)
def pick_size(x):
    return size_of_array if isinstance(x, types.Array) else size_of_number


@cuda.jit
def with_overload(out):
    out[0] = size_of(out)
    out[1] = size_of(1.5)


def error_of(action):
    try:
        action()
    except errors.TypingError as error:
        return error


def public_names(module):
    """The functions and classes, which pickle by the name of the module that defines them."""
    found = {name: getattr(module, name) for name in module.__all__ if name != "install"}
    return {name: each for name, each in found.items() if isinstance(each, type | type(error_of))}


def ipc_handle():
    """What get_ipc_handle() makes of a GPU's array, without the GPU."""
    handle = object.__new__(_ipc.IpcArrayHandle)
    handle._ipc_handle = cuda.IpcHandle(None, bytes(range(64)), 24, "GPU-0", 8)
    handle._layout = (3,), np.dtype("f8"), (8,)
    return handle


points = np.array([(1, (2.0, 3.0), b"ab"), (4, (5.0, 6.0), b"cde")], POINT)
mapped = cuda.mapped_array(3, np.int32)
mapped[:] = 7, 8, 9

STORED = {
    "kernel_with_globals": with_globals,
    "kernel_with_closure": make_closure(100, cuda.to_device([1.0, 2.0])),
    "kernel_with_signatures": with_signatures,
    "kernel_with_library_names": with_library_names,
    "kernel_with_overload": with_overload,
    "kernel_with_states": (draws, cuda.random.create_xoroshiro128p_states(1, seed=1)),
    "device_function": triangle,
    "host_function": root,
    "launches": (with_globals[1, 3], with_globals.forall(3)),
    "ufunc": kukri.vectorize(["f4(f4, f4)", "f8(f8, f8)"], target="cuda")(lambda x, y: plain_helper(x) + y),
    "lazy_ufunc": kukri.vectorize(lambda x: x * x + TABLE[1]),
    "reduction": cuda.reduce(lambda a, b: max(a, b)),
    "numbers": (types.boolean, int32, types.uint64, types.float16, types.bfloat16, types.complex64, types.none),
    "times_and_text": (types.NPDatetime("ms"), types.NPTimedelta("D"), types.CharSeq(3), types.UnicodeCharSeq(2)),
    "record_type": kukri.from_dtype(POINT),
    "array_types": (float32[:], float64[:, ::1], int32[::1, :], types.Array(int64, 3, "A", readonly=True)),
    "tuple_types": (types.UniTuple(int64, 2), types.Tuple([int32, float32[:]]), kukri.typeof(Pair(1, 2.0))),
    "other_types": (types.CPointer(float32), types.Optional(int64), types.FunctionType(float64(float64))),
    "signature": float64(int32, float32[::1]),
    "arrays": (cuda.to_device(np.arange(6.0).reshape(2, 3)).T, cuda.to_device(np.arange(9))[::-2], mapped),
    "records": (cuda.to_device(points), cuda.to_device(points[1])),
    "linked_code": cuda.declare_device("twice", "f4(f4)", link=cuda.CUSource("// nothing", "twice.cu"), abi="c"),
    "null": NA,
    "error": error_of(lambda: cuda.jit(lambda x: x.colour)[1, 1](1)),
    "ipc_handle": ipc_handle(),
    "names": {module.__name__: public_names(module) for module in (kukri, cuda, extending, kukri.rows)},
}


@kukri.guvectorize(["void(f8[:], f8[:], f8[:])"], "(n),(n)->()", target="cuda")
def dot(x, y, out):
    out[0] = 0
    for i in range(x.size):
        out[0] += x[i] * y[i]


Path("pickles").mkdir(exist_ok=True)
for name, thing in (STORED | {"gufunc": dot}).items():
    Path("pickles", f"{name}.pickle").write_bytes(pickle.dumps(thing))

"""A dispatcher's attributes, compiling to PTX, types, and random states."""

import io
import pickle
import re

import kukri
import numpy as np
import pytest
from kukri import cuda, errors, float32, float64, int32, int64, types, void
from kukri.cuda.random import create_xoroshiro128p_states


def stage(out, x):
    tile = cuda.shared.array(8, float32)
    tile[cuda.threadIdx.x] = x
    cuda.syncthreads()
    out[0] = tile[0]


def add(x, y):
    return x + y


def test_attributes_and_inspection(target):
    kernel = cuda.jit(stage, launch_bounds=64)
    assert (kernel.py_func, kernel.__name__, kernel.signatures) == (stage, "stage", [])
    kernel[1, 1](np.zeros(1), 2)
    signature = (float64[::1], int64)
    assert kernel.signatures == [signature] and kernel.nopython_signatures == [void(*signature)]
    assert ".entry stage(" in kernel.inspect_asm(signature)
    assert "@stage(" in kernel.inspect_llvm()[signature]
    assert kernel.get_shared_mem_per_block() == {signature: 32}
    assert kernel.get_max_threads_per_block(void(*signature)) == 64
    assert (kernel.get_regs_per_thread(signature) > 0) == (target == "cuda")
    assert kernel.overloads[signature].max_cooperative_grid_blocks((8, 4)) > 0
    kernel.inspect_types(text := io.StringIO())
    assert "# tile: float32[::1]" in text.getvalue()
    with pytest.raises(KeyError, match="has not been compiled"):
        kernel.inspect_asm((int32,))


def test_specialize_compile_and_disable(target):
    kernel, out = cuda.jit(stage), np.zeros(1)
    special = kernel.specialize(out, np.int32(1))
    assert special.specialized and special is kernel.specialize(out, np.int32(2)) and not kernel.specialized
    special[1, 1](out, 2.9)
    assert out[0] == 2 and special.get_shared_mem_per_block() == 32
    kernel.compile("void(f8[:], f4)")
    kernel.disable_compile()
    kernel[1, 1](out, 3)
    assert out[0] == 3 and kernel.signatures == [(float64[:], float32)]
    with pytest.raises(RuntimeError, match="Compilation disabled"):
        kernel.compile("void(f4[:], f4)")


def test_a_signature_with_functions_stays_with_its_kernel():
    def call(out, function):
        out[0] = function(1, 2)

    kernel, out = cuda.jit(call), np.zeros(1)
    kernel.specialize(out, add)[1, 1](out, add)
    kernel[1, 1](out, add)
    assert out[0] == 3 and ".entry call(" in kernel.inspect_asm(kernel.signatures[0])
    with pytest.raises(TypeError, match="particular functions"):
        cuda.jit(kernel.signatures[0])(call)


def parameters(ptx, name):
    return re.findall(rf"\.param .*\b{name}_param_\d+\b,?$", ptx, re.MULTILINE)


def test_compile_with_both_abis():
    ptx, result = cuda.compile(add, (float32, float32), abi_info={"abi_name": "plus"}, cc=(8, 0))
    assert result == float32 and ".target sm_80" in ptx and len(parameters(ptx, "plus")) == 2
    ptx, result = cuda.compile_ptx(add, (int32, int32), device=True)
    assert result == int64 and ".target sm_75" in ptx and len(parameters(ptx, "add")) == 3
    # Numba flattens an array into 5 + 2 * ndim parameters.
    ptx, result = cuda.compile_ptx_for_current_device(stage, "void(f4[:], f4)")
    assert result == void and ".entry stage" in ptx and len(parameters(ptx, "stage")) == 8
    with pytest.raises(NotImplementedError, match="C ABI"):
        cuda.compile(stage, "void(f4[:], f4)", device=False)
    with pytest.raises(TypeError, match="kernel"):
        cuda.compile_ptx(add, (int32, int32))


def test_types():
    matrix = float32[::1, :]
    assert (matrix.dtype, matrix.ndim, matrix.layout) == (float32, 2, "F") and matrix is types.Array(float32, 2, "F")
    assert kukri.typeof(np.zeros((2, 2), "f4").T) is matrix
    assert kukri.typeof((1, 2)) is types.UniTuple(int64, 2) and kukri.typeof(None) is void
    assert isinstance(kukri.u1, types.Integer) and (kukri.u1.bitwidth, kukri.u1.signed) == (8, False)
    assert float32(0.1) == np.float32(0.1) and type(int32(2.5)) is np.int32
    for dtype in ("M8[ns]", "m8", "U3", np.dtype([("a", "u1"), ("b", [("c", "f8", (2, 3))])], align=True)):
        assert types.as_dtype(kukri.from_dtype(dtype)) == np.dtype(dtype)
    signature = void(matrix, types.Tuple([int32, types.CPointer(float64)]), types.Optional(types.NPDatetime("s")))
    assert pickle.loads(pickle.dumps(signature)) == signature
    assert types.Record.make_c_struct([("a", kukri.u1), ("b", float64)]).size == 16
    with pytest.raises(KeyError):
        float32[:, ::1, :]
    with pytest.raises(errors.TypingError, match="did you mean 'float32'"):
        cuda.jit("void(flaot32)")


def test_random_states_are_numbas(target):
    states = create_xoroshiro128p_states(11, seed=1, subsequence_start=3).copy_to_host()
    # From numba-cuda 0.30.4's init_xoroshiro128p_states_cpu.
    assert states[[0, 1, 10]].tolist() == [
        (4287641842676342503, 12987378992932203451),
        (1720621703753190264, 9457973938255393670),
        (14467220161622209218, 5567881351587428385),
    ]
    assert create_xoroshiro128p_states(0, seed=1).shape == (0,)


def test_each_random_state_is_a_jump_from_the_one_before(target):
    def jumped(s0, s1):
        sums = [0, 0]
        for bit in range(128):
            if 0xD86B048B86AA9922_BEAC0467EBA5FACB >> bit & 1:
                sums = [sums[0] ^ s0, sums[1] ^ s1]
            s1 ^= s0
            s0, s1 = ((s0 << 55 | s0 >> 9) ^ s1 ^ s1 << 14) % 2**64, (s1 << 36 | s1 >> 28) % 2**64
        return tuple(sums)

    def states(count, start):
        return create_xoroshiro128p_states(count, seed=-7, subsequence_start=start).copy_to_host().tolist()

    first = states(300, 0)
    assert first[1:] == [jumped(*state) for state in first[:-1]] and states(2, 298) == first[298:]
    for start in (2**32, 2**63, 2**64 - 1):
        assert states(1, start) == [jumped(*states(1, start - 1)[0])]
    for start in (-1, 2**64):
        with pytest.raises(ValueError, match="subsequence_start"):
            states(1, start)

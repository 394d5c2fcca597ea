"""Faults of LLVM's back end that show in the PTX, so that finding them needs no GPU."""

import re

import numpy as np
import pytest
from kukri import _native, bfloat16, cuda, types


def shift(out, x):
    value = x[0]
    if -1 <= value <= 0:
        out[0] = value << 31


def test_a_shift_by_31_keeps_its_sign(target):
    assert not re.search(r"mul\.wide\.s32.*-2147483648", cuda.compile_ptx(shift, "(i8[::1], i4[::1])")[0])
    out = np.zeros(1, np.int64)
    cuda.jit(shift)[1, 1](out, np.array([-1], np.int32))
    assert out[0] == -1 << 31


def complement(out, x):
    value = x[0]
    if value == 5:
        out[0] = ~value & 7


def test_a_complement_is_kept_where_its_operand_has_been_tested(target):
    ptx, _ = cuda.compile_ptx(complement, "(i8[::1], i8[::1])", opt=False)
    assert "not.b64" not in ptx and _native.assemble(ptx, 90, False)
    out = np.zeros(1, np.int64)
    cuda.jit(complement, opt=False)[1, 1](out, np.array([5]))
    assert out[0] == ~5 & 7


def negate(out, x):
    out[0] = -x[0]
    out[1] = np.int16(-x[1]) < 0


@pytest.mark.parametrize("opt", [False, True])
def test_the_lowest_int16_is_its_own_negation(target, opt):
    ptx, _ = cuda.compile_ptx(negate, "(i8[::1], i2[::1])", opt=opt)
    assert "neg.s16" not in ptx and _native.assemble(ptx, 90, False)
    x, out = np.array([-32768, -32768], np.int16), np.zeros(2, np.int64)
    cuda.jit(negate, opt=opt)[1, 1](out, x)
    assert out.tolist() == [(-x)[0], (-x)[1] < 0]


def high_halves(out, x):
    product = x[0] * x[1]
    out[0] = (product + (96 << 32) + 5) >> 32
    out[1] = (product + (144 << 32) + 5) >> 32
    out[2] = (product - (48 << 32) + 5) >> 32


def test_addends_that_differ_only_in_their_high_halves(target):
    ptx, _ = cuda.compile_ptx(high_halves, "(i8[::1], i8[::1])")
    assert str((144 << 32) + 5) not in ptx and _native.assemble(ptx, 90, False)
    out, a, b = np.zeros(3, np.int64), -123456789012, 98765
    cuda.jit(high_halves)[1, 1](out, np.array([a, b]))
    assert out.tolist() == [(a * b + (high << 32) + 5) >> 32 for high in (96, 144, -48)]


def compare_and_add(x):
    if x[1] < x[0]:
        x[2] = max(x[0] + x[1], abs(-x[2]))


@pytest.mark.parametrize("cc", [(7, 5), (8, 0), (9, 0), (12, 0)])
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_fastmath_flushes_no_16_bit_float(dtype, cc):
    ptx, _ = cuda.compile_ptx(compare_and_add, f"({dtype}[::1],)", cc=cc, fastmath=True)
    assert ".ftz" not in ptx
    assert _native.assemble(ptx, 10 * cc[0] + cc[1], False)


def fused(x):
    x[3] = cuda.fma(bfloat16(x[0]), bfloat16(x[1]), bfloat16(x[2]))


def test_the_fma_of_bfloat16_is_not_rounded_to_float32_first():
    ptx, _ = cuda.compile_ptx(fused, types.void(types.CPointer(types.float32)), cc=(7, 5))
    assert "fma.rn.f32" not in ptx
    assert "mul.rn.f64" in ptx

"""declare_device and link=, from Python."""

import io
import pickle

import numpy as np
import pytest
from kukri import cuda, errors, types

CLAMP = """
#include <cuda/std/cstdint>
extern "C" __device__ int clamp_byte(cuda::std::int32_t* out, cuda::std::int32_t x) {
  *out = x < 0 ? 0 : x > 255 ? 255 : x;
  return 0;
}
"""


def kernel_calling(clamp_byte, **options):
    @cuda.jit(**options)
    def clamp(values):
        i = cuda.grid(1)
        values[i] = clamp_byte(values[i])

    return clamp


def clamped(kernel):
    values = np.array([-4, 17, 300], np.int32)
    kernel[1, 3](values)
    return values.tolist()


def test_source_in_memory_and_in_a_file(gpu, tmp_path):
    declared = cuda.declare_device("clamp_byte", "int32(int32)", link=cuda.CUSource(CLAMP))
    assert clamped(kernel_calling(declared)) == [0, 17, 255]
    (tmp_path / "clamp.cu").write_text(CLAMP.replace("255", "99"))
    declared = cuda.declare_device("clamp_byte", "int32(int32)")
    assert clamped(kernel_calling(declared, link=[tmp_path / "clamp.cu"])) == [0, 17, 99]


def test_a_cpp_error_is_raised_and_not_printed(gpu, capfd):
    broken = cuda.CUSource(CLAMP.replace("return 0", "return no_such_name"))
    with pytest.raises(errors.TypingError, match="no_such_name"):
        clamped(kernel_calling(cuda.declare_device("clamp_byte", "int32(int32)", link=broken)))
    assert "no_such_name" not in "".join(capfd.readouterr())


def test_the_cpu_refuses_it_also_after_pickling(tmp_path):
    link = [cuda.CUSource(io.StringIO(CLAMP)), cuda.Cubin(b"\x7fELF"), tmp_path / "more.ptx"]
    kernel = kernel_calling(pickle.loads(pickle.dumps(cuda.declare_device("clamp_byte", "int32(int32)", link=link))))
    with pytest.raises(errors.TypingError, match=r"'clamp_byte' is linked GPU code.*\[target\]"):
        clamped(kernel)


def test_from_buffer_passes_an_address():
    ffi = pytest.importorskip("cffi").FFI()
    total = cuda.declare_device("total", types.float32(types.CPointer(types.float32), types.int32), abi="c")

    def kernel(values):
        values[0] = total(ffi.from_buffer(values), values.size)

    ptx, _ = cuda.compile_ptx(kernel, "(float32[::1],)")
    assert ".param .b64 total_param_0" in ptx and ".param .b32 total_param_1" in ptx


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: cuda.declare_device("f", "(int32,)"), "must give its return type"),
        (lambda: cuda.declare_device("f", "void()", abi="fortran"), "abi must be 'numba' or 'c'"),
        (lambda: cuda.declare_device("f", "void()", link="notes.txt"), "'notes.txt' cannot be linked"),
        (lambda: cuda.declare_device("f", "void()")(), "only a kernel can call"),
        (lambda: cuda.CUSource(3), "the code must be a string"),
        (lambda: cuda.CUSource("", setup_callback=print), "callbacks"),
    ],
)
def test_wrong_declarations(make, text):
    with pytest.raises((TypeError, ValueError, errors.NumbaError), match=text):
        make()

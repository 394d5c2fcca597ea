"""Kernels call CUDA C++ that includes toolkit headers; a C++ error arrives as an exception with the log. GPU only."""

# only: cuda
import numpy as np
from numba import cuda

CLAMP = """
#include <cuda/std/cstdint>
extern "C" __device__ int clamp_byte(cuda::std::int32_t* out, cuda::std::int32_t x) {
  *out = x < 0 ? 0 : x > 255 ? 255 : x;
  return 0;
}
"""


def kernel_calling(source):
    clamp_byte = cuda.declare_device("clamp_byte", "int32(int32)", link=cuda.CUSource(source))

    @cuda.jit
    def clamp(values):
        i = cuda.grid(1)
        values[i] = clamp_byte(values[i])

    return clamp


def main():
    values = np.array([-4, 17, 300], np.int32)
    kernel_calling(CLAMP)[1, 3](values)
    assert values.tolist() == [0, 17, 255]
    try:
        kernel_calling(CLAMP.replace("return 0", "return no_such_name"))[1, 3](values)
    except Exception as error:
        assert "no_such_name" in str(error)
    else:
        raise AssertionError("broken C++ was accepted")


if __name__ == "__main__":
    main()

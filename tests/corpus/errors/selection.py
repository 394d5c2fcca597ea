"""What is asked for is no kernel, does not fit its signature, or needs a value that only the host program has."""

# check: -k helper -s '(int64,)'
# check: -k fill -s '(float64[::1], int64)'
# check: -k fill -s '(float64[::1],)'
import some_unknown_package
from numba import cuda

LEVEL = some_unknown_package.level()


@cuda.jit(device=True)
def helper(n):
#   ^ error: 'helper' is a device function [not-a-kernel]
    return n


@cuda.jit
def fill(a):
#   ^ error: 'fill' has 1 parameter, but the signature [signature]
    a[0] = LEVEL
#          ^ error: the value of 'LEVEL' is not known at compile time [unknown-value]
#   note: some_unknown_package

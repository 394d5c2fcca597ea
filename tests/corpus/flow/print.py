"""print takes each kind of value. Floats have C's %f."""

# rules: flow.print
# run: -k show --grid 1 --block 1 n=-3 x=0.25
# prints: -3 0.250000 True None 100% %d größe
# prints: (-3, (0.250000,), ()) 18446744073709551615 -128 (0.250000-3.000000j)
# prints: (0, 0, 0) (1, 1, 1) below None -3
# prints:
# prints: 1, 2; 3
from numba import cuda, int8


@cuda.jit
def show(n, x):
    print(n, x, n < 0, None, "100% %d", "größe")
    print((n, (x,), ()), 2**64 - 1, int8(-128), complex(x, n))
    print(cuda.threadIdx, cuda.gridDim, "below" if n < 0 else "above", n if n > 0 else None, n if n < 0 else None)
    print()
    print(1, 2, sep=", ", end="; ")
    print(3, flush=True)

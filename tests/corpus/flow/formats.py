"""f-strings are printed and raised."""

# rules: flow.format
# run: -k kernel --grid 1 --block 1 n=7 x=0.375
# prints: ( 'pump' 7 +0007 0.38  3.750e-01 38% True (7, 2) {100%}
# run: -k kernel --grid 1 --block 1 n=7 x=2.5
# fails: AssertionError: pump 7  is at 2.5, not below n=7
from numba import cuda

NAME = "pump"


@cuda.jit
def kernel(n, x):
    assert x < 1, f"{NAME} {n:<3d}is at {x:.1f}, not below {n=}"
    print(f"({NAME!r:>7} {n} {n:+05d} {x:.2f} {x:10.3e} {x:.0%} {n > 0} {(n, 2)} {{100%}}")

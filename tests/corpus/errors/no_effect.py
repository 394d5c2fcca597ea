"""Statements that are legal, and almost surely a slip."""

# rules: report.no-effect
# check:
from numba import cuda


@cuda.jit("(float64[::1],)")
def slips(a):
    """Neither this, nor a bare variable, nor a call gets a warning."""
    a
    cuda.syncthreads()
    cuda.syncthreads
#   ^ warning: this statement has no effect [no-effect]
#   note: write cuda.syncthreads()
    for i in range(a.size):
        a[i] == 0
#       ^ warning: this statement has no effect [no-effect]
#   note: to assign, write '='

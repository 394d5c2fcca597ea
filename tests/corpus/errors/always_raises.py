"""A function that always raises has no result, and an error about its `none` says why."""

# check:

from kukri import cuda


@cuda.jit(device=True)
def unfinished(x):
    raise NotImplementedError


@cuda.jit("void(float32[:])")
def uses_results(a):
    a[0] = unfinished(1)
#   ^ error: none cannot be converted to float32 [conversion]
#     note: every path of this call raises
    later = unfinished(2)
    a[1] = later
#   ^ error: none cannot be converted to float32 [conversion]
#     note: every path of this call raises

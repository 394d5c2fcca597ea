"""What an iterator cannot do."""

# check:

from kukri import cuda


@cuda.jit(device=True)
def made_here(a):
    return iter(a)
#   ^ error: a device function cannot return an iterator [needs-heap]


@cuda.jit("void(int64[:])")
def misuses(a):
    made_here(a)
    next(a)
#   ^ error: it takes what iter() gives, and optionally a default [arguments]
    len(iter(a))
#   ^ error: only next() and a 'for' loop can take items from an iterator [not-iterable]
    iter((1, a))
#   ^ error: an iterator needs items of one type [not-iterable]

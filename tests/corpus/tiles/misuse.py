"""What only some threads do, and shapes that do not fit."""

# rules: together.threads, together.operands
# check:

from kukri import block, cuda, float32, tile


@cuda.jit("(f4[::1],)", launch_bounds=64)
def returns_early(a):
    if cuda.grid(1) >= a.size:
        return
    tile.store(a, 0, tile.zeros(64))


#                    ^ error: every thread of the block must come to this operation on tiles [divergent]
#                      note: threads can go different ways here


@cuda.jit("(f4[::1],)")
def loops_apart(a):
    for i in range(cuda.threadIdx.x, a.size, 64):
        a[i] = block.sum(a[i])


#              ^ error: every thread of the block must come to this collective operation [divergent]
#                note: neutral value


@cuda.jit("(f4[::1],)", launch_bounds=64)
def own_position(a):
    tile.store(a, cuda.threadIdx.x, tile.zeros(64))


#   ^ error: the same operands [divergent]


@cuda.jit("(f4[::1],)", launch_bounds=64)
def stores_in_map(a):
    def note(x):
        a[0] = x
        return x

    tile.map(note, tile.zeros(64))


#   ^ error: cannot store [divergent]


@cuda.jit("(f4[::1],)", launch_bounds=64)
def odd_shape(a):
    tile.load(a, 0, (100,))


#   ^ error: powers of two [shape]
#     note: round them up


@cuda.jit("(f4[::1],)", launch_bounds=64)
def wrong_depth(a):
    tile.mma(tile.zeros((16, 32)), tile.zeros((16, 32)))


#   ^ error: cannot be multiplied [shape]


@cuda.jit("(f4[::1],)")
def no_block(a):
    tile.zeros(64, float32)


#   ^ error: compiled for one size of block [not-constant]
#     note: launch_bounds

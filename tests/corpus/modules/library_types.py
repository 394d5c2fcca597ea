"""The types that cuda and its submodules name are types at a module's top level too."""

from numba import cuda, void
from numba.cuda import float32, literal_unroll
from numba.cuda.bf16 import bfloat16
from numba.cuda.random import init_xoroshiro128p_state, xoroshiro128p_dtype, xoroshiro128p_type

STATE_BYTES = xoroshiro128p_dtype.itemsize


@cuda.jit(bfloat16(float32), device=True)
def narrow(x):
    return x


@cuda.jit(void(xoroshiro128p_type[:]), device=True)
def seed(states):
    init_xoroshiro128p_state(states, 0, 1)


# run: -k kernel --grid 1 --block 1 'out=np.zeros(4)' --print out
# prints: out = [256.0, 16.0, 1.0, 3.5]
@cuda.jit
def kernel(out):
    states = cuda.local.array(1, xoroshiro128p_dtype)
    seed(states)
    out[0] = narrow(cuda.float32(256.5))
    out[1] = STATE_BYTES
    out[2] = states[0].s0 == 0x910A2DEC89025CC1
    for each in literal_unroll((1, 2.5)):
        out[3] += each

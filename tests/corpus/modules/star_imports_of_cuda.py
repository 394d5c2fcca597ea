# rules: modules.imports
# run: -k k --grid 1 --block 1 'states=np.array([(2**62, 2**63)], xoroshiro128p_dtype)' 'out=np.zeros(3)' --print out
# prints: out = [0.75, 3.0, 20.0]
import numpy as np
from kukri import cuda

SCALE = 10


def popc(x):
    return -1


from kukri.cuda.libdevice import *  # noqa: E402, F403, F811
from kukri.cuda.random import *  # noqa: E402, F403


@cuda.jit
def k(states, out):
    out[0] = xoroshiro128p_uniform_float64(states, 0)  # noqa: F405
    out[1] = popc(np.int32(7))
    out[2] = SCALE * fabs(-2.0)  # noqa: F405

"""The first two streams of seed 1, as numba-cuda 0.30.4 gives them."""

# rules: numbers.random
# run: -k draw --grid 1 --block 2 'words=np.zeros(2, np.uint64)' 'out=np.zeros((2, 4))' seed=1 --print words --print out
# prints: words = [2455688684692093314, 16165780290614723206]
# prints: out = [[0.3780596852302551, 0.23055169997131642, -0.035, -0.47684], [0.21028068661689758, 0.41908126032728366, -0.208, -1.70334]]
from numba import cuda
from numba.cuda import random


@cuda.jit
def draw(words, out, seed):
    i = cuda.grid(1)
    states = cuda.local.array(1, random.xoroshiro128p_dtype)
    random.init_xoroshiro128p_state(states, 0, seed)
    for _ in range(i):
        random.xoroshiro128p_jump(states, 0)
    words[i] = random.xoroshiro128p_next(states, 0)
    out[i, 0] = random.xoroshiro128p_uniform_float32(states, 0)
    out[i, 1] = random.xoroshiro128p_uniform_float64(states, 0)
    out[i, 2] = round(random.xoroshiro128p_normal_float32(states, 0) * 1000) / 1000
    out[i, 3] = round(random.xoroshiro128p_normal_float64(states, 0), 5)

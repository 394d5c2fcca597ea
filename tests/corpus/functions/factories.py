"""Tuples built by factories keep closures of the same name apart; functions are values and arguments."""

# rules: functions.identity, functions.snapshot, functions.tuple-index, functions.arguments, functions.tuple-loop
# run: -k forward --grid 1 --block 4 'out=np.zeros(4)' 'which=np.array([0, 1, 2, 0])' --print out
# prints: out = [1.0, 20.0, 300.0, 1.0]
# run: -k backward --grid 1 --block 4 'out=np.zeros(4)' 'which=np.array([0, 1, 2, 0])' --print out
# prints: out = [300.0, 20.0, 1.0, 300.0]
# run: -k 'kernel_over(LATE)' --grid 1 --block 2 'out=np.zeros(2)' 'which=np.array([0, 1])' --print out
# prints: out = [7.0, 7.0]
# run: -k 'kernel_over(adders(range(500)))' --grid 1 --block 4 'out=np.zeros(4)' 'which=np.array([499, 0, 250, -2])' --print out
# prints: out = [499.0, 0.0, 250.0, 498.0]
# run: -k sum_over --grid 1 --block 1 'out=np.zeros(1)' 'functions=tuple(ADDERS)' 'last=ADDERS[0]' --print out
# prints: out = [322.0]
# run: -k sum_over --grid 1 --block 1 'out=np.zeros(1)' 'functions=()' 'last=ADDERS[1]' --print out
# prints: out = [20.0]
from numba import cuda


def adders(offsets):
    made = []
    for offset in offsets:

        @cuda.jit("f8(f8)", device=True)
        def add(x):
            return x + offset

        made.append(add)
    return made


def kernel_over(functions):
    table = tuple(functions)

    @cuda.jit
    def apply(out, which):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = table[which[i]](out[i])

    return apply


ADDERS = adders((1, 20, 300))
forward = kernel_over(ADDERS)
backward = kernel_over(ADDERS[::-1])
# Without signatures they read their cell late, as Python does.
LATE = [cuda.jit(lambda x: x + offset, device=True) for offset in (5, 7)]


@cuda.jit
def sum_over(out, functions, last):
    state = (last, 0.0)
    for k in range(len(functions)):
        state = (state[0], state[1] + functions[k](0.0))
    out[0] = state[0](state[1])

"""Functions merge into a run-time choice wherever values do: in conditions, loops, results and nested tuples."""

# rules: functions.choice, functions.tuple-index, functions.tuple-loop, functions.arguments, functions.equality
# run: -k conditional --grid 1 --block 4 'out=np.zeros(4)' --print out
# prints: out = [0.0, 2.0, 4.0, 4.0]
# run: -k nested --grid 1 --block 4 'out=np.zeros(4)' --print out
# prints: out = [6.0, 10.0, 25.0, -5.0]
# run: -k ragged --grid 1 --block 1 'out=np.zeros(3)' --print out
# prints: out = [3.0, 4.0, 8.0]
# run: -k parts --grid 1 --block 1 'out=np.zeros(4)' k=1 --print out
# prints: out = [9.0, 6.0, 19.0, 19.0]
# run: -k machine --grid 1 --block 1 'out=np.zeros(5)' --print out
# prints: out = [2.0, 4.0, 5.0, 10.0, 20.0]
# run: -k mixed_results --grid 1 --block 3 'out=np.zeros(3)' --print out
# prints: out = [2.0, 1.5, 1.0]
# run: -k identity --grid 1 --block 3 'out=np.zeros((3, 2), int)' --print out
# prints: out = [[0, 1], [1, 1], [0, 0]]
import math

from numba import cuda


@cuda.jit(device=True)
def increment(x):
    return x + 1


@cuda.jit("f8(f8)", device=True)
def double(x):
    return 2 * x


def square(x):
    return x * x


STEPS = (increment, double, square)
GRID = ((increment, double), (square, lambda x: -x))
STAGES = ((), (double,), (increment, double), (square, double, double)[1:])
ROOTS = (lambda x: int(x), math.sqrt, lambda x: x > 0)


@cuda.jit(device=True)
def twice(f, x):
    return f(f(x))


@cuda.jit(device=True)
def through(functions, x):
    for f in functions:
        x = f(x)
    return x


@cuda.jit
def conditional(out):
    i = cuda.grid(1)
    f = increment if i % 2 else square
    out[i] = f(i)


@cuda.jit
def nested(out):
    i = cuda.grid(1)
    out[i] = GRID[i // 2][i % 2](5.0)


@cuda.jit
def ragged(out):
    i = 0
    for stage in STAGES[1:]:
        out[i] = through(stage, through(STAGES[0], (1.5, 1.0, 2.0)[i]))
        i += 1


@cuda.jit
def parts(out, k):
    out[0] = STEPS[1:][k](3.0)
    out[1] = twice(STEPS[::-1][k], 1.5)
    out[2] = through(STEPS[::-1], 3.0)
    x = 3.0
    for f in reversed(STEPS):
        x = f(x)
    out[3] = x


@cuda.jit(device=True)
def advance(state):
    f, x = state
    x = f(x)
    return (increment if x == 4 else double), x


@cuda.jit
def machine(out):
    state = (increment, 1.0)
    for i in range(out.size):
        state = advance(state)
        out[i] = state[1]


@cuda.jit
def mixed_results(out):
    i = cuda.grid(1)
    out[i] = ROOTS[i](2.25)


@cuda.jit
def identity(out):
    i = cuda.grid(1)
    f = STEPS[i]
    out[i, 0] = f is double
    out[i, 1] = f != square

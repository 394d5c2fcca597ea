"""Ufuncs run from a file, with no Python, and kernels call them."""

# rules: functions.ufunc-call
# run: -k gap 'a=np.arange(5, dtype="f4")' b=0.1 --print out
# prints: out = [0.10000000149011612, 0.8999999761581421, 1.899999976158142, 2.9000000953674316, 3.9000000953674316]
# run: -k gap 'a=np.arange(3.0)[:, None]' 'b=np.arange(2)' --print out
# prints: out = [[0.0, 1.0], [1.0, 0.0], [2.0, 1.0]]
# run: -k gap 'a=np.ones(2, complex)' b=1
# fails: the ufunc 'gap' has no loop that complex128, int64 can be safely cast to
# run: -k gap 'a=np.ones(2)' 'b=np.ones(3)'
# fails: operands could not be broadcast together with shapes (2,) and (3,)
# run: -k gap --grid 1 --block 1 a=1 b=2
# fails: leave out --grid and --block
# run: -k pick_one 'x=np.array([2.0, 3, 4, 5, 6])' 'which=np.array([0, 1, 2, -1, -3])' --print out
# prints: out = [1.0, 9.0, -4.0, -5.0, 3.0]
# run: -k pick_one x=2.0 which=3
# fails: IndexError
# run: -k row_total 'row=np.arange(6).reshape(2, 3)' --print out
# prints: out = [3, 12]
# run: -k larger.reduce 'array=np.arange(6).reshape(2, 3)' axis=1 --print out
# prints: out = [2, 5]
# run: -k total 'array=np.arange(5000, dtype=np.int32)' initial=3 --print out
# prints: out = 12497503
# run: -k caller --grid 1 --block 2 'out=np.zeros(2, "f4")' 'x=np.array([[1, 2], [3, 8]], "f4")' --print out
# prints: out = [2.0, 8.0]
# run: -k caller 'out=np.zeros(2, "f4")' 'x=np.zeros((2, 2), "f4")'
# fails: launching 'caller' needs --grid and --block
from numba import cuda, guvectorize, vectorize

STEPS = (lambda x: x / 2, lambda x: x * x, lambda x: -x)


@vectorize(["f4(f4, f4)", "f8(f8, f8)"], target="cuda")
def gap(a, b):
    return abs(a - b)


@vectorize("f8(f8, i8)", target="parallel")
def pick_one(x, which):
    return STEPS[which](x)


@vectorize
def larger(a, b):
    return max(a, b)


@guvectorize(["void(f4[:], f4[:])", "void(i8[:], i8[:])"], "(n)->()", target="cuda")
def row_total(row, out):
    out[0] = 0
    for value in row:
        out[0] += value


@cuda.reduce
def total(a, b):
    return a + b


@cuda.jit
def caller(out, x):
    i = cuda.grid(1)
    row_total(x[i], out[i : i + 1])
    out[i] = gap(out[i], x[i, 0])

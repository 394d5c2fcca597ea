"""Integer operators at their edges. The operands are arguments, so that nothing is folded."""

# rules: numbers.integers, numbers.unary, numbers.floor-division, numbers.shifts, numbers.power, numbers.comparison
# run: -k widths --grid 1 --block 1 'out=np.zeros(7, np.int64)' 'big=np.int32(2147483647)' 'one=np.uint32(1)' yes=True --print out
# prints: out = [4294967294, -1, 4294967295, 254, 2, 0, -128]
# run: -k divide --grid 1 --block 7 'out=np.zeros((7, 2), np.int64)' 'a=np.array([7, -7, 7, -7, 5, LOWEST, LOWEST])' 'b=np.array([2, 2, -2, -2, 0, -1, 3])' --print out
# prints: out = [[3, 1], [-4, 1], [-4, -1], [3, -1], [0, 0], [0, 0], [-3074457345618258603, 1]]
# run: -k shift --grid 1 --block 4 'out=np.zeros((4, 3), np.int64)' x=-8 'counts=np.array([1, 63, 64, -1])' --print out
# prints: out = [[-16, -4, 9223372036854775804], [0, -1, 1], [0, -1, 0], [0, -1, 0]]
# run: -k power --grid 1 --block 5 'out=np.zeros(5, np.int64)' 'a=np.array([3, -2, 0, -1, 1])' 'b=np.array([39, 63, 0, -3, -2])' --print out
# prints: out = [4052555153018976267, -9223372036854775808, 1, -1, 1]
# run: -k power --grid 1 --block 1 'out=np.zeros(1, np.int64)' 'a=np.array([2])' 'b=np.array([-1])'
# fails: ValueError: an integer to a negative integer power is no integer
# run: -k power --grid 1 --block 1 'out=np.zeros(1, np.int64)' 'a=np.array([0])' 'b=np.array([-1])'
# fails: ZeroDivisionError: 0 cannot be raised to a negative power
# run: -k compare --grid 1 --block 3 'out=np.zeros((3, 3), np.int8)' 'a=np.array([2**63 - 1, -1, 2**53 + 1])' 'b=np.array([2**63 - 2, 2**64 - 1, 2**53 + 1], np.uint64)' --print out
# prints: out = [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
from numba import cuda, int8, uint8, uint32, uint64

LOWEST = -(2**63)


@cuda.jit
def widths(out, big, one, yes):
    out[0] = big + big
    out[1] = one - uint32(2)
    out[2] = -one
    out[3] = ~uint8(one)
    out[4] = yes + yes
    out[5] = ~yes
    out[6] = abs(int8(one * 128))


@cuda.jit
def divide(out, a, b):
    i = cuda.grid(1)
    out[i] = a[i] // b[i], a[i] % b[i]


@cuda.jit
def shift(out, x, counts):
    i = cuda.grid(1)
    out[i] = x << counts[i], x >> counts[i], uint64(x) >> counts[i]


@cuda.jit
def power(out, a, b):
    i = cuda.grid(1)
    out[i] = a[i] ** b[i]


@cuda.jit
def compare(out, a, b):
    i = cuda.grid(1)
    out[i] = a[i] < b[i], a[i] == b[i], b[i] < a[i]

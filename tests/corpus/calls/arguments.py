"""Arguments bind as in Python, whatever kind of function takes them."""

# rules: call.plain, call.arguments, call.result, call.constants
# run: -k bind --grid 1 --block 1 n=4
# prints: 4 2 () 3 100
# prints: 4 4 () 3 0.500000
# prints: 4 1 (2.500000, 0, 1) () 100
# prints: 0 9 45 14
# run: -k kinds --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' --print a
# prints: None None
# prints: a = [8, 0, 2, 1, 5]
# run: -k constants --grid 1 --block 1 n=4
# prints: 4 0.500000 11 21 36
from numba import cuda, int64, njit

OFFSET = 100


@cuda.jit(device=True)
def digits(a, /, b=2, *rest, c, d=OFFSET):
    print(a, b, rest, c, d)


@cuda.jit(device=True)
def count(*items):
    return 0 if len(items) == 0 else items[0] + count(*items[1:])


@cuda.jit("i8(i8, i8)", device=True)
def declared(x, y=5):
    return x * 10 + y


OFFSET = 200


@cuda.jit
def bind(n):
    digits(n, c=3)
    digits(n, d=0.5, c=3, b=n)
    digits(*(n, 1), 2.5, *range(2), c=())
    print(count(), count(n, 2, 3), declared(n), declared(y=n, x=1))


def plain(x):
    return x + 1


@njit
def for_the_cpu(x):
    return plain(x) * 2


@cuda.jit
def clear(a, i):
    if i < 0:
        return
    a[i] = 0
    return None


halve = lambda x: x // 2


@cuda.jit
def kinds(a):
    a[0] = for_the_cpu(a[0])
    a[2] = halve(a[2])
    print(clear(a, 1), clear(a, -1))


def pick(items, index):
    return items[index]


def squares(size, n):
    scratch = cuda.local.array(size, int64)
    for i in range(size):
        scratch[i] = i * n
    return scratch[size - 1] + scratch.size


def twice_the_size(size, n):
    return squares(size * 2, n)


@cuda.jit
def constants(n):
    print(pick((n, 0.5), 0), pick((n, 0.5), 1), squares(3, n), squares(5, n), twice_the_size(4, n))

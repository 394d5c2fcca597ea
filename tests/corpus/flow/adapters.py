"""enumerate, zip, reversed and the reductions, over each thing that can be gone through."""

# rules: flow.adapters, flow.unroll
# run: -k adapt --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' 'm=np.arange(6).reshape(2, 3)'
# prints: 3 3 5 10
# prints: 4 1 1 11
# prints: 5 4 4 12
# prints: 0 4 7
# prints: 1 1 8
# prints: 14 14.500000 3.500000 6 True False False True
# prints: (2.500000, 3) ((1, 3), (2, True)) (0, 1, 2)
# run: -k unroll --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' x=2.5
# prints: 3
# prints: 2.500000
# prints: (1, 2)
# prints: None
# prints: 0 9
# prints: 1 2.500000
# prints: narrow 2 6
# prints: wide 2.500000 4
# prints: 62.500000
from numba import cuda, float64, int32, literal_unroll


@cuda.jit
def adapt(a, m):
    for i, (x, y, z) in enumerate(zip(a, reversed(a), range(10, 13)), start=a[0]):
        print(i, x, y, z)
    for (i, row), k in zip(enumerate(reversed(m)), (7, 8, 9)):
        print(i, row[1], k)
    print(sum(a), sum(a, 0.5), sum((1, 2.5)), sum(range(a[2])), any(a), all(m[0]), any(()), all(()))
    print(tuple(reversed((a[0], 2.5))), tuple(zip((1, 2), (a[0], True))), tuple(range(3)))


@cuda.jit
def unroll(a, x):
    for item in (a[0], x, (1, 2), None):
        print(item)
    for i, (item, scale) in enumerate(zip((a[0], x, 7), a)):
        if item == 7:
            break
        print(i, item * scale)
    else:
        print("not reached")
    for name, kind in (("narrow", int32), ("wide", float64)):
        scratch = cuda.local.array(len(name), kind)
        scratch[0] = x
        print(name, scratch[0], scratch.size)
    total = 0.0
    for array in literal_unroll((a, a[::2], a[1:])):
        if array.size == 3:
            continue
        for value in array:
            total += value * x
    print(total)

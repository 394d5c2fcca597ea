"""range with every kind of step, and near the ends of its type."""

# rules: flow.range
# run: -k walk --grid 1 --block 1 start=10 stop=-3 step=-4
# prints: 10
# prints: 6
# prints: 2
# prints: -2
# prints: 0 -2
# prints: 1 2
# prints: 2 6
# prints: 3 10
# prints: 4 True False
# run: -k walk --grid 1 --block 1 start=2 stop=2 step=1
# prints: 0 False False
# run: -k walk --grid 1 --block 1 start=0 stop=5 step=-1
# prints: 0 False False
# run: -k walk --grid 1 --block 1 start=9223372036854775800 stop=9223372036854775807 step=5
# prints: 9223372036854775800
# prints: 9223372036854775805
# prints: 0 9223372036854775805
# prints: 1 9223372036854775800
# prints: 2 True False
# run: -k walk --grid 1 --block 1 start=-9223372036854775800 stop=-9223372036854775808 step=-7
# prints: -9223372036854775800
# prints: -9223372036854775807
# prints: 0 -9223372036854775807
# prints: 1 -9223372036854775800
# prints: 2 True False
# run: -k walk --grid 1 --block 1 'start=np.int32(2147483640)' 'stop=np.int32(2147483647)' 'step=np.int32(4)'
# prints: 2147483640
# prints: 2147483644
# prints: 0 2147483644
# prints: 1 2147483640
# prints: 2 True False
# run: -k walk --grid 1 --block 1 start=0 stop=5 step=0
# fails: ValueError: range() arg 3 must not be zero
from numba import cuda


@cuda.jit
def walk(start, stop, step):
    numbers = range(start, stop, step)
    for i in numbers:
        print(i)
    for k, i in enumerate(reversed(numbers)):
        print(k, i)
    print(len(numbers), start in numbers, stop in numbers)

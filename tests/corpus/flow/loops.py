"""Loops, their exits, and their else."""

# rules: flow.if, flow.while, flow.for, flow.loop-else
# run: -k search --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' wanted=4
# prints: for found 2
# prints: while 3
# prints: empty
# run: -k search --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' wanted=9
# prints: for ran out 4
# prints: while -5
# prints: empty
# run: -k nested --grid 1 --block 1 n=20
# prints: 1213350711
# prints: 7 no yes no yes
# run: -k targets --grid 1 --block 1 'm=np.arange(6).reshape(2, 3)' n=3
# prints: 12 7 6
# prints: 162 3 5
from numba import cuda, prange


@cuda.jit
def search(a, wanted):
    for i in range(a.size):
        if a[i] == wanted:
            print("for found", i)
            break
    else:
        print("for ran out", i)
    k = 0
    while k < a.size:
        k += 1
        if a[k - 1] < wanted:
            continue
        elif a[k - 1] == wanted:
            break
        else:
            pass
    else:
        k = -k
    print("while", k)
    for _ in ():
        break
    else:
        print("empty")


@cuda.jit
def nested(n):
    primes = 0
    for p in range(2, n):
        for d in range(2, p):
            if p % d == 0:
                break
        else:
            primes = primes * 100 + p
            if p > 10:
                break
            continue
        primes += 1000
    print(primes)
    steps = 0
    while True:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
        if n == 1:
            break
    print(steps, "yes" if () else "no", "yes" if (0,) else "no", "yes" if "" else "no", "yes" if n * 0.5 else "no")


@cuda.jit
def targets(m, n):
    total = 0
    for i in range(n):
        total = total * 10 + i
        i += 5
        n += 1
    print(total, i, n)
    for row in m:
        for x in row:
            total += x
    for dx, (dy, dz) in ((1, (2, 3)), (4, (5, 6))):
        total = total * dx + dy * dz
    for m[0, 0] in prange(n):
        pass
    print(total, row[0], m[0, 0])

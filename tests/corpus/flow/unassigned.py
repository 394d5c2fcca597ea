"""A variable that only some paths assign raises on the others, when it is read."""

# rules: names.unassigned
from numba import cuda


# run: -k after_branch --grid 1 --block 1 n=3
# prints: 6
# run: -k after_branch --grid 1 --block 1 n=0
# fails: UnboundLocalError: cannot access local variable 'twice' where it is not associated with a value
# fails: unassigned.py:16
@cuda.jit
def after_branch(n):
    if n > 0:
        twice = 2 * n
    print(twice)


# run: -k after_loop --grid 1 --block 1 n=3
# prints: 2
# run: -k after_loop --grid 1 --block 1 n=0
# fails: UnboundLocalError: cannot access local variable 'i'
@cuda.jit
def after_loop(n):
    for i in range(n):
        pass
    print(i)


# run: -k from_last_pass --grid 1 --block 1 first=1
# prints: 10
# prints: 11
# run: -k from_last_pass --grid 1 --block 1 first=0
# fails: UnboundLocalError: cannot access local variable 'previous'
@cuda.jit
def from_last_pass(first):
    for i in range(3):
        if i == 7:
            previous = 0
        if i >= first:
            print(previous)
        previous = 10 + i


# run: -k never_read --grid 1 --block 1 n=0
# prints: 0
@cuda.jit
def never_read(n):
    if n > 0:
        half = n // 2
    if n > 0:
        n += half
    print(n)


# run: -k updated --grid 1 --block 1 n=1
# prints: 2
# run: -k updated --grid 1 --block 1 n=0
# fails: UnboundLocalError: cannot access local variable 'total'
@cuda.jit
def updated(n):
    if n > 0:
        total = n

    def add():
        nonlocal total
        total += 1

    add()
    print(total)

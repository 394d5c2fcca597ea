"""raise and assert reach the host with their class, text, line and thread."""

# rules: flow.raise, flow.assert
# run: -k guarded --grid 2 --block 4 'out=np.zeros(8, np.int64)' bad=-1 how=0 --print out
# prints: out = [1, 1, 1, 1, 1, 1, 1, 1]
# run: -k guarded --grid 2 --block 4 'out=np.zeros(8, np.int64)' bad=6 how=0
# fails: ValueError: no good
# fails: exceptions.py:29
# fails: block (1, 0, 0), thread (2, 0, 0)
# run: -k guarded --grid 2 --block 4 'out=np.zeros(8, np.int64)' bad=6 how=1
# fails: Overheated: ('at', 6)
# run: -k guarded --grid 2 --block 4 'out=np.zeros(8, np.int64)' bad=6 how=2
# fails: NotImplementedError
# run: -k guarded --grid 2 --block 4 'out=np.zeros(8, np.int64)' bad=6 how=3
# fails: AssertionError: 100% sure
# run: -k guarded --grid 2 --block 4 'out=np.zeros(8, np.int64)' bad=6 how=4
# fails: AssertionError
from numba import cuda


class Overheated(RuntimeError):
    pass


@cuda.jit(device=True)
def complain(i, how):
    """Never returns."""
    if how == 0:
        raise ValueError("no good")
    if how == 1:
        raise Overheated("at", i) from None
    assert how != 3, "100% sure"
    assert how == 2
    raise NotImplementedError


@cuda.jit
def guarded(out, bad, how):
    i = cuda.grid(1)
    if i == bad:
        complain(i, how)
    out[i] = 1

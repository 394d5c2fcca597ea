"""Each hint moves the right value, at each width, in global and in shared memory."""

# rules: sync.cache-hints
# run: -k copy --grid 1 --block 1 'out=np.zeros((2, 3), np.int8)' 'x=np.array([-1, 2, -3, 4, -5], np.int8)' --print out
# prints: out = [[-1, 2, -3], [4, -5, 2]]
# run: -k copy --grid 1 --block 1 'out=np.zeros((2, 3), np.float16)' 'x=np.array([0.5, 2, -3, 4, -5], np.float32)' --print out
# prints: out = [[0.5, 2.0, -3.0], [4.0, -5.0, 2.0]]
# run: -k copy --grid 1 --block 1 'out=np.zeros((2, 3))' 'x=np.array([2**40, 2, -3, 4, -5])' --print out
# prints: out = [[1099511627776.0, 2.0, -3.0], [4.0, -5.0, 2.0]]
from numba import cuda


@cuda.jit
def copy(out, x):
    box = cuda.shared.array(1, x.dtype)
    cuda.stcg(out, (0, 0), cuda.ldca(x, 0))
    cuda.stcs(out, (0, 1), cuda.ldcg(x, 1))
    cuda.stwb(out, (0, 2), cuda.ldcs(x, 2))
    cuda.stwt(out, (1, 0), cuda.ldlu(x, 3))
    cuda.stcg(box, 0, cuda.ldcv(x, -1))
    out[1, 1] = cuda.ldca(box, 0)
    out[1, 2] = cuda.ldca(out, (0, 1))

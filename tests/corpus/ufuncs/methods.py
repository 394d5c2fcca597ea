"""A ufunc's methods and keywords, and builtins as ufuncs, work from a file."""

# run: -k larger.accumulate 'array=np.array([3, 1, 4, 1, 5])' --print out
# prints: out = [3, 3, 4, 4, 5]
# run: -k larger.outer 'a=np.array([1, 4])' 'b=np.array([0, 2, 5])' --print out
# prints: out = [[1, 2, 5], [4, 4, 5]]
# run: -k larger.reduce 'array=np.arange(8).reshape(2, 2, 2)' 'axis=(0, 2)' keepdims=True --print out
# prints: out = [[[5], [7]]]
# run: -k larger.reduce 'array=np.arange(5)' 'where=np.arange(5) < 3' initial=-1 --print out
# prints: out = 2
# run: -k larger 'a=np.arange(3)' b=1 'out=np.full(3, 9)' 'where=np.array([True, False, True])' --print out
# prints: out = [1, 9, 2]
# run: -k row_total 'row=np.arange(6).reshape(2, 3)' axis=0 --print out
# prints: out = [3, 5, 7]
# run: -k root 'x1=np.array([4.0, 9.0])' --print out
# prints: out = [2.0, 3.0]
# run: -k total 'array=np.arange(5)' --print out
# prints: out = 10
import math
import operator

from kukri import cuda, guvectorize, vectorize


@vectorize(["i8(i8, i8)"], target="cuda")
def larger(a, b):
    return max(a, b)


@guvectorize(["void(i8[:], i8[:])"], "(n)->()", target="cuda")
def row_total(row, out):
    out[0] = row.sum()


root = vectorize(["f8(f8)"], target="cuda")(math.sqrt)
total = cuda.reduce(operator.add)

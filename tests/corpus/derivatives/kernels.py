"""The backward kernels of a gathered product, of a store that is repeated, and of a block's sum."""

# rules: backward.arguments, backward.memory, backward.launch, backward.together
# run: -k gathered --grid 1 --block 8 'out=np.zeros(3)' 'x=np.array([[2.0, 3.0], [5.0, 0.0]])' 'rows=np.array([0, 1, 0])' weight=2.0 'd_out=np.array([1.0, 1.0, 0.5])' 'd_x=np.ones((2, 2))' 'd_weight=np.zeros(1)' --print out --print d_x --print d_weight
# prints: out = [0.0, 0.0, 0.0]
# prints: d_x = [[10.0, 7.0], [1.0, 11.0]]
# prints: d_weight = [9.0]
# run: -k gathered --grid 1 --block 8 'out=np.zeros(3)' 'x=np.ones((2, 2))' 'rows=np.zeros(3, np.int64)' weight=2.0 'd_out=np.ones(3)' 'd_x=np.ones((2, 1))' 'd_weight=np.zeros(1)'
# fails: must have its shape
# run: -k last --grid 1 --block 1 'out=np.zeros(2)' 'x=np.array([1.0, 2.0, 3.0])' 'd_out=np.array([1.0, 10.0])' 'd_x=np.zeros(3)' --print d_x --print d_out
# prints: d_x = [0.0, 40.0, 6.0]
# prints: d_out = [1.0, 10.0]
# run: -k summed --grid 2 --block 2 'out=np.zeros(2)' 'x=np.array([1.0, 2.0, 3.0, 4.0])' 'd_out=np.array([1.0, 10.0])' 'd_x=np.zeros(4)' --print d_x
# prints: d_x = [2.0, 4.0, 60.0, 80.0]
from kukri import block, cuda, vjp


@cuda.jit
def products(out, x, rows, weight):
    i = cuda.grid(1)
    if i < out.size:
        product = weight
        for k in range(x.shape[1]):
            product *= x[rows[i], k]
        out[i] = product


@cuda.jit
def squares(out, x):
    for k in range(len(x)):
        out[k % 2] = x[k] * x[k]


@cuda.jit
def sums(out, x):
    out[cuda.blockIdx.x] = block.sum(x[cuda.grid(1)] ** 2)


gathered = vjp(products, outputs=["out"], inputs=["x", "weight"])
last = vjp(squares, "out", "x")
summed = vjp(sums, ["out"], ["x"])

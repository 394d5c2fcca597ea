"""The whole grid synchronises, many times over, and in a callee."""

# rules: threads.grid
# run: -k rotate --grid 3,2 --block 16,3 'cells=np.arange(288)' 'passed=np.zeros(1, np.int32)' --print passed
# prints: passed = [288]
# run: -k rotate --grid 60000,2 --block 16,3 'cells=np.arange(288)' 'passed=np.zeros(1, np.int32)'
# fails: its 120000 blocks must all run at once
from numba import cuda


@cuda.jit(device=True)
def pass_on(grid, cells, i):
    value = cells[(i + 101) % len(cells)]
    grid.sync()
    cells[i] = value
    grid.sync()


@cuda.jit
def rotate(cells, passed):
    x, y = cuda.grid(2)
    i = y * cuda.gridsize(2)[0] + x
    grid = cuda.cg.this_grid()
    for _ in range(20):
        pass_on(grid, cells, i)
    assert cells[i] == (i + 20 * 101) % len(cells)
    cuda.atomic.add(passed, 0, 1)

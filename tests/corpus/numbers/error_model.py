# rules: numbers.debug-division
# run: -k as_numpy --grid 1 --block 1 'a=np.zeros(1)' --print a
# prints: a = [inf]
# run: -k as_python --grid 1 --block 1 'a=np.full(1, 4, np.float32)' --print a
# prints: a = [0.25]
# run: -k as_python --grid 1 --block 1 'a=np.zeros(1, np.float32)'
# fails: ZeroDivisionError
# run: -k as_python --grid 1 --block 1 'a=np.zeros(1, np.float16)'
# fails: ZeroDivisionError
from kukri import cuda


@cuda.jit(error_model="numpy", debug=True)
def as_numpy(a):
    a[0] = 1 / a[0]


@cuda.jit(error_model="python", fastmath=True, literals="weak")
def as_python(a):
    a[0] = 1 / a[0]

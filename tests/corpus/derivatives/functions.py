"""Slopes of cubes, of a loop and of a branch, which are whole numbers and so exact."""

# rules: slopes.path, slopes.functions, slopes.rules
# run: -k kernel --grid 1 --block 1 'out=np.zeros(12)' x=2.0 --print out
# prints: out = [36.0, 8.0, 36.0, 24.0, 36.0, 44.0, 80.0, 0.0, 1.0, 2.0, 20.0, 0.0]
import math

import kukri
from kukri import cuda, custom_vjp, grad, jvp, stop_gradient, value_and_grad


def cube(x, scale):
    return scale * x * x * x


def power(x, n):
    product = 1.0
    while n > 0:
        product *= x
        n -= 1
    return product


def guarded(x):
    root = math.sqrt(x)
    return root if x > 0 else x


@custom_vjp
def clipped(x):
    return 100 * x


clipped.defvjp(lambda x: (clipped(x), x), lambda x, g: (10 * x * g,))
SLOPE = kukri.grad(cube)


@cuda.jit
def kernel(out, x):
    out[0], out[1] = grad(cube, argnums=(0, 1))(x, 3.0)
    out[2] = grad(SLOPE)(x, 3.0)
    out[3], out[4] = value_and_grad(cube)(x, 3.0)
    out[5] = jvp(cube, (x, 3.0), (1.0, 1.0))[1]
    out[6] = grad(power)(x, 5)
    out[7] = grad(lambda y: float(math.floor(y)))(x)
    out[8] = grad(guarded)(-x)
    out[9] = grad(lambda y: y * stop_gradient(y))(x)
    out[10] = grad(clipped)(x)
    out[11] = grad(abs)(x - x)

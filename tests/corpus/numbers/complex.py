"""Complex arithmetic keeps the signs of zeros, which pick the side of a branch cut."""

# rules: numbers.complex, numbers.cmath
# run: -k arithmetic --grid 1 --block 1 'out=np.zeros(9, np.complex128)' 'z=3 + 4j' 'w=1 - 2j' --print out
# prints: out = [(11-2j), (-6+22j), (-1+2j), (6+8j), (1.5+2j), (-117+44j), (0.12-0.16j), (5+0j), (5+5j)]
# run: -k cuts --grid 1 --block 1 'out=np.zeros(5, np.complex128)' 'z=4 + 0j' 'endless=complex(np.inf, 1)' --print out
# prints: out = [-2j, 2j, 2j, -2j, (inf+2j)]
import cmath

from numba import cuda


@cuda.jit
def arithmetic(out, z, w):
    out[:] = z * w, z * z + w, z / w, 2 * z, z / 2, z**3, z**-1, abs(z), complex(z, w)


@cuda.jit
def cuts(out, z, endless):
    out[:] = cmath.sqrt(-z), cmath.sqrt(0 - z), cmath.sqrt(z * -1), cmath.sqrt(z / -1), 2 * endless

"""libdevice's functions convert their arguments, round as their names say, and give several results as a tuple."""

# rules: numbers.libdevice
# run: -k calls --grid 1 --block 1 'out=np.zeros(11)' one=1 --print out
# prints: out = [0.3333333134651184, 0.3333333432674408, 1.0000000000000002, -2.0, 1.0, 0.0, -1.0, 4.0, 15360.0, 0.476936276204, -1.0]
from numba import cuda
from numba.cuda import libdevice


@cuda.jit
def calls(out, one):
    out[:3] = libdevice.fdiv_rd(one, 3), libdevice.fdiv_ru(one, 3), libdevice.dadd_ru(one, 1e-30)
    out[3] = libdevice.double2int_rd(-1.5 * one)
    out[4:6] = libdevice.sincospi(one / 2)
    out[6:8] = libdevice.remquof(7 * one, 2)
    out[8:] = libdevice.float2half_rn(one), round(libdevice.erfinv(one / 2), 12), libdevice.mulhi(-one, 2)

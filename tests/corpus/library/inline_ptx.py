"""Inline PTX with no result, one and several, and with each class of register."""

# rules: ptx.inline
# only: cuda
# run: -k registers --grid 1 --block 1 'out=np.zeros(7)' 'a=np.uint32(0x80000001)' 'x=np.float32(1.5)' --print out
# prints: out = [6.0, 3.0, 3.0, 1.0, 2.25, -1.5, 42.0]
from numba import boolean, cuda, float16, float32, float64, uint32


@cuda.jit
def registers(out, a, x):
    out[:2] = cuda.inline_ptx(
        "mul.lo.u32 $0, $2, $3; mul.hi.u32 $1, $2, $3;", (uint32, uint32), a, uint32(6), pure=True
    )
    out[2] = cuda.inline_ptx("{ .reg .f32 twice; add.f32 twice, $1, $1; mov.f32 $0, twice; }", float32, x)
    negative = cuda.inline_ptx("setp.lt.s32 $0, $1, 0;", boolean, a)
    out[3] = negative
    out[4] = cuda.inline_ptx("mul.f16 $0, $1, $1;", float16, float16(x))
    out[5] = cuda.inline_ptx("selp.f64 $0, $1, $2, $3;", float64, -float64(x), 0.0, negative)
    cuda.inline_ptx("st.f64 [$0], $1;", None, out[6:], 42.0)

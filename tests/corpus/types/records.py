"""Records, packed and aligned, in arrays and on their own."""

# rules: records.layout, records.field, records.view, records.copy, records.columns, records.outside
# run: -k update --grid 1 --block 1 'bodies=sample(PACKED)' 'out=np.zeros(6)' --print bodies --print out
# prints: bodies = [(1, 9.0, [1.0, 1.0], (7, 16.0), True), (2, 2.5, [5.0, 6.0], (-3, 24.0), False), (2, 1.0, [5.0, 6.0], (4, 0.25), False)]
# prints: out = [9.0, 1.0, 1.0, 2.0, 27.0, 4.5]
# run: -k update --grid 1 --block 1 'bodies=sample(ALIGNED)' 'out=np.zeros(6)' --print bodies --print out
# prints: bodies = [(1, 9.0, [1.0, 1.0], (7, 16.0), True), (2, 2.5, [5.0, 6.0], (-3, 24.0), False), (2, 1.0, [5.0, 6.0], (4, 0.25), False)]
# prints: out = [9.0, 1.0, 1.0, 2.0, 48.0, 4.5]
# run: -k update --grid 1 --block 1 'bodies=sample(MIXED)[::-1]' 'out=np.zeros(6)' --print bodies --print out
# prints: bodies = [(3, 9.0, [3.0, -1.0], (7, 48.0), True), (2, 2.5, [5.0, 6.0], (-1, 8.0), False), (2, 1.0, [5.0, 6.0], (4, 0.25), False)]
# prints: out = [9.0, 3.0, 1.0, 2.0, 34.0, 4.5]
# run: -k columns --grid 1 --block 1 'bodies=sample(PACKED)' 'out=np.zeros(6)' --print bodies --print out
# prints: bodies = [(24, 0.25, [-1.0, -3.0], (-3, 24.0), True), (16, 0.25, [-2.0, -2.0], (-2, 16.0), False), (8, 0.25, [-3.0, -1.0], (-1, 8.0), True)]
# prints: out = [3.0, 2.0, 27.0, 4.0, 7.5, 24.0]
# run: -k columns --grid 1 --block 1 'bodies=sample(ALIGNED)' 'out=np.zeros(6)' --print bodies --print out
# prints: bodies = [(24, 0.25, [-1.0, -3.0], (-3, 24.0), True), (16, 0.25, [-2.0, -2.0], (-2, 16.0), False), (8, 0.25, [-3.0, -1.0], (-1, 8.0), True)]
# prints: out = [3.0, 2.0, 48.0, 4.0, 7.5, 24.0]
# run: -k through_shared --grid 1 --block 3 'bodies=sample(ALIGNED)' --print bodies
# prints: bodies = [(2, 2.5, [2.0, -2.0], (-2, 16.0), False), (3, 4.5, [3.0, -3.0], (-3, 24.0), True), (1, 3.5, [1.0, -1.0], (-1, 8.0), True)]
# run: -k outside --grid 1 --block 1 'bodies=TABLE.copy()' 'one=sample(PACKED)[1]' 'out=np.zeros(4)' --print bodies --print out
# prints: bodies = [(2, 102.5, [2.0, -2.0], (-2, 16.0), False), (1, 1.5, [1.0, -1.0], (-1, 8.0), True), (1, 1.5, [1.0, -1.0], (-1, 8.0), True)]
# prints: out = [102.5, 8.0, -3.0, 6.0]
# run: -k declared --grid 1 --block 1 'points=np.zeros(2, "f4, f4")' --print points
# prints: points = [(1.0, 2.0), (1.0, 3.0)]
# run: -k overlaid --grid 1 --block 1 'cells=np.zeros(1, UNION)' --print cells
# prints: cells = [(1073741824, 2.0)]
import numpy as np
from numba import cuda, from_dtype, literal_unroll

SPIN = [("axis", "i1"), ("rate", "f8")]
FIELDS = [("tag", "u1"), ("mass", "f8"), ("at", "f4", (2,)), ("spin", SPIN), ("alive", "?")]
PACKED = np.dtype(FIELDS)
ALIGNED = np.dtype(FIELDS, align=True)
MIXED = np.dtype([*FIELDS[:3], ("spin", np.dtype(SPIN, align=True)), FIELDS[4]])
UNION = np.dtype({"names": ["bits", "real"], "formats": ["u4", "f4"], "offsets": [4, 4], "itemsize": 12})


def sample(dtype):
    return np.array([(i, i + 0.5, (i, -i), (-i, 8 * i), i != 2) for i in (1, 2, 3)], dtype)


TABLE = sample(PACKED)
FIRST = TABLE[0]


@cuda.jit(device=True)
def push(body, by):
    body["at"][1] += by
    body["spin"]["rate"] *= by
    return body["spin"]


@cuda.jit
def update(bodies, out):
    first = bodies[0]
    bodies[0].mass = 9
    push(first, 2).axis = 7
    bodies[1].spin = bodies[2].spin
    bodies[1].at = 5, 6
    bodies[2] = (258 % 256, 1, bodies[1].at, (4, 0.25), 0)
    out[:5] = first.mass, first[0], first[-1], first.at.sum(), bodies.itemsize
    for name in literal_unroll(("tag", "mass")):
        out[5] += bodies[1][name]


@cuda.jit
def columns(bodies, out):
    out[:2] = bodies["at"].shape
    out[2:4] = bodies["at"].strides
    out[4:] = bodies["mass"].sum(), bodies[::-1].spin.rate[0]
    bodies["tag"] = bodies["spin"]["rate"]
    bodies.mass = 0.25
    bodies.at[:, 0] = bodies.at[::-1, 1]
    bodies[:] = bodies[::-1]


@cuda.jit
def through_shared(bodies):
    t = cuda.threadIdx.x
    stage = cuda.shared.array(3, ALIGNED)
    own = cuda.local.array(1, bodies.dtype)
    stage[t] = bodies[t]
    cuda.syncthreads()
    own[0] = stage[(t + 1) % 3]
    own[0]["mass"] += t
    bodies[t] = own[0]


@cuda.jit
def outside(bodies, one, out):
    one["mass"] += 100
    bodies[0] = one
    bodies[1:] = FIRST
    either = TABLE[2] if out[0] == 0 else bodies[0]
    out[:] = one["mass"], FIRST["spin"]["rate"], either["at"][1], TABLE["tag"].sum()


@cuda.jit((from_dtype(np.dtype("f4, f4", align=True))[:],))
def declared(points):
    points[:] = 1, 2
    points[1]["f1"] = 3


@cuda.jit
def overlaid(cells):
    cells[0]["real"] = 1.0
    cells[0]["bits"] += 1 << 23

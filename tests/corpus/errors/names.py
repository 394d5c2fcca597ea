"""Names that mean nothing, or cannot be assigned. Each mistake is reported once, and none hides the next."""

# rules: names.scope, names.frozen, names.unassigned, report.all, report.origin
# check: -s '(float64[::1],)'
from numba import cuda

counter = 0
radius = 2.0


@cuda.jit
def misspelt(values):
    total = valeus[0]
#           ^ error: the name 'valeus' is not defined [undefined-name]
#   note: did you mean 'values'?
    follows = total + 1
    values[0] = raduis * follows
#               ^ error: the name 'raduis' is not defined [undefined-name]
#   note: did you mean 'radius'?
    values[1] = math.sqrt(2)
#               ^ error: the name 'math' is not defined [undefined-name]
#   note: add 'import math'
    values[2] = float32(1)
#               ^ error: the name 'float32' is not defined [undefined-name]
#   note: add 'from kukri import float32'
    values[threadIdx.x] = 0
#          ^ error: the name 'threadIdx' is not defined [undefined-name]
#   note: did you mean 'cuda.threadIdx'?
    größe = left if values[0] > 0 else right
#           ^ error: the name 'left' is not defined [undefined-name]
#                                      ^ error: the name 'right' is not defined [undefined-name]


@cuda.jit
def too_early(values):
    counter += 1
#   ^ error: 'counter' is read before it is assigned [unassigned]
#   note: hides the global
    for x in values:
        total = total + x
#               ^ error: 'total' is read before it is assigned [unassigned]
#   note: it is assigned here
    seen = 0

    def note():
        seen += 1
#       ^ error: 'seen' is read before it is assigned [unassigned]
#   note: add 'nonlocal seen'
#   note: in the call of note()

    note()


@cuda.jit
def writes_a_global(values):
    global counter
    counter = 1
#   ^ error: a kernel cannot assign to 'counter' [readonly]
#   note: write to an array instead


@cuda.jit
def guarded(values):
    i = cuda.grid(1)
    if 0 <= i < values.sise:
#               ^ error: has no attribute 'sise' [attribute]
        for k in rnage(3):
#                ^ error: the name 'rnage' is not defined [undefined-name]
            values[k] = carried
            carried = k
            values[i] = radios
#                       ^ error: the name 'radios' is not defined [undefined-name]
    if values.ndimm == 2:
#      ^ error: has no attribute 'ndimm' [attribute]
        values[0, 0] = 1

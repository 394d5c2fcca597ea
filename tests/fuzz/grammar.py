"""The forms that random kernels are made of. Whatever fills a form's holes, the result is well defined.

A form is text with holes such as {S}, after the tags that it needs, if any, in square brackets. A hole may add and
remove tags for what fills it: {block +loop -uniform}.

    typed     beyond the Python model, which has only int64      kernel    the kernel's arguments are in scope
    kukri     beyond Numba, or defined otherwise there           top       not in an inner or a device function
    math      transcendental, so it differs between targets      loop      `break` is allowed
    rows      each thread has a row of `out`, `own` and `real`   uniform   all threads of a block that live get here
    stream    each thread has an element of `z` and `d`          assigns   `:=` is allowed
    whole     warps are full, and no thread ends early

The rest are topics, of which each program takes some.
"""

TOPICS = ("unsigned", "floats", "views", "calls", "closures", "exits", "sync", "atomics", "objects")

# The kinds of hole, and what each is when it may go no deeper.
LEAVES = {
    "S": "signed",  # A signed integer of any width, never a literal alone.
    "U": "unsigned",
    "F": "float",
    "N": "number",  # Of any type, which may depend on how paths merge.
    "C": "simple condition",
    "V": "view",  # Of one dimension and signed elements. It may be empty.
    "statement": "simple statement",
}

# What the reducer puts in a hole.
SIMPLEST = {"S": "a", "K": "1", "U": "u", "F": "f", "N": "a", "C": "a < b", "V": "x", "statement": "", "block": "pass"}

EDGES = [0, 1, 2, 3, 5, 7, 31, 32, 100, 255, 2**16, 2**30 - 1, 2**30, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1]
FLOATS = [0.0, -0.0, 0.1, 0.5, 1.0, -1.0, 2.5, -3.75, 1e-3, 7.0, 255.5, -1e6, 2.0**31, 1e19, 1e-40, 3e38, 1e300]


def each(form, words):
    return [form.replace("@", word) for word in words.split()]


NAMES = {
    "variable": ["a", "b", "c"],
    "literal": [f"({sign}{edge})" if sign else str(edge) for edge in EDGES[:8] * 2 + EDGES for sign in ("", "", "-")],
    "small": ["1", "2", "3", "4", "7"],
    "field": ["1", "8", "16", "24", "31", "32", "33", "63"],
    "step": ["1", "-1", "2", "-2", "(b % 3 + 1)", "(-1 - a % 2)"],
    "stride": ["1", "-1", "3", str(2**30), str(-(2**31)), str(2**62), str(-(2**61)), "(b % 3 + 1)"],
    "compare": ["<", "<=", ">", ">=", "==", "!="],
    "operator": ["+", "+", "-", "-", "*", "//", "%", "&", "|", "^"],
    "signed": [
        *["a", "b", "c", "k"] * 2,
        *each("[kernel] @", "i i t n m x.size"),
        *each("[stream kernel] @", "z[i] z[i] z[i] z[i-1] z[-1-i] z[i//2]"),
    ],
    "unsigned": ["u", "v", "h"],
    "float": ["f", "g", "w", *each("[stream] @", "d[i] d[i] d[i-1]")],
    "number": ["{signed}", "[floats] p", "[floats] {float}", "[unsigned] {unsigned}"],
    "float literal": [f"({value})" for value in FLOATS],
    "view": ["x", "s", "y[i % y.shape[0]]", "y[:, -1]"],
    "simple condition": ["{signed} {compare} {signed}", "{signed} {compare} {literal}", "{signed} & {small}"],
    "same for all": ["n", "m", "x.size", "cuda.blockIdx.x", "2"],
    "device function": ["first", "second"],
}

EXPRESSIONS = {
    "K": ["{S}", "{literal}"],
    "S": [
        *["({S} {operator} {K})"] * 12,
        "({literal} {operator} {S})",
        # Operands whose bounds the compiler knows, and that meet or miss each other by one.
        *each("(({S} @ {small}) {operator} {small})", "& % %"),
        *each("(({S} % {small}) @ {small})", "% //"),
        "(min(max({S}, {literal}), {literal}) {operator} {K})",
        *each("({S} @ ({K} & 63))", "<< >>"),
        *each("[kukri] ({S} @ {K})", "<< >>"),
        *each("[kukri] (@({S} << {field}) >> {field})", "int32 int64"),
        *each("[kukri] (@({S}) * int16({S}) + {S} >> {field})", "int16 int32"),
        "[kukri] ({S} >> ({S} << {field}))",
        *each("[kukri] (@(min(max({S}, -128), 127)) + 0)", "int8 uint8"),
        *each("@({S}, {K})", "min max"),
        *each("(@({S}) + 0)", "int8 int32 uint8 uint32"),
        *each("(@{S})", "- ~"),
        "abs({S})",
        "({S} ** ({K} & 3))",
        "divmod({S} + 0, {K})[{S} & 1]",
        *["({S} if {C} else {K} + b)"] * 2,
        *each("({S} @ {S})", "and or"),
        "(bool({C}) + {S})",
        "({S} + 0, {K} + c, a + 0)[{S} % 6 - 3]",
        "[assigns kukri] ({variable} := {S})",
        *each("[typed] @({S})", "int8 int16 int32 int32"),
        *each("[typed kukri] int32(cuda.@({S}))", "popc clz"),
        *each("[typed kukri] np.@({S}, {S})", "add multiply floor_divide remainder fmod"),
        *["[unsigned] ({S} {operator} {U})", "[unsigned] ({U} {operator} {K})"] * 2,
        *each("[unsigned] @({U})", "int8 int32 int64"),
        *each("[floats kukri] @({N})", "int8 int32 int64"),
        "[floats kukri] round({F})",
        "[floats] (int64(p) if -1e9 < p < 1e9 else {S})",
        "[kernel] x[{S} % x.size]",
        "[kernel] x[{S} % (2 * x.size) - x.size]",
        "[kernel] (x[a] if -x.size <= a < x.size else {S})",
        "[kernel unsigned] x[{U} % uint8(x.size)]",
        "[kernel views] y[{S} % y.shape[0], ~({S} % y.shape[1])]",
        "[kernel views] y.T[-1, {S} % y.shape[0]]",
        "[kernel views kukri] y.flat[{S} % y.size]",
        "[kernel views] (s[{S} % (2 * s.size) - s.size] if s.size else {S})",
        "[kernel views] len({V})",
        "[kernel views kukri] ({V}.sum() + 0)",
        *each("[rows kernel] @[i, {S} & 3]", "out own"),
        "[rows kernel] cell[{S} % 8 - 4]",
        "[calls] {device function}({S}, {S})",
        "[calls kukri] (first, second, third)[{S} % 6 - 3]({S}, {S})",
        "[calls kukri] (first if {C} else third)({S}, {S})",
        "[calls kukri] descend({S} + 0, {S} & 3)",
        *each("[objects kukri] (pair(int64({S})) + 2 * pair(int64({S}), int64(b)))@", ".a .b .mixed (c)") * 2,
        "[objects kukri] (pair(int64({S})) if {C} else partial(max, int64({S})))(int64({S}))",
        "[objects kukri] (pair(1, 2), pair(3).__call__, partial(min, 7))[{S} % 6 - 3](int64({S}))",
        *each(
            "[objects kukri] (np.array((int64({S}), int64({S}), 3)) * int64({S}) - np.arange(3))@",
            ".sum() .min() .argmax() [a%6-3] .dot((1,2,3))",
        ),
        "[objects kukri] np.cross(np.full(3, int64({S})) + (0, 1, 2), (1, int64({S}), 5))[{S} % 3]",
        "[objects kukri] (({S} in some) + table.get({S} % 5, int64(c)))",
        "[objects kukri] ping(int64({S}), {S} & 3)",
        "[closures kukri] (lambda b={S}: {S -assigns})()",
        "[closures kukri] (sum({S -assigns} + k for k in range(b % 4) if {C -assigns}) + 0)",
        *each("[closures kukri] (@({C -assigns} for k in (a + 0, 2)) + c)", "any all"),
    ],
    "U": [
        *["({U} {operator} {U})"] * 4,
        *each("@({S})", "uint8 uint16 uint32 uint64"),
        *each("@({U})", "uint8 uint32"),
        *each("({U} @ ({K} & 63))", "<< >>"),
        *each("[kukri] ({U} @ {U})", "<< >>"),
        # Idioms that a back end turns into one instruction: a rotation, a field, a wide product, a clamp.
        *each("[kukri] ((uint64(u) << (v & @)) | (uint64(u) >> (-v & @)))", "31 63"),
        "[kukri] uint32((uint32({U}) << {small}) | (uint32({U}) >> (32 - {small})))",
        *each("[kukri] (({U} >> {field}) & uint64(@))", "1 255 0xFFFF 0xFFFFFFFF"),
        "[kukri] (({U} >> {U}) & ((uint64(1) << {U}) - uint64(1)))",
        "[kukri] (({U} & uint64(0xFF00FF)) << {field} | ({U} >> {field}) & uint64(255))",
        "[kukri] (uint64(uint32({U})) * uint32({U}) >> {field})",
        *each("[kukri] ({U} << @)", "(uint64({U})<<{field}) min({U},uint64(64))"),
        "[kukri] (u - v if u > v else uint64(0))",
        *each("@({U}, {U})", "min max"),
        *each("(@{U})", "- ~"),
        "({U} if {C} else {U})",
        "q[{S} % (2 * q.size) - q.size]",
        *each("[floats kukri] @({F})", "uint8 uint32 uint64"),
    ],
    "F": [
        *each("({F} @ {N})", "+ - /"),
        *each("({F} @ {float literal})", "+ - /"),
        "abs({F} * {N})",  # Numba may or may not fuse a bare product.
        *each("[kukri] ({F} * {F} @ {F})", "+ -"),
        *each("[kukri] ({N} @ {F})", "* * % //"),
        "[kukri] ({F} * {float literal})",
        *each("@({N})", "float32 float32 float64"),
        "({S} / {K})",
        "(-{F})",
        "math.sqrt(abs({F}))",
        "({F} if {C} else {F})",
        "r[{S} % r.size]",
        *each("[kukri] @({F}, {F})", "min max"),
        *each("[kukri] math.@({F})", "floor ceil trunc"),
        "[kukri] ({F} ** 2)",
        *each("[kukri] float32(float16({F}) @ float16({N}))", "+ *"),
        *each("[kukri] (complex({F}, {F}) * complex({F}, {F})).@", "real imag"),
        *each("[math] math.@({F})", "sin cos tan exp log tanh erf atan log1p exp2"),
        *each("[math] math.@({F}, {F})", "pow hypot"),
    ],
    "N": ["{S}", "[floats] {F}", "[unsigned] {U}", "({N} if {C} else {N})", "[floats] (p + {N})"],
    "C": [
        *["{S} {compare} {K}"] * 5,
        "{K} <= {S} < {K}",
        "{S} % {small} {compare} {small}",
        "0 <= {variable} < {K}",
        *each("({C} @ {C})", "and or"),
        "(not {C})",
        "{S} in ({small}, {S} + 0)",
        "[unsigned] {U} {compare} {U}",
        "[unsigned] uint64({S} % {small} - {small}) {compare} {U}",
        "[unsigned kukri] {U} {compare} {K}",
        "[floats] {F} {compare} {N}",
        "[floats kukri] {N} {compare} {N}",
        *each("[floats] math.@({F})", "isnan isinf"),
    ],
    "V": [
        "{V}[{S} % 9 - 4 :]",
        "{V}[: {S} % 9 - 4]",
        "{V}[::{step}]",
        "{V}[{S} % 19 - 9 : {S} % 19 - 9 : {step}]",
        "[kukri] {V}[{K} : {K} : {stride}]",
        "y[::{step}, {S} % y.shape[1]]",
        "y.T[~({S} % y.shape[1])]",
        "[kukri] ({V} if {C} else {V})",
    ],
}

BRANCH = "{block -uniform}"
BODY = "{block +loop -uniform}"
FUEL = "    fuel -= 1\n    if fuel < 0:\n        break"
STATEMENTS = {
    "simple statement": [
        *["{variable} = {S}", "total = total * 31 + {S}"] * 3,
        "{variable} {operator}= {K}",
        "a, b = b, {S}",
        *each("[unsigned] @", "u={U} v={U} u{operator}={U} total^={U}"),
        *each("[floats] @", "f={F} g={F} f+={F} p={N} p+={N}"),
        *["[kernel views] s = {V}"] * 2,
        *each("[rows kernel] @[i, {S} & 3] = {S}", "out own"),
        "[rows kernel] out[i, -2] += {S}",
        "[rows kernel] b = own[i, 0]\nout[i, 0] = {S}\ntotal = total * 31 + own[i, 0] + b",
        "[rows kernel] cell[{S} % 8 - 4] = {S}",
        "[rows kernel floats] real[i, {S} & 1] = {N}",
        "[rows kernel views] out[i, 3::-1][{S} & 3] = {S}",
        "[rows kernel views kukri] out[i, 1:4] = own[i, :3]",
        "[rows kernel views kukri] cell[:] = cell[::-1]",
        "[atomics kernel] cuda.atomic.add(sums, {S} & 1, {S} + 0)",
        "[atomics kernel] cuda.atomic.max(sums, 2, {S} + 0)",
        *each("[loop] if {C}:\n    @", "break continue") * 2,
        "[exits rows top] if {C} and i % {small} == 0:\n    out[i, 4] = total\n    return",
        "[exits rows top kukri] if {C} and i % {small} == 0:\n    raise ValueError",
        "[inner] if {C}:\n    return {S}",
    ],
    "statement": [
        *["if {C}:\n" + BRANCH, "if {C}:\n" + BRANCH + "\nelse:\n" + BRANCH] * 2,
        "for k in range({S} % 5):\n" + BODY,
        "for k in range({S} % 7, {K} % 5 - 2, {step}):\n" + BODY + "\nelse:\n" + BRANCH,
        "[kukri] for k in range(int64({S}), int64({K}), {stride}):\n" + FUEL + "\n" + BODY,
        "while {C}:\n" + FUEL + "\n" + BODY,
        "[kernel] for k in range(x.size):\n    total += x[k] {operator} {K}",
        "[kernel views] for k, c in enumerate({V}):\n" + BODY,
        "[kernel views kukri] for b, c in zip(reversed({V}), {V}):\n" + BODY,
        "[floats] p = 0\nfor k in range({S} % 4):\n    p += {N}",
        "[typed kukri] for p in ({N}, {N}):\n" + BODY,
        "[kukri] for c in literal_unroll(({S}, {S})):\n" + BODY,
        "[calls kukri] for function in (first, second, third):\n    a = function(a, {S})",
        "[kukri] match {S} % 4, b % 2:\n    case (0, _):\n    "
        + BRANCH
        + "\n    case (1 | 2, c) if {C}:\n    "
        + BRANCH,
        "[closures kukri top] def inner(a):\n    nonlocal b, c, k, total, fuel, u, v, f, g, p, s\n"
        "{block +inner -top -loop -uniform}\n    return {S}\n{variable} = inner({S}) + inner(b)",
        *["[sync uniform] {together}"] * 10,
    ],
    "together": [
        *["tile[t] = {S}\ncuda.syncthreads()\n{variable} = tile[{S} % threads]\ncuda.syncthreads()"] * 2,
        "cuda.syncthreads()",
        *each("{variable} = cuda.syncthreads_@(int32(bool({C}))) + 0", "count and or"),
        "for _ in range({same for all} % 3):\n    {together}\n{block -loop}",
        "if {same for all} & 1:\n    {together}\n{block}",
        "{variable} = int32(cuda.ballot_sync(-1, bool({C})))",
        *each("{variable} = cuda.@_sync(-1, bool({C})) + 0", "any all"),
        "{variable} = int32(cuda.match_any_sync(-1, {S} % 3))",
        "chosen = bool({C})\nmask = int32(cuda.ballot_sync(-1, chosen))\nif chosen:\n"
        "    {variable} = cuda.shfl_sync(mask, {S} + 0, cuda.ffs(mask) - 1)\n" + BRANCH + "\nelse:\n"
        "    {variable} = int32(cuda.ballot_sync(~mask, bool({C})))",
        *each("[whole] {variable} = cuda.shfl_@sync(-1, {S} + 0, {K} & 31)", "up_ down_ xor_"),
        "[whole] {variable} = cuda.shfl_sync(-1, {S} + 0, {K} & 31)",
        "[whole floats] f = cuda.shfl_xor_sync(-1, {F}, {small})",
    ],
}

FORMS = NAMES | EXPRESSIONS | STATEMENTS

# A function starts with those of these lines that bind a name which it uses.
KERNEL_START = {
    "threads": "threads = cuda.blockDim.x * cuda.blockDim.y",
    "t": "t = cuda.threadIdx.y * cuda.blockDim.x + cuda.threadIdx.x",
    "i": "i = cuda.blockIdx.x * threads + t",
    "tile": "tile = cuda.shared.array(64, int64)\ntile[t] = t\ncuda.syncthreads()",
    "cell": "cell = cuda.local.array(4, int64)\ncell[0], cell[1], cell[2], cell[3] = 1, i, n, 4",
    "a": "a = i",
    "b": "b = m",
    "c": "c = x[i % x.size]",
    "k": "k = n",
    "u": "u = uint8(i)",
    "v": "v = h",
    "f": "f = float32(i)",
    "g": "g = w",
    "p": "p = int16(i)",
    "s": "s = x",
    "total": "total = 0",
    "fuel": "fuel = 9",
}
DEVICE_START = {"c": "c = a ^ b", "k": "k = b", "total": "total = 0", "fuel": "fuel = 5"}

FIXED_FUNCTIONS = {
    "third": "def third(a, b):\n    return a - b",
    "descend": "def descend(a, n):\n    if n == 0:\n        return a\n    return descend(a * 3, n - 1) * 5 ^ a",
    "ping": "def ping(a, n):\n    return a if n == 0 else pong(a + 1, n)\n"
    "def pong(a, n):\n    return ping(a, n - 1) * 3",
    "partial": "from functools import partial",
    "some": "some = {-1, 0, 2, 31}",
    "table": "table = {0: 7, 3: -2}",
    "pair": """\
import dataclasses
@dataclasses.dataclass
class pair:
    a: int
    b: int = 1
    def __add__(self, other):
        return pair(self.a + other.a, self.b - other.b)
    def __rmul__(self, factor):
        return dataclasses.replace(self, a=self.a * factor)
    def __call__(self, x):
        return self.a * x + self.b
    @property
    def mixed(self):
        return self.a if self.a > self.b else self.a ^ self.b""",
}

"""Python's objects mean in a kernel what they mean in Python, or are refused. Each function is its own reference."""

import collections
import dataclasses
import enum
import pickle
from typing import NamedTuple

import numpy as np
import pytest
from kukri import cuda, errors, float32, int8, int64, njit, uint8, vectorize
from kukri.cuda.random import (
    uint64_to_unit_float32,
    xoroshiro128p_dtype,
    xoroshiro128p_next,
    xoroshiro128p_uniform_float32,
)
from test_takeover import WITH_NUMBA


def in_kernel(function, *arguments):
    @cuda.jit
    def kernel(out, *given):
        out[0] = function(*given)

    out = np.zeros(1)
    kernel[1, 1](out, *arguments)
    return out[0]


def agrees(function, *arguments):
    assert in_kernel(function, *arguments) == function(*arguments)


class Vec(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vec(factor * self.x, factor * self.y)

    def __lt__(self, other):
        return self.y < other.y

    def __bool__(self):
        return bool(self.x or self.y)


class Velocity(Vec):
    pass


class Sorted(collections.namedtuple("Sorted", "low high")):
    def __new__(cls, a, b):
        return super().__new__(cls, min(a, b), max(a, b))


class Alike(collections.namedtuple("Alike", "x")):  # noqa: PLW1641
    def __eq__(self, other):
        return True


class Scaled(collections.namedtuple("Scaled", "size")):
    @property
    def size(self):
        return 2 * self[0]


class Ring(tuple):
    def __getitem__(self, index):
        return super().__getitem__(index % len(self))

    def __iter__(self):
        return reversed(tuple(super().__iter__()))

    def __contains__(self, item):
        return True


class Clock(int):
    def __add__(self, other):
        return Clock((int(self) + other) % 12)


class Doubling(dict):
    def __getitem__(self, key):
        return 2 * super().__getitem__(key)


class Level(enum.Enum):
    OFF = 0
    ON = 1

    def __bool__(self):
        return self is not Level.OFF

    @classmethod
    def _missing_(cls, value):
        return cls.ON


class Cyclic(enum.IntEnum):
    FIRST = 1

    def __add__(self, other):
        return self


class Option(enum.Flag):
    NONE = 0
    CLAMP = 1
    WRAP = 2


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2
    RUN = 4


class Mode(enum.StrEnum):
    FAST = "fast"
    UNSET = ""


class Speed(str, enum.Enum):
    FAST = "fast"


class Weight(float, enum.Enum):
    NOTHING = 0.0
    HALF = 0.5


@dataclasses.dataclass
class Settings:
    size: int

    def __len__(self):
        return self.size


V, ORDERED, SCALED, RING, HOUR, TABLE = Vec(1.0, 2.0), Sorted(5, 3), Scaled(4), Ring((1, 2)), Clock(11), Doubling(a=1)
BOTH, READ_WRITE = Option.CLAMP | Option.WRAP, Access.READ | Access.WRITE
EMPTY, SMALL, TWIN, NO_ITEMS, SOME, SAME, NO_STEPS = Settings(0), Settings(1), Settings(1), set(), {1}, {1}, range(0)
MODES, SIZES, PAIR = ["fast"], {"fast": 3}, [1, 2]


@pytest.mark.parametrize(
    "function",
    [
        lambda v: (v + v)[0],
        lambda v: (V + V)[0],
        lambda v: ((v if v.x > 0 else Vec(0, 0)) + v)[0],
        lambda v: ((v, Vec(0.0, 1.0))[int(v.x)] + v)[0],
        lambda v: (v._replace(x=0) + v)[0],
        lambda v: (2 * v)[0],
        lambda v: Vec(0, 5) > v,  # noqa: SIM300
        lambda v: Vec(0, 5) < v,  # noqa: SIM300
        lambda v: Vec(0, 5) > Velocity(*v),
        lambda v: Velocity(0, 5) > v,  # noqa: SIM300
        lambda v: Sorted(0, 5) > v,  # noqa: SIM300
        lambda v: 2 * (Alike(v.x) == Alike(9)) + (Alike(v.x) != Alike(9)),
        lambda v: 1 if Velocity(0 * v.x, 0) else 0,
        lambda v: Sorted(5, 3).low,
        lambda v: type(ORDERED)(5, 3).low,
        lambda v: SCALED.size,
    ],
)
def test_a_named_tuple_s_own_method_runs(function):
    agrees(function, V)


@pytest.mark.parametrize(
    ("method", "function"),
    [
        ("__getitem__", lambda v: RING[0]),
        ("__iter__", lambda v: (*RING,)[0]),
        ("__contains__", lambda v: 7 in RING),
        ("__add__", lambda v: HOUR + 2),
        ("__getitem__", lambda v: TABLE["a"]),
        ("__bool__", lambda v: 1 if Level.OFF else 0),
        ("_missing_", lambda v: Level(7).value),
        ("__add__", lambda v: Cyclic.FIRST + 1),
    ],
)
def test_a_class_s_own_method_is_refused(method, function):
    with pytest.raises(errors.TypingError, match=f"has its own '{method}'"):
        in_kernel(function, V)


def test_an_argument_keeps_its_class_s_own_methods():
    with pytest.raises(errors.TypingError, match="has its own '__getitem__'"):
        in_kernel(lambda ring: ring[0], RING)
    with pytest.raises(TypeError, match="has its own '__add__'"):
        in_kernel(lambda hour: hour + 2, HOUR)


@pytest.mark.parametrize(
    "function",
    [
        lambda n: Vec(n, 2).x + V[1] + sum(V) + (V == (1.0, 2.0)) + len(V * 2),
        lambda n: ORDERED.low + ORDERED._replace(high=n).high,
        lambda n: isinstance(Velocity(n, 0), Vec) + 2 * isinstance(V, Velocity) + 4 * (type(Velocity(n, 0)) is Vec),
        lambda n: Level.ON == Level.OFF,
        lambda n: 1 if Option.NONE else 0,
        lambda n: bool(Option.CLAMP if n else Option.NONE),
        lambda n: bool(BOTH & Option.WRAP) + 2 * bool(Option.CLAMP & Option.WRAP),
        lambda n: BOTH == Option.CLAMP | Option.WRAP,
        lambda n: ~Access.READ,
        lambda n: ~READ_WRITE + ~(Access.RUN | 1),
        lambda n: (255 - n) & ~Access.WRITE,
        lambda n: (Mode.FAST == "fast") + 2 * (Mode.FAST != "fast") + 4 * (Mode.FAST == Speed.FAST),
        lambda n: Mode.FAST is Speed.FAST,
        lambda n: (Mode.FAST if n else Mode.UNSET) == "fast",
        lambda n: bool(Mode.FAST if n else Mode.UNSET),
        lambda n: (Mode.FAST in ("slow", "fast")) + 2 * (Speed.FAST in MODES) + SIZES[Mode.FAST],
        lambda n: isinstance(Mode.FAST, str) + 2 * isinstance(Access.RUN, int),
        lambda n: bool(Weight.HALF if n else Weight.NOTHING) + (Weight.HALF == 0.5) + Weight.HALF * 3,
        lambda n: bool(NO_ITEMS) + 2 * bool(SOME) + 4 * bool(EMPTY) + 8 * bool(SMALL) + 16 * bool(NO_STEPS),
        lambda n: bool(SMALL if n else EMPTY),
        lambda n: (SOME == SAME) + 2 * (SOME is SAME) + 4 * (SMALL == TWIN) + 8 * (SMALL != EMPTY),
        lambda n: (TWIN in (EMPTY, SMALL)) + 2 * (SMALL == "small") + 4 * ((SMALL if n else EMPTY) == TWIN),
        lambda n: (n == "fast") + 2 * (n != b"fast") + 4 * (n in ("fast", 1)) + 8 * (Access.READ == "READ"),
    ],
)
def test_truth_and_equality_are_python_s(function):
    agrees(function, 0)
    agrees(function, 1)


def test_members_of_enums_are_arguments():
    agrees(lambda option, mode: bool(option) + 2 * (mode == "fast"), Option.NONE, Mode.FAST)
    agrees(lambda option, access: bool(option & Option.WRAP) + ~access, BOTH, READ_WRITE)


def test_patterns_match_as_in_python():
    def chosen(mode):
        match mode, PAIR:
            case "fast", [_, second]:
                return second
        return 0

    agrees(chosen, Mode.FAST)
    agrees(chosen, Mode.UNSET)


@njit("u1(u1, u1)")
def wrapping_sum(a, b):
    return a + b


@njit([int64(uint8, uint8), float32(float32, float32)])
def wide_sum(a, b=100):
    return a + b


@njit(locals={"total": uint8, "step": int8})
def narrow_total(step):
    total = 0
    for _ in range(3):
        total += step
    return total


@njit("i8(f8[::1], i4)")
def element(values, index):
    return values[index]


FROZEN = np.array([1.5, 2.5, 3.5])


# The values are those of Numba's CPU compiler.
@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (wrapping_sum, (200, 100), 44),
        (wide_sum, (np.uint8(200), np.uint8(100)), 300),
        (wide_sum, (np.float32(0.1), np.float32(0.2)), float(np.float32(0.1) + np.float32(0.2))),
        (narrow_total, (100,), 44),
        (narrow_total, (255,), 253),
        (element, (FROZEN, 2**32 + 1), 2),
    ],
)
def test_an_njit_function_converts_as_it_declares(function, arguments, expected):
    assert in_kernel(function, *arguments) == expected
    assert function(*arguments) == expected
    assert pickle.loads(pickle.dumps(function))(*arguments) == expected


def test_a_signature_that_cannot_be_read_stops_only_kernels():
    length = njit("i8(unicode_type)")(lambda text: len(text))
    assert length("abc") == 3
    with pytest.raises(errors.TypingError, match="'unicode_type' is not a type"):
        in_kernel(lambda: length("abc"))


def test_an_njit_signature_takes_any_layout():
    assert in_kernel(lambda: element(FROZEN[::2], 1)) == 3


def test_a_lazy_ufunc_of_uint64_gives_uint64():
    def digest(h):
        state = 0
        for _ in range(3):
            state = state * 31 + h
        return max(state, 1)

    hashes = np.array([0, 2**63 + 5], np.uint64)
    result = vectorize(digest)(hashes)
    assert result.dtype == np.uint64
    assert result.tolist() == [1, 993 * (2**63 + 5) % 2**64]
    assert vectorize(lambda h: h - 1)(hashes[:1]).tolist() == [-1]


@pytest.mark.skipif(not WITH_NUMBA, reason="no Python with Numba")
def test_numba_s_own_functions_convert_as_on_the_host(python):
    script = """
        import numpy as np
        from numba import cuda, njit, types, uint8, vectorize

        @njit("u1(u1, u1)")
        def declared(a, b):
            return a + b

        @njit(locals={"total": uint8})
        def local(a, b):
            total = a + b
            return total

        @njit
        def lazy(a, b):
            return a + b

        @njit(uint8(uint8, types.unicode_type))
        def named(a, name):
            return a * len(name)

        @vectorize(["u1(u1, u1)", "f8(f8, f8)"])
        def loops(a, b):
            return a + b

        def results(a, b):
            return declared(a, b), local(a, b), lazy(a, b), lazy(0.5, b), named(a, "ab"), loops(a, b), loops(a, 0.5)

        @cuda.jit
        def kernel(a, b, out):
            out[:] = results(a, b)

        a, b, out = np.uint8(200), np.uint8(100), np.zeros(7)
        expected = list(results(a, b))
        kernel[1, 1](a, b, out)
        assert out.tolist() == expected == [44, 44, 300, 100.5, 144, 44, 200.5], (out, expected)
    """
    python("-m", "kukri", "main.py", script=script, executable=WITH_NUMBA)


def test_keyword_only_parameters_follow_star(target):
    def total(out, first=1, *rest, scale=2, shift):
        out[0] = (first + sum(rest)) * scale + shift

    def with_default(out, *rest, scale=2):
        out[0] = (1 + sum(rest)) * scale

    calls = [(total, (), {"shift": 1}), (total, (2, 3, 4.5), {"shift": 1, "scale": 3})]
    calls += [(with_default, arguments, {}) for arguments in [(), (5,), (5, 6), (5, 6, 7)]]
    for function, arguments, keywords in calls:
        got, expected = np.zeros(1), np.zeros(1)
        cuda.jit(function)[1, 1](got, *arguments, **keywords)
        function(expected, *arguments, **keywords)
        assert got == expected


def test_what_zip_gives_is_used_up():
    def twice(a):
        pairs = zip(a, a)  # noqa: B905
        total = 0
        for x, _ in pairs:
            total += x
            break
        for x, y in pairs:
            total += 10 * x * y
        return total

    def in_a_loop(a):
        items = enumerate(a)
        total = 0
        for _ in range(3):
            for i, x in items:
                total += i * x
        return total

    def once(a):
        total = 0
        for _ in range(3):
            backward = reversed(a)
            for i, x in enumerate(backward):
                total += i * x
        return total

    for function in (twice, in_a_loop, once):
        agrees(function, np.arange(1, 5))


def test_nditer_follows_memory():
    def digits(a):
        total = 0
        for view in np.nditer(a[::-1, ::2].T):
            total = 10 * total + view[()]
        return total

    agrees(digits, np.arange(1, 10).reshape(3, 3))


def test_uniform_float32_is_below_one(target):
    states = np.array([(2**64 - 2, 1)], xoroshiro128p_dtype)
    largest = np.nextafter(np.float32(1), np.float32(0))
    assert in_kernel(lambda given: xoroshiro128p_uniform_float32(given, 0), states) == largest
    assert in_kernel(lambda word: uint64_to_unit_float32(word), 2**64 - 1) == largest


def test_a_tuple_of_states_is_stepped_in_place(target):
    states = np.array([(1, 2), (3, 4)], xoroshiro128p_dtype)
    assert in_kernel(lambda given, i: xoroshiro128p_next((given[1], given[0]), i), states, 0) == 3 + 4
    assert states[0].tolist() == (1, 2)
    assert states[1].tolist() != (3, 4)


def test_array_like_of_an_argument_is_that_array(target):
    assert in_kernel(lambda table: cuda.const.array_like(table[1:])[0], np.array([4.0, 5.0])) == 5

"""Flags, string enums, instances and `njit` functions of a file mean what they mean in Python."""

# rules: enums.member, enums.int, enums.flags, enums.mixed, types.host-objects, call.njit, numbers.int65
# run: -k flags --grid 1 --block 1 'out=np.zeros(8, "i8")' n=0 --print out
# prints: out = [0, 0, 1, 1, 6, 4, 5, 0]
# run: -k flags --grid 1 --block 1 'out=np.zeros(8, "i8")' n=1 --print out
# prints: out = [0, 1, 1, 1, 6, 4, 4, 0]
# run: -k strings --grid 1 --block 1 'out=np.zeros(5, "i8")' mode=Mode.FAST --print out
# prints: out = [1, 1, 0, 1, 0]
# run: -k instances --grid 1 --block 1 'out=np.zeros(5, "i8")' --print out
# prints: out = [0, 1, 0, 1, 0]
# run: -k declared --grid 1 --block 1 'out=np.zeros(2, "i8")' n=200 --print out
# prints: out = [44, 88]
# run: -k unsigned --grid 1 --block 1 'h=np.uint64(14695981039346656037)'
# prints: 37 1469598103934665603 -14695981039346656036 14695981039346656037
import dataclasses
import enum

from numba import cuda, njit, uint8


class Option(enum.Flag):
    NONE = 0
    CLAMP = enum.auto()
    WRAP = enum.auto()


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2
    RUN = 4


class Mode(enum.StrEnum):
    FAST = enum.auto()
    UNSET = ""


@dataclasses.dataclass
class Settings:
    size: int

    def __len__(self):
        return self.size


BOTH = Option.CLAMP | Option.WRAP
OTHERS = ~(Access.READ | Access.WRITE)
IS_SET = bool(Option.CLAMP & Option.WRAP)
IS_FAST = Mode.FAST == "fast"
EMPTY, SMALL, TWIN = Settings(0), Settings(1), Settings(1)


@cuda.jit
def flags(out, n):
    out[:4] = bool(Option.NONE), bool(BOTH if n else Option.NONE), bool(BOTH & Option.WRAP), BOTH.value == 3
    out[4:] = ~Access.READ, OTHERS, (255 - n) & ~Access.WRITE, IS_SET


@cuda.jit
def strings(out, mode):
    out[:] = mode == "fast", bool(mode), bool(Mode.UNSET), IS_FAST, len(out) == "fast"


@cuda.jit
def instances(out):
    out[:] = bool(EMPTY), SMALL == TWIN, SMALL is TWIN, TWIN in (EMPTY, SMALL), SMALL != TWIN


@njit("u1(u1, u1)")
def wrapping_sum(a, b):
    return a + b


@njit(locals={"total": uint8})
def tripled(a):
    total = 3 * a
    return total


@cuda.jit
def declared(out, n):
    out[:] = wrapping_sum(n, 100), tripled(n)


@cuda.jit
def unsigned(h):
    print(h % 1000, h // 10, 1 - h, max(h, 1))

"""Kernels are found in factories, classes and instances, and under stored, partial and wrapping decorators."""

# rules: modules.functions, modules.classes, modules.wrappers
# run: -k 'make(16)' --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [32]
# run: -k 'KERNELS["f4"]' --grid 1 --block 1 'out=np.zeros(1, "f4")' --print out
# prints: out = [4.0]
# run: -k fill_3 --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [6]
# run: -k Fine.step --grid 1 --block 1 'out=np.zeros(2, int)' --print out
# prints: out = [12, 101]
# run: -k 'Fine(Config(width=5)).kernel' --grid 1 --block 1 'out=np.zeros(3)' --print out
# prints: out = [25.0, 0.25, 12.0]
# run: -k Layer.forward --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [7]
# run: -k timed --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [1]
# run: -k launched --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [2]
# run: -k annotated --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [3]
# run: -k annotated --grid 1 --block 1 'out=np.zeros(1)'
# fails: 'annotated' is taken without its wrapper, which cannot be evaluated: kukri does not know the module 'nvtx'
# fails: No matching definition
# run: -k called --grid 1 --block 1 'out=np.zeros(1, int)' --print out
# prints: out = [8]
import dataclasses
import functools
import time

import numba
import nvtx
import torch
from numba import cuda

device = functools.partial(cuda.jit, device=True)
kernel = cuda.jit(fastmath=True)


@device
def double(x):
    return 2 * x


@functools.lru_cache(maxsize=None)
def make(n, backend=cuda):
    def fill(out):
        out[0] = double(n)

    return backend.jit(fill)


def sized(name):
    width = getattr(numba, name).bitwidth // 8

    @cuda.jit(f"void({name}[:])")
    def size(out):
        out[0] = width

    return size


KERNELS = {name: sized(name) for name in ("f4", "f8")}
for count in range(5):
    globals()["fill_%d" % count] = make(count)


@dataclasses.dataclass(frozen=True)
class Config:
    width: int
    step: float = 0.25

    @property
    def area(self):
        return self.width**2


class Solver:
    ORDER = 2

    def __init__(self, config):
        self.config = config
        self.kernel = self.build()

    def build(self):
        order = self.ORDER

        @kernel
        def advance(out):
            out[0] = self.config.area
            out[1] = self.config.step
            out[2] = order

        return advance

    @staticmethod
    def offset(x):
        return x + 100


class Fine(Solver):
    ORDER = 6 * Solver.ORDER

    def __init__(self, config):
        super().__init__(config)
        self.started = time.time()

    @staticmethod
    @kernel
    def step(out):
        out[0] = Fine.ORDER
        out[1] = Fine.offset(1)


class Layer(torch.autograd.Function):
    @staticmethod
    @cuda.jit
    def forward(out):
        out[0] = 7


def with_timing(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        start = time.time()
        function[1, 1](*arguments)
        print(time.time() - start)

    return wrapper


def on_one_thread(function):
    compiled = cuda.jit(function)
    return lambda *arguments: compiled[1, 1](*arguments)


@with_timing
@cuda.jit
def timed(out):
    out[0] = 1


@with_timing
@on_one_thread
def launched(out):
    out[0] = 2


@cuda.jit("void(i8[:])")
@nvtx.annotate("three")
def annotated(out):
    out[0] = 3


called = nvtx.annotate("eight")(make(4))

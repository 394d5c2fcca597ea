"""Constants and functions come from packages, through relative imports, star imports and re-exports."""

# rules: modules.imports, modules.order, modules.overrides, modules.rebindable, modules.try
# run: -k forces --grid 1 --block 1 'out=np.zeros(6)' --print out
# prints: out = [-12.0, -9.0, 4.0, 6.0, -2.0, 0.10000000149011612]
# run: -k forces --grid 1 --block 1 'out=np.zeros(6)' -D '_project.settings.WIDTH=10' --print out
# prints: out = [-30.0, -9.0, 10.0, 10.0, -2.0, 0.10000000149011612]
# run: -k vendor --grid 1 --block 1 'out=np.zeros(1, int)' -I tests/corpus/modules/_vendor --print out
# prints: out = [70]
# run: -k vendor --grid 1 --block 1 'out=np.zeros(1, int)'
# fails: kukri does not know the module 'vendored'
# fails: name its folder with -I
# run: -k steps --grid 1 --block 1 'out=np.zeros(1, int)'
# fails: 'configure' can rebind it
# fails: -D _project.settings.STEPS=...
# run: -k steps --grid 1 --block 1 'out=np.zeros(1, int)' -D '_project.settings.STEPS=3 * WIDTH' --print out
# prints: out = [18]
# run: -k optional --grid 1 --block 1 'out=np.zeros(2, int)'
# fails: the evaluator cannot tell whether this raises
# fails: -D HAS_CUPY=...
# run: -k optional --grid 1 --block 1 'out=np.zeros(2, int)' -D HAS_CUPY=False --print out
# prints: out = [0, 1]
from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import _project.settings
import vendored
from _project import *
from _project.settings import WIDTH as FIRST_WIDTH

try:
    from ._project.settings import LIMITS
except ImportError:
    from _project.settings import LIMITS

try:
    with warnings.catch_warnings():
        import numba as nb
except ImportError:
    nb = None

try:
    from numba import cuda

    HAS_CUDA = cuda.is_available()
except ImportError:
    HAS_CUDA = False

try:
    import cupy

    HAS_CUPY = True
except ImportError:
    HAS_CUPY = False

if TYPE_CHECKING:
    import torch

# The name imported above keeps its value. _project.physics is imported with its package, before this.
_project.settings.WIDTH = 6

if HAS_CUDA:

    @nb.cuda.jit
    def forces(out: torch.Tensor):
        out[0] = spring(3.0)
        out[1] = drag(3.0)
        out[2] = FIRST_WIDTH
        out[3] = settings.WIDTH
        out[4] = LIMITS["low"]
        out[5] = LIMITS["high"]


@gpu.jit
def vendor(out):
    out[0] = vendored.OFFSET


@gpu.jit
def steps(out):
    out[0] = settings.STEPS


@gpu.jit
def optional(out):
    out[0] = HAS_CUPY
    out[1] = HAS_CUDA

"""The modules under which Numba keeps its classes, for the programs that import them from there."""

from kukri import errors as error
from kukri.cuda import _devices as devices
from kukri.cuda import _linking as linkable_code
from kukri.cuda._devices import runtime
from kukri.cuda.cudadrv import devicearray, driver

__all__ = ["devicearray", "devices", "driver", "error", "linkable_code", "runtime"]

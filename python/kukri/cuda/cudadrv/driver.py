"""The classes behind cuda.stream(), cuda.event() and cuda.gpus."""

from functools import partial

from kukri import _unsupported
from kukri.cuda._devices import Context, Device, MemoryInfo
from kukri.cuda._pointers import MemoryPointer
from kukri.cuda._streams import Event, Stream
from kukri.errors import CudaAPIError, CudaDriverError, CudaSupportError

__all__ = ["Context", "CudaAPIError", "CudaDriverError", "CudaSupportError", "Device", "Event", "MemoryInfo"]
__all__ += ["MemoryPointer", "Stream"]

__getattr__ = partial(_unsupported.find, __name__)

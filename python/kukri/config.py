"""Those of Numba's settings that mean something here. Setting any other is an error."""

import os
import sys
from types import ModuleType

from kukri import _unsupported

#: Whether work waits for the stream that another library's array names.
CUDA_ARRAY_INTERFACE_SYNC = int(os.environ.get("NUMBA_CUDA_ARRAY_INTERFACE_SYNC") != "0")
#: What `cuda.compile` compiles for when it is given no `cc`.
CUDA_DEFAULT_PTX_CC = (7, 5)

#: kukri gives none of the warnings that this turns off.
DISABLE_PERFORMANCE_WARNINGS = 0
#: A kernel that needs the allocator is refused when it is compiled. Many that need it in Numba do not here.
CUDA_ENABLE_NRT = 0
_FREE = ("CUDA_ARRAY_INTERFACE_SYNC", "CUDA_DEFAULT_PTX_CC", "DISABLE_PERFORMANCE_WARNINGS", "CUDA_ENABLE_NRT")

# Programs read these, and turn them off. They cannot be turned on.
CUDA_LOW_OCCUPANCY_WARNINGS = CUDA_WARN_ON_IMPLICIT_COPY = CUDA_DEBUGINFO_DEFAULT = 0
ENABLE_CUDASIM = DISABLE_CUDA = DISABLE_JIT = 0
CUDA_MEMORY_MANAGER = "default"


class _Settings(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        is_free = name in _FREE or not name.isupper()
        if not is_free and value and value != vars(self).get(name):
            _unsupported.refuse(f"config.{name} = {value!r}", "leave it off; KUKRI_TARGET=cpu replaces the simulator")
        super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Settings

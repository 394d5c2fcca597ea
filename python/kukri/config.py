"""Those of Numba's settings that mean something here. Setting any other is an error."""

import os
import sys
import warnings
from types import ModuleType
from typing import Any

from kukri import _hooks, _native, _unsupported


def _from_environment(name: str, default: int = 0) -> int:
    text = os.environ.get(f"NUMBA_{name}", "")
    try:
        return int(text or default)
    except ValueError:
        warnings.warn(f"NUMBA_{name} must be an integer, not {text!r}; taking {default}", RuntimeWarning, stacklevel=1)
        return default


#: kukri warns of a variable that cannot have been assigned, whatever this is.
ALWAYS_WARN_UNINIT_VAR = 0
#: Whether work waits for the stream that another library's array names.
CUDA_ARRAY_INTERFACE_SYNC = _from_environment("CUDA_ARRAY_INTERFACE_SYNC", 1)
#: What `cuda.compile` compiles for when it is given no `cc`.
CUDA_DEFAULT_PTX_CC = (7, 5)
#: What `debug` is where `cuda.jit` and `cuda.compile` are not told.
CUDA_DEBUGINFO_DEFAULT = _from_environment("CUDA_DEBUGINFO")
#: The same for Numba's CPU compiler. As in numba-cuda, kernels do not heed it.
DEBUGINFO_DEFAULT = _from_environment("DEBUGINFO")
#: Whether to print the LLVM IR, and the PTX, of each signature that is compiled.
DUMP_LLVM = _from_environment("DUMP_LLVM")
DUMP_ASSEMBLY = _from_environment("DUMP_ASSEMBLY")
#: Folders for the `#include` lines of linked code, which colons separate. They follow KUKRI_CUDA_INCLUDE_PATH's.
CUDA_NVRTC_EXTRA_SEARCH_PATHS = ""

#: Whether to warn of a grid that is too small to fill a GPU, and of a host array in a launch.
CUDA_LOW_OCCUPANCY_WARNINGS = _from_environment("CUDA_LOW_OCCUPANCY_WARNINGS")
CUDA_WARN_ON_IMPLICIT_COPY = _from_environment("CUDA_WARN_ON_IMPLICIT_COPY")
#: It turns off all advice on performance, those two included.
DISABLE_PERFORMANCE_WARNINGS = _from_environment("DISABLE_PERFORMANCE_WARNINGS")

#: A kernel that needs the allocator is refused when it is compiled. Many that need it in Numba do not here.
CUDA_ENABLE_NRT = 0
#: After install(), it chooses the CPU target.
ENABLE_CUDASIM = 0

# Programs read these, and turn them off. They cannot be turned on.
DISABLE_CUDA = DISABLE_JIT = 0
CUDA_MEMORY_MANAGER = "default"

_FREE = {name for name in dir() if name.isupper()} - {
    "DISABLE_CUDA",
    "DISABLE_JIT",
    "CUDA_MEMORY_MANAGER",
    "ENABLE_CUDASIM",
}
# The variables through which a setting reaches the library, as they were before it did.
_displaced: dict[str, str | None] = {}


def _override(variable: str, value: str, joins: bool = False) -> None:
    """An empty value restores the variable."""
    before = _displaced.pop(variable, os.environ.get(variable))
    if value:
        _displaced[variable] = before
        os.environ[variable] = f"{before}:{value}" if joins and before else value
    elif before is None:
        os.environ.pop(variable, None)
    else:
        os.environ[variable] = before


def _warns_of_grids() -> bool:
    return bool(CUDA_LOW_OCCUPANCY_WARNINGS and not DISABLE_PERFORMANCE_WARNINGS)


def _tell_launcher() -> None:
    _native.advise_on(_warns_of_grids(), bool(CUDA_WARN_ON_IMPLICIT_COPY and not DISABLE_PERFORMANCE_WARNINGS))


class _Settings(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        is_free = not name.isupper() or name in _FREE or _hooks.current.accepts_setting(name, value)
        if not is_free and value and value != vars(self).get(name):
            advice = "; KUKRI_TARGET=cpu replaces the simulator" if name == "ENABLE_CUDASIM" else ""
            _unsupported.refuse(f"config.{name} = {value!r}", f"leave it off{advice}")
        if name == "CUDA_NVRTC_EXTRA_SEARCH_PATHS":
            _override("KUKRI_CUDA_INCLUDE_PATH", os.fspath(value or ""), joins=True)
        super().__setattr__(name, value)
        _tell_launcher()


sys.modules[__name__].__class__ = _Settings
_tell_launcher()

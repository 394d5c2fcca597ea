"""kukri's `numba.cuda`. The names that only kernels can use, such as `grid`, come from the compiler's table."""

import functools
import importlib
from typing import TYPE_CHECKING, Any

from kukri import _hooks, _unsupported, config, errors, extending, types
from kukri._arguments import typeof
from kukri._host_functions import literal_unroll
from kukri.cuda import _names, cudadrv
from kukri.cuda._arrays import as_cuda_array, from_cuda_array_interface, is_cuda_array
from kukri.cuda._compile import (
    compile,
    compile_all,
    compile_for_current_device,
    compile_ptx,
    compile_ptx_for_current_device,
)
from kukri.cuda._decorators import jit, jit_module
from kukri.cuda._devices import (
    MemoryInfo,
    close,
    cuda_error,
    current_context,
    detect,
    get_current_device,
    gpus,
    is_available,
    is_bfloat16_supported,
    is_float16_supported,
    is_fp8_supported,
    is_supported_version,
    list_devices,
    require_context,
    runtime,
    select_device,
    synchronize,
)
from kukri.cuda._interop import In, InOut, Out
from kukri.cuda._ipc import IpcHandle, open_ipc_array
from kukri.cuda._linking import LTOIR, Archive, Cubin, CUSource, Fatbin, LinkableCode, Object, PTXSource, declare_device
from kukri.cuda._memory import (
    device_array,
    device_array_like,
    managed_array,
    mapped,
    mapped_array,
    mapped_array_like,
    pinned,
    pinned_array,
    pinned_array_like,
    to_device,
)
from kukri.cuda._pointers import MemoryPointer, defer_cleanup
from kukri.cuda._streams import (
    default_stream,
    event,
    event_elapsed_time,
    external_stream,
    legacy_default_stream,
    per_thread_default_stream,
    stream,
)
from kukri.cuda.cudadrv import devicearray, devices, driver
from kukri.errors import CudaSupportError, KernelRuntimeError

__all__ = [
    "Archive",
    "CUSource",
    "Cubin",
    "CudaSupportError",
    "Fatbin",
    "In",
    "InOut",
    "IpcHandle",
    "KernelRuntimeError",
    "LTOIR",
    "LinkableCode",
    "MemoryInfo",
    "MemoryPointer",
    "Object",
    "Out",
    "PTXSource",
    "as_cuda_array",
    "close",
    "compile",
    "compile_all",
    "compile_for_current_device",
    "compile_ptx",
    "compile_ptx_for_current_device",
    "config",
    "cuda_error",
    "cudadrv",
    "current_context",
    "declare_device",
    "default_stream",
    "defer_cleanup",
    "detect",
    "device_array",
    "device_array_like",
    "devicearray",
    "devices",
    "driver",
    "errors",
    "event",
    "event_elapsed_time",
    "extending",
    "external_stream",
    "from_cuda_array_interface",
    "get_current_device",
    "gpus",
    "is_available",
    "is_bfloat16_supported",
    "is_cuda_array",
    "is_float16_supported",
    "is_fp8_supported",
    "is_supported_version",
    "jit",
    "jit_module",
    "legacy_default_stream",
    "list_devices",
    "literal_unroll",
    "managed_array",
    "mapped",
    "mapped_array",
    "mapped_array_like",
    "open_ipc_array",
    "per_thread_default_stream",
    "pinned",
    "pinned_array",
    "pinned_array_like",
    "require_context",
    "runtime",
    "select_device",
    "stream",
    "synchronize",
    "to_device",
    "typeof",
    "types",
]
if not TYPE_CHECKING:
    # `import *` gives the kernel-only names too, but listing them should wait until somebody asks.
    _HOST_NAMES = globals().pop("__all__")
else:
    _HOST_NAMES = __all__


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [*_HOST_NAMES, *dir(_names.find("cuda"))]
    if name in ("dispatcher", "random"):
        return importlib.import_module(f"{__name__}.{name}")
    if name in ("reduce", "Reduce"):
        return importlib.import_module("kukri.cuda._ufuncs").Reduce
    if name in ("vectorize", "guvectorize"):
        return functools.partial(getattr(importlib.import_module("kukri.cuda._ufuncs"), name), target="cuda")
    if name in types.__all__:
        return getattr(types, name)
    if (supplied := _hooks.current.missing_attribute(__name__, name)) is not None:
        return supplied
    return _names.find(f"cuda.{name}") or _unsupported.find(__name__, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *dir(_names.find("cuda"))})

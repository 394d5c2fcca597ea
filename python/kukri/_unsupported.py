"""The parts of Numba that kukri does not have. Importing one works; using it raises, and says what to do."""

from typing import Any, NoReturn

from kukri.errors import UnsupportedError

_LOW_LEVEL = "it hands out llvmlite's builders; write a device function instead"
_CPU_ONLY = "it belongs to Numba's CPU compiler; install Numba beside kukri for it"
_ALLOCATORS = "kukri allocates through the driver; allocate with your own pool and pass the arrays in"
_GROUPS = [
    ("kukri", "cfunc stencil carray farray objmode typed experimental set_num_threads get_num_threads", _CPU_ONLY),
    ("kukri.cuda", "open_ipc_array IpcHandle", "share memory between processes through CuPy or PyTorch"),
    ("kukri.cuda", "set_memory_manager BaseCUDAMemoryManager HostOnlyCUDAMemoryManager GetIpcHandleMixin", _ALLOCATORS),
    ("kukri.cuda", "profile_start profile_stop profiling", "call the profiler through CuPy or PyTorch"),
    (
        "kukri.extending",
        "overload overload_method overload_attribute overload_classmethod",
        "write a plain function; kernels can call it, and can branch on isinstance() and on an array's ndim",
    ),
    (
        "kukri.extending",
        "intrinsic type_callable typeof_impl models register_model make_attribute_wrapper lower_builtin lower_cast "
        "lower_getattr lower_setattr box unbox as_numba_type",
        _LOW_LEVEL,
    ),
]


def refuse(what: str, way_out: str) -> NoReturn:
    raise UnsupportedError(f"kukri does not support {what}: {way_out}")


class Unsupported:
    def __init__(self, name: str, way_out: str) -> None:
        self.__name__ = name
        self._way_out = way_out

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        refuse(self.__name__, self._way_out)

    __mro_entries__ = __call__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unsupported(f"{self.__name__}.{name}", self._way_out)

    def __repr__(self) -> str:
        return f"<{self.__name__}, which kukri does not support>"


def find(module: str, name: str) -> Unsupported:
    """The end of a module's __getattr__."""
    for home, names, way_out in _GROUPS:
        if home == module and name in names.split():
            return Unsupported(f"{module}.{name}".removeprefix("kukri."), way_out)
    raise AttributeError(f"module {module!r} has no attribute {name!r}", name=name)

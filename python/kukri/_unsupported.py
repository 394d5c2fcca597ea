"""The parts of Numba that kukri does not have. Importing one works; using it raises, and says what to do."""

from typing import Any, NoReturn

from kukri import _hooks
from kukri.errors import UnsupportedError

_LOW_LEVEL = "it hands out llvmlite's builders; write a device function instead"
_CPU_ONLY = "it belongs to Numba's CPU compiler; install Numba beside kukri for it"
_ALLOCATORS = "kukri allocates through the driver; allocate with your own pool and pass the arrays in"
_OCCUPANCY = "ask kernel.get_max_threads_per_block(), or an overload's max_cooperative_grid_blocks()"
# Each has the module or the kind of object, its names, and the way out.
_GROUPS = [
    ("kukri", "cfunc stencil objmode typed experimental set_num_threads get_num_threads", _CPU_ONLY),
    ("kukri.cuda", "set_memory_manager BaseCUDAMemoryManager HostOnlyCUDAMemoryManager GetIpcHandleMixin", _ALLOCATORS),
    ("kukri.cuda", "MappedMemory PinnedMemory", "use mapped_array() or pinned_array()"),
    ("kukri.cuda", "profile_start profile_stop profiling", "call the profiler through CuPy or PyTorch"),
    ("kukri.extending", "overload_classmethod", "write a function; it can have overloads"),
    (
        "kukri.extending",
        "intrinsic type_callable typeof_impl models register_model make_attribute_wrapper lower_builtin lower_cast "
        "lower_getattr lower_setattr box unbox as_numba_type NativeValue core_models",
        _LOW_LEVEL,
    ),
    ("kukri.types", "Opaque Dummy LiteralList LiteralStrKeyDict", _LOW_LEVEL),
    ("kukri.types", "EnumMember IntEnumMember", "typeof() gives the type of a member"),
    ("kukri.types", "voidptr", "use CPointer(uint8), and give carray() the dtype"),
    (
        "kukri.cuda.cudadrv.driver",
        "driver get_version device_memset host_to_device device_to_device device_pointer",
        "use cuda.gpus, cuda.runtime and the methods of device arrays, or call the driver through cuda-bindings",
    ),
    ("context", "can_access_peer enable_peer_access", "copy_to_device() copies between devices without it"),
    ("context", "get_active_blocks_per_multiprocessor get_max_potential_block_size", _OCCUPANCY),
    ("context", "open_ipc_handle", "use cuda.open_ipc_array()"),
    ("context", "memalloc memallocmanaged memhostalloc mempin", "use cuda.device_array() and its kin"),
    ("context", "memory_manager allocations", _ALLOCATORS),
    ("context", "create_module_ptx create_module_image unload_module modules", "give the code to a kernel's link="),
    ("context", "create_stream create_external_stream create_event", "use cuda.stream() and cuda.event()"),
    ("context", "get_default_stream get_legacy_default_stream", "use cuda.default_stream() and its kin"),
    ("context", "get_per_thread_default_stream", "use cuda.per_thread_default_stream()"),
    ("context", "push pop handle", "it is the device's primary context; `with cuda.gpus[n]:` makes one current"),
    ("dispatcher", "get_metadata", "use inspect_types(), inspect_llvm() or inspect_asm()"),
    ("overload", "fndesc type_annotation", "use inspect_asm() or inspect_types()"),
    ("code library", "get_cubin get_cufunc get_ltoir get_sass", "load get_asm_str() with CuPy or cuda-bindings"),
    ("runtime", "supported_versions", "kukri uses no CUDA runtime; ask is_supported_version()"),
]


# The attribute of a function that a low-level extension stands in for.
REPLACED = "_kukri_replaced"


def refuse(what: str, way_out: str) -> NoReturn:
    raise UnsupportedError(f"kukri does not support {what}: {way_out}")


class Unsupported:
    def __init__(self, name: str, way_out: str) -> None:
        self.__name__ = name
        self._way_out = way_out

    def refuse(self) -> NoReturn:
        refuse(self.__name__, self._way_out)

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        if self._way_out != _LOW_LEVEL or not _hooks.current.accepts_extension(self, arguments):
            self.refuse()
        return self

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        self()
        return (type("Unsupported", (), {"__init__": lambda *_, **__: self.refuse()}),)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unsupported(f"{self.__name__}.{name}", self._way_out)

    def __repr__(self) -> str:
        return f"<{self.__name__}, which kukri does not support>"


def _way_out(owner: str, name: str) -> str | None:
    return next((way_out for home, names, way_out in _GROUPS if home == owner and name in names.split()), None)


def find(module: str, name: str) -> Unsupported:
    """The end of a module's __getattr__."""
    if way_out := _way_out(module, name):
        return Unsupported(f"{module}.{name}".removeprefix("kukri."), way_out)
    raise AttributeError(f"module {module!r} has no attribute {name!r}", name=name)


def refuse_attribute(kind: str, name: str) -> NoReturn:
    """An object's __getattr__."""
    if way_out := _way_out(kind, name):
        refuse(f"{kind}.{name}", way_out)
    raise AttributeError(f"this {kind} has no attribute {name!r}", name=name)

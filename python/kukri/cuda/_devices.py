"""Devices and their contexts. Each thread has a current device; the CPU target has one device."""

import functools
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn, ParamSpec, TypeVar

from kukri import _native, _unsupported, errors
from kukri._bridge import loans
from kukri.cuda import _exports, _ipc, _pointers

_P = ParamSpec("_P")
_R = TypeVar("_R")

# The CPU target models this GPU.
_MODELLED_CAPABILITY = (9, 0)
_LIMITS = ["MAX_THREADS_PER_BLOCK", *(f"MAX_{what}_DIM_{axis}" for what in ("BLOCK", "GRID") for axis in "XYZ")]
_LIMITS += ["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"]
# CUdevice_attribute's number, and the CPU target's answer where it has one.
_ATTRIBUTES: dict[str, tuple[int, int | None]] = {
    "MAX_SHARED_MEMORY_PER_BLOCK": (8, 49152),
    "TOTAL_CONSTANT_MEMORY": (9, 65536),
    "WARP_SIZE": (10, 32),
    "MAX_PITCH": (11, None),
    "MAX_REGISTERS_PER_BLOCK": (12, 65536),
    "CLOCK_RATE": (13, None),
    "TEXTURE_ALIGNMENT": (14, None),
    "GPU_OVERLAP": (15, 0),
    "KERNEL_EXEC_TIMEOUT": (17, 0),
    "INTEGRATED": (18, 1),
    "CAN_MAP_HOST_MEMORY": (19, 1),
    "COMPUTE_MODE": (20, 0),
    "CONCURRENT_KERNELS": (31, 0),
    "ECC_ENABLED": (32, None),
    "PCI_BUS_ID": (33, None),
    "PCI_DEVICE_ID": (34, None),
    "TCC_DRIVER": (35, 0),
    "MEMORY_CLOCK_RATE": (36, None),
    "GLOBAL_MEMORY_BUS_WIDTH": (37, None),
    "L2_CACHE_SIZE": (38, None),
    "MAX_THREADS_PER_MULTIPROCESSOR": (39, 2048),
    "MAX_THREADS_PER_MULTI_PROCESSOR": (39, 2048),
    "ASYNC_ENGINE_COUNT": (40, 0),
    "UNIFIED_ADDRESSING": (41, 1),
    "PCI_DOMAIN_ID": (50, None),
    "COMPUTE_CAPABILITY_MAJOR": (75, _MODELLED_CAPABILITY[0]),
    "COMPUTE_CAPABILITY_MINOR": (76, _MODELLED_CAPABILITY[1]),
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": (81, 233472),
    "MAX_REGISTERS_PER_MULTIPROCESSOR": (82, 65536),
    "MANAGED_MEMORY": (83, 1),
    "MULTI_GPU_BOARD": (84, 0),
    "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO": (87, None),
    "PAGEABLE_MEMORY_ACCESS": (88, 1),
    "CONCURRENT_MANAGED_ACCESS": (89, 1),
    "COOPERATIVE_LAUNCH": (95, 1),
    "MAX_BLOCKS_PER_MULTIPROCESSOR": (106, 32),
}


class MemoryInfo(NamedTuple):
    free: int
    total: int


class _Displaced(threading.local):
    """The devices that this thread's `with` statements will return to."""

    def __init__(self) -> None:
        self.devices: list[_native.Displaced] = []


_displaced = _Displaced()


class Device:
    """Upper-case attributes, such as WARP_SIZE, are the driver's. `with device:` makes it current."""

    def __init__(self, native: _native.Device) -> None:
        self._native = native
        self.id = native.ordinal
        self.name = native.name
        self.compute_capability = divmod(native.architecture, 10) if native.is_gpu else _MODELLED_CAPABILITY
        self.supports_float16 = True
        self.supports_bfloat16 = self.compute_capability >= (8, 0)
        self.primary_context = Context(self)
        vars(self).update(zip(_LIMITS, native.limits, strict=True), MULTIPROCESSOR_COUNT=native.processors)

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} '{self.name}'>"

    def __getattr__(self, name: str) -> int:
        if name not in _ATTRIBUTES:
            raise AttributeError(f"a device has no attribute {name!r}", name=name)
        number, on_cpu = _ATTRIBUTES[name]
        if self._native.is_gpu:
            return self._native.attribute(number)
        if on_cpu is None:
            raise AttributeError(f"the CPU target has no {name}", name=name)
        return on_cpu

    @property
    def _device(self) -> "Device":
        """Numba's `gpus` holds wrappers, and programs reach through them."""
        return self

    @property
    def uuid(self) -> str:
        return _exports.uuid_of(self._native)

    def __enter__(self) -> None:
        _displaced.devices.append(_native.enter_device(self._native))

    def __exit__(self, *exception: object) -> None:
        _displaced.devices.pop().restore()

    def get_primary_context(self) -> "Context":
        return self.primary_context

    def reset(self) -> None:
        self.primary_context.reset()


class Context:
    """A device's primary context, which other libraries in the process share."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.deallocations = _pointers.Deallocations(device._native)

    def __getattr__(self, name: str) -> NoReturn:
        _unsupported.refuse_attribute("context", name)

    def get_ipc_handle(self, memory: _pointers.MemoryPointer) -> _ipc.IpcHandle:
        return _ipc.IpcHandle.of(memory)

    def get_memory_info(self) -> MemoryInfo:
        return MemoryInfo(*self.device._native.memory_info())

    def synchronize(self) -> None:
        self.device._native.synchronize()
        loans.return_borrowed()

    def reset(self) -> None:
        """Waits for the device. It frees the memory that has been dropped, and arrays and kernels stay valid."""
        self.synchronize()
        self.deallocations.clear()


@functools.cache
def _device(native: _native.Device) -> Device:
    return Device(native)


class _DeviceList:
    def __len__(self) -> int:
        return _native.device_count()

    def __getitem__(self, ordinal: int) -> Device:
        return self.lst[ordinal]

    def __iter__(self) -> Iterator[Device]:
        return iter(self.lst)

    def __repr__(self) -> str:
        return ", ".join(map(repr, self))

    @property
    def lst(self) -> list[Device]:
        return [_device(_native.open_device(ordinal)) for ordinal in range(len(self))]

    @property
    def current(self) -> Device | None:
        """None until this thread has used or selected a device."""
        selected = _native.selected_device()
        return None if selected is None else _device(selected)


gpus = _DeviceList()


def list_devices() -> _DeviceList:
    return gpus


def get_current_device() -> Device:
    return _device(_native.current_device())


def select_device(device_id: int) -> Device:
    """Makes a device, and its context, current in this thread."""
    device = _device(_native.open_device(device_id))
    _native.select_device(device._native)
    return device


def current_context(devnum: int | None = None) -> Context:
    return (get_current_device() if devnum is None else select_device(devnum)).primary_context


get_context = current_context


def require_context(function: Callable[_P, _R]) -> Callable[_P, _R]:
    @functools.wraps(function)
    def with_device(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        _native.current_device()
        return function(*arguments, **keywords)

    return with_device


def synchronize() -> None:
    """Waits for the current device, and raises the exception of a kernel that this thread launched."""
    current_context().synchronize()


def close() -> None:
    """Waits for this thread's device and deselects it. The context stays, as other libraries may share it."""
    if gpus.current is not None:
        current_context().reset()
    _native.select_device(None)


def cuda_error() -> str | None:
    """Why kernels cannot run, or None if they can."""
    try:
        if _native.device_count() == 0:
            _native.open_device(0)
    except (errors.CudaSupportError, errors.CudaDriverError) as error:
        return str(error)
    return None


def is_available() -> bool:
    """Whether kernels can run, be it on the CPU target."""
    return cuda_error() is None


def is_supported_version() -> bool:
    """Whether the CUDA runtime's version is supported. kukri uses none, so any will do."""
    return True


def detect() -> bool:
    """Prints the devices, and says whether there is one."""
    print(f"Found {len(gpus)} CUDA devices")
    for device in gpus:
        major, minor = device.compute_capability
        print(f"id {device.id}    {device.name}    [SUPPORTED]")
        print(f"    Compute Capability: {major}.{minor}\n    UUID: {device.uuid}")
    return len(gpus) > 0


def is_float16_supported() -> bool:
    return True


def is_bfloat16_supported() -> bool:
    return get_current_device().supports_bfloat16


def is_fp8_supported() -> bool:
    return False


class _Runtime:
    is_supported_version = staticmethod(is_supported_version)

    def __getattr__(self, name: str) -> NoReturn:
        _unsupported.refuse_attribute("runtime", name)

    def get_version(self) -> tuple[int, int]:
        """The driver's CUDA version, as kukri uses no CUDA runtime; (0, 0) on the CPU target."""
        major, rest = divmod(_native.current_device().driver_version, 1000)
        return major, rest // 10


runtime = _Runtime()

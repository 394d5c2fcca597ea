"""Compiling to PTX for other programs to load. It needs no GPU."""

from collections.abc import Callable
from typing import Any

from kukri import _unsupported, config, types
from kukri.cuda import _devices
from kukri.cuda._decorators import python_function
from kukri.cuda._overloads import Overload, capability_number
from kukri.cuda.dispatcher import CUDADispatcher, require_portable, warn

Function = Callable[..., Any]


def compile(
    pyfunc: Function,
    sig: Any,
    debug: bool | None = None,
    lineinfo: bool = False,
    device: bool = True,
    fastmath: bool = False,
    cc: tuple[int, int] | None = None,
    opt: bool | None = None,
    abi: str = "c",
    abi_info: dict[str, str] | None = None,
    output: str = "ptx",
    forceinline: bool = False,
    launch_bounds: int | tuple[int, ...] | None = None,
) -> tuple[str, types.Type]:
    """Gives the PTX and the result's type. By default it makes a device function with the C ABI."""
    if abi not in ("numba", "c"):
        raise NotImplementedError(f"Unsupported ABI: {abi}")
    if abi == "c" and not device:
        raise NotImplementedError("The C ABI is not supported for kernels")
    if output != "ptx":
        _unsupported.refuse(f"output={output!r}", "ask for output='ptx'")
    function = python_function(pyfunc)
    options = {"debug": debug, "lineinfo": lineinfo, "device": device, "fastmath": fastmath, "opt": opt}
    dispatcher = CUDADispatcher(function, [], options | {"forceinline": forceinline, "launch_bounds": launch_bounds})
    symbol = (abi_info or {}).get("abi_name", function.__name__)
    capability = capability_number(cc or config.CUDA_DEFAULT_PTX_CC)
    signature = types.as_signature(sig)
    require_portable(signature.args)
    ptx, result, messages = Overload(dispatcher, signature).emit(abi, symbol, capability)
    warn(messages)
    return ptx, types.wrap(result)


def compile_ptx(
    pyfunc: Function,
    sig: Any,
    debug: bool | None = None,
    lineinfo: bool = False,
    device: bool = False,
    fastmath: bool = False,
    cc: tuple[int, int] | None = None,
    opt: bool | None = None,
    abi: str = "numba",
    abi_info: dict[str, str] | None = None,
    forceinline: bool = False,
    launch_bounds: int | tuple[int, ...] | None = None,
) -> tuple[str, types.Type]:
    """As compile(), but by default it makes a kernel with Numba's ABI."""
    return compile(
        pyfunc, sig, debug, lineinfo, device, fastmath, cc, opt, abi, abi_info, "ptx", forceinline, launch_bounds
    )


def compile_all(pyfunc: Function, sig: Any, **options: Any) -> tuple[list[str], types.Type]:
    """As compile(), with a list of every module that is needed. Numba's default output, LTO-IR, is not supported."""
    ptx, result = compile(pyfunc, sig, **({"output": "ltoir"} | options))
    return [ptx], result


def compile_for_current_device(pyfunc: Function, sig: Any, **options: Any) -> tuple[str, types.Type]:
    return compile(pyfunc, sig, cc=_devices.get_current_device().compute_capability, **options)


def compile_ptx_for_current_device(pyfunc: Function, sig: Any, **options: Any) -> tuple[str, types.Type]:
    return compile_ptx(pyfunc, sig, cc=_devices.get_current_device().compute_capability, **options)

"""Compiling to PTX for other programs to load. It needs no GPU."""

from collections.abc import Callable
from typing import Any

from kukri import _advice, _unsupported, config, errors, types
from kukri.cuda import _devices
from kukri.cuda._decorators import python_function
from kukri.cuda._overloads import Capability, Overload
from kukri.cuda.dispatcher import CUDADispatcher, require_portable

Function = Callable[..., Any]


def compile(
    pyfunc: Function,
    sig: Any,
    debug: bool | None = None,
    lineinfo: bool = False,
    device: bool = True,
    fastmath: bool = False,
    cc: Capability | None = None,
    opt: bool | None = None,
    abi: str = "c",
    abi_info: dict[str, str] | None = None,
    output: str = "ptx",
    forceinline: bool = False,
    launch_bounds: int | tuple[int, ...] | None = None,
    boundscheck: bool = False,
) -> tuple[Any, types.Type]:
    """Gives PTX or the bytes of LTO-IR, and the result's type. By default it makes a device function with the C ABI."""
    if abi not in ("numba", "c"):
        raise NotImplementedError(f"Unsupported ABI: {abi}")
    if abi == "c" and not device:
        raise NotImplementedError("The C ABI is not supported for kernels")
    if output not in ("ptx", "ltoir"):
        raise errors.UnsupportedError(f"Unsupported output type: {output}; ask for 'ptx' or 'ltoir'")
    if output == "ltoir" and not device:
        _unsupported.refuse("a kernel as LTO-IR", "ask for output='ptx', which links with LTO-IR")
    debug = bool(config.CUDA_DEBUGINFO_DEFAULT) if debug is None else debug
    function = python_function(pyfunc)
    options: dict[str, Any] = {"debug": debug, "lineinfo": lineinfo, "device": device, "fastmath": fastmath, "opt": opt}
    options |= {"forceinline": forceinline, "launch_bounds": launch_bounds, "boundscheck": boundscheck}
    dispatcher = CUDADispatcher(function, [], options)
    symbol = (abi_info or {}).get("abi_name", function.__name__)
    signature = types.as_signature(sig)
    require_portable(signature.args)
    overload, cc = Overload(dispatcher, signature), cc or config.CUDA_DEFAULT_PTX_CC
    code, result, messages = overload.emit(abi, symbol, cc, output)
    overload.dump(abi, symbol, cc)
    _advice.from_compiler(messages)
    return code.decode() if output == "ptx" else code, types.wrap(result)


def compile_ptx(
    pyfunc: Function,
    sig: Any,
    debug: bool | None = None,
    lineinfo: bool = False,
    device: bool = False,
    fastmath: bool = False,
    cc: Capability | None = None,
    opt: bool | None = None,
    abi: str = "numba",
    abi_info: dict[str, str] | None = None,
    forceinline: bool = False,
    launch_bounds: int | tuple[int, ...] | None = None,
    boundscheck: bool = False,
) -> tuple[str, types.Type]:
    """As compile(), but by default it makes a kernel with Numba's ABI."""
    first = pyfunc, sig, debug, lineinfo, device, fastmath, cc, opt, abi, abi_info
    return compile(*first, "ptx", forceinline, launch_bounds, boundscheck)


def compile_all(pyfunc: Function, sig: Any, **options: Any) -> tuple[list[Any], types.Type]:
    """As compile(), with the code in a list, and LTO-IR by default."""
    code, result = compile(pyfunc, sig, **({"output": "ltoir"} | options))
    return [code], result


def compile_for_current_device(pyfunc: Function, sig: Any, **options: Any) -> tuple[str, types.Type]:
    return compile(pyfunc, sig, cc=_devices.get_current_device().compute_capability, **options)


def compile_ptx_for_current_device(pyfunc: Function, sig: Any, **options: Any) -> tuple[str, types.Type]:
    return compile_ptx(pyfunc, sig, cc=_devices.get_current_device().compute_capability, **options)

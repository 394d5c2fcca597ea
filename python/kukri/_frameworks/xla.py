"""As much of XLA's C interface for foreign functions, version 0, as it takes to be called with buffers and a stream."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

_METADATA, _EXECUTE, _INVALID_ARGUMENT, _CAN_BE_CAPTURED = 1, 3, 3, 1


def _struct(**fields: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


def _sized(**fields: Any) -> Any:
    return _struct(size=c_size_t, extension=c_void_p, **fields)


_Version = _sized(major=c_int, minor=c_int)
_Metadata = _struct(size=c_size_t, version=_Version, traits=c_uint32)
_Extension = _struct(size=c_size_t, kind=c_int, next=c_void_p, metadata=POINTER(_Metadata))
_Buffer = _sized(dtype=c_int, data=c_void_p, rank=c_int64, shape=POINTER(c_int64))
_Buffers = _sized(count=c_int64, kinds=c_void_p, buffers=POINTER(POINTER(_Buffer)))
_Error = _sized(message=c_char_p, code=c_int)
_Stream = _sized(context=c_void_p, stream=c_void_p)
_Function = ctypes.CFUNCTYPE(c_void_p, c_void_p)
_Api = _sized(version=_Version, internal=c_void_p, new_error=_Function, others=c_void_p * 3, get_stream=_Function)
_Frame = _sized(api=POINTER(_Api), context=c_void_p, stage=c_int, arguments=_Buffers, results=_Buffers)

Buffer = tuple[int, tuple[int, ...]]  # An address and a shape.


def _listed(given: Any) -> list[Buffer]:
    buffers = [given.buffers[i].contents for i in range(given.count)]
    return [(each.data or 0, tuple(each.shape[: each.rank])) for each in buffers]


def handler(call: Callable[[list[Buffer], list[Buffer], int | None], None], on_gpu: bool) -> Any:
    """A C function, which must be kept alive. `call` is given the arguments, the results, and on a GPU the stream."""

    def handle(address: int) -> Any:
        frame = _Frame.from_address(address)
        api = frame.api.contents
        if frame.extension and (asked := _Extension.from_address(frame.extension)).kind == _METADATA:
            metadata = asked.metadata.contents
            metadata.version.major, metadata.version.minor = 0, api.version.minor
            metadata.traits = _CAN_BE_CAPTURED if on_gpu else 0
            return None
        stream = _Stream(size=ctypes.sizeof(_Stream), context=frame.context)
        if on_gpu and (failure := api.get_stream(ctypes.addressof(stream))):
            return failure
        try:
            if frame.stage == _EXECUTE:
                call(_listed(frame.arguments), _listed(frame.results), (stream.stream or 0) if on_gpu else None)
        except BaseException as error:  # Nothing can be raised through XLA.
            text = f"{type(error).__name__}: {error}".encode(errors="replace")
            described = _Error(size=ctypes.sizeof(_Error), message=text, code=_INVALID_ARGUMENT)
            return api.new_error(ctypes.addressof(described))
        return None

    return _Function(handle)

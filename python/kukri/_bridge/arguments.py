"""The slow half of passing arguments: it tells the native packer what a class is, and adapts what is rare."""

import enum
import functools
import sys
from typing import Any

import numpy as np

from kukri import _classes, _members, _native, types
from kukri._bridge import arrays, objects, protocols, values
from kukri._bridge.known import Known
from kukri._bridge.twins import Twins


class _Kind(enum.IntEnum):
    """As Converter::Kind in packer.cpp."""

    OTHER, ARRAY, NUMPY_ARRAY, NUMPY_NUMBER, BOOL, INT, FLOAT, TUPLE, VALUE, CUPY, TORCH, COMPOUND = range(12)


_PLAIN = {bool: _Kind.BOOL, int: _Kind.INT, float: _Kind.FLOAT, np.ndarray: _Kind.NUMPY_ARRAY}
_PLAIN |= {_native.Value: _Kind.VALUE, objects.Compound: _Kind.COMPOUND}


def classify(kind: type) -> tuple[int, _native.Type | None, object]:
    """How objects of this class are passed, a type that goes with that, and how their library's stream is read."""
    if kind in _PLAIN:
        return int(_PLAIN[kind]), None, None
    if issubclass(kind, _native.Array):
        return int(_Kind.ARRAY), None, None
    if issubclass(kind, np.bool_ | np.number) and not issubclass(kind, np.timedelta64):
        _classes.refuse_operators(kind, _classes.own_methods(kind))
        return int(_Kind.NUMPY_NUMBER), types.from_dtype(kind)._type, None
    if issubclass(kind, tuple) and not issubclass(kind, enum.Enum):
        own = _classes.of_tuple(kind)
        if not own and not hasattr(kind, "_fields"):
            return int(_Kind.TUPLE), None, None
        outline = _native.Type.tuple(kind.__name__, list(getattr(kind, "_fields", ())), [])
        return int(_Kind.TUPLE), outline.overriding(own).of_class(kind.__name__, _members.tuple_number(kind)), None
    cupy = sys.modules.get("cupy")
    if cupy is not None and issubclass(kind, cupy.ndarray):
        return int(_Kind.CUPY), None, cupy.cuda.get_current_stream
    if is_tensor(kind):
        return int(_Kind.TORCH), None, _torch_stream_reader(sys.modules["torch"])
    return int(_Kind.OTHER), None, None


def is_tensor(kind: type) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and issubclass(kind, torch.Tensor)


def _torch_stream_reader(torch: Any) -> object:
    # The public function builds a Stream object, which takes as long as a launch.
    raw = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return raw or (lambda device: torch.cuda.current_stream(device).cuda_stream)


_kept_from_dynamo: list[object] = []


def _keep_from_dynamo() -> None:
    """After torch.compile has broken its graph at a launch, it would trace the Python that the launch calls."""
    if not _kept_from_dynamo and (rules := getattr(sys.modules.get("torch._dynamo"), "trace_rules", None)):
        rules.add("kukri")
        _kept_from_dynamo.append(rules)


def autograd_is_recording() -> bool:
    return bool(sys.modules["torch"].is_grad_enabled())


def mark_changed(tensor: object) -> None:
    """As PyTorch's own operations in place do, so that backward() refuses a saved tensor that has been overwritten."""
    _keep_from_dynamo()
    sys.modules["torch"].autograd.graph.increment_version(tensor)


def element_for(dtype: object) -> _native.Type:
    """Takes a dtype of NumPy's or of PyTorch's."""
    if isinstance(dtype, np.dtype):
        return types.from_dtype(dtype)._type
    element = _native.Type.named(str(dtype).removeprefix("torch."))
    if element is None:
        raise TypeError(f"kernels have no type for the dtype {dtype}")
    return element


_MOST_HOLDERS = 32
_NUMBERS = int | float | complex | np.generic
_CONSTANTS = enum.Enum | str | bytes | np.dtype


def _refusal(kind: type) -> tuple[str, str]:
    if kind is int:
        return "it fits neither int64 nor uint64", ""
    advice = "pass an array or a tuple" if issubclass(kind, list | dict | set | range) else "pass what it holds"
    return f"a kernel cannot take an object of the class '{kind.__name__}'", advice


@functools.lru_cache(maxsize=256)
def _unknown(reason: str, way_out: str) -> _native.Value:
    """The same one each time, since it becomes part of a signature."""
    return _native.Value.unknown(reason, way_out)


def _as_attribute(thing: Any, holders: tuple[int, ...]) -> object:
    """What a kernel cannot take is an error only where it reads it. `holders` are the ids of those that lead here."""
    kind = type(thing)
    if kind in (float, bool) or thing is None or (kind is int and -(2**63) <= thing < 2**64):
        return thing
    if id(thing) in holders or len(holders) >= _MOST_HOLDERS:
        return _unknown(f"it holds itself, or objects nested deeper than the limit of {_MOST_HOLDERS}", "")
    if isinstance(thing, tuple) and not isinstance(thing, enum.Enum):
        items = [_as_attribute(item, (*holders, id(thing))) for item in tuple.__iter__(thing)]
        return next((item for item in items if isinstance(item, _native.Value)), None) or tuple.__new__(kind, items)
    if isinstance(thing, np.ndarray):
        is_plain = thing.dtype.isnative and not thing.dtype.hasobject and not arrays.has_mask(thing)
        return thing if is_plain else _unknown("a kernel cannot take an array with a mask or of that dtype", "")
    if isinstance(thing, _native.Array) or hasattr(kind, "__dlpack__") or protocols.interface_of(thing) is not None:
        return thing
    if objects.is_compound(thing):
        return objects.taken_apart(thing, lambda each: _as_attribute(each, (*holders, id(thing))))
    is_taken = kind is not int and (callable(thing) or isinstance(thing, _NUMBERS | _CONSTANTS))
    return thing if is_taken else _unknown(*_refusal(kind))


class Adapter:
    """Gives the packer what it takes in place of other objects. It keeps those that become part of a signature."""

    def __init__(self) -> None:
        self._kept: set[Known] = set()
        self._twins = Twins()

    def __call__(self, thing: Any) -> object:
        _keep_from_dynamo()
        if thing is None:
            return _native.Value.none()
        if (array := arrays.as_argument(thing)) is not None:
            return array
        if isinstance(thing, _NUMBERS) and not isinstance(thing, enum.Enum):
            return values.convert(thing).value
        if objects.is_compound(thing):
            return objects.taken_apart(thing, lambda each: _as_attribute(each, (id(thing),)))
        if not (callable(thing) or isinstance(thing, _CONSTANTS)):
            raise TypeError("; ".join(_refusal(type(thing))))
        known = self._twins.convert(thing)
        self._kept.add(known)
        return known.value

"""NumPy's `__array_ufunc__` protocol, by which a pandas Series or the like takes over a ufunc's call."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kukri import types


def _takes_over(kind: type) -> bool:
    if getattr(kind, "__array_ufunc__", np.ndarray.__array_ufunc__) is np.ndarray.__array_ufunc__:
        return False
    # An array of CuPy's has the method too, for CuPy's own ufuncs. Kernels use its memory in place.
    is_shared = hasattr(kind, "__cuda_array_interface__") or hasattr(kind, "__dlpack__")
    return issubclass(kind, np.ndarray) or not is_shared


def among(operands: Sequence[Any]) -> list[Any]:
    """The operands to ask, one of each class: from left to right, but a subclass before its base."""
    found: list[Any] = []
    for operand in operands:
        if not _takes_over(type(operand)) or any(type(each) is type(operand) for each in found):
            continue
        bases = [position for position, each in enumerate(found) if isinstance(operand, type(each))]
        found.insert(min(bases, default=len(found)), operand)
    return found


def has_no_say(containers: list[Any], operands: Sequence[Any], layout: str | None) -> bool:
    """pandas and Polars take a result for one of their own shape. Alone, they also have nothing to align."""
    if layout is None or type(containers[0]).__module__.partition(".")[0] not in ("pandas", "polars"):
        return False
    positions = [position for position, each in enumerate(operands) if _takes_over(type(each))]
    cores = re.findall(r"\(.*?\)", layout)
    outputs = re.findall(r"\(.*?\)", layout.partition("->")[2])
    return len(positions) == 1 and set(outputs) != set(cores[positions[0] : positions[0] + 1])


def _unmistakable(ufunc: Any) -> Any:
    """pandas and others go by the name, and would run their own addition for a ufunc that is called `add`."""
    name = ufunc.__name__
    if name not in vars(np) and not hasattr(operator, f"__{name}__"):
        return ufunc
    renamed = object.__new__(type(ufunc))
    vars(renamed).update(vars(ufunc), __name__=f"{name} (vectorized)")
    return renamed


def hand_over(
    containers: list[Any],
    ufunc: Any,
    method: str,
    inputs: Sequence[Any],
    out: Sequence[Any],
    stream: Any,
    given: Mapping[str, Any],
) -> Any:
    """The first answer that a container gives. As in NumPy, it gets only the keywords that the caller gave."""
    keywords = dict(given)
    if any(each is not None for each in out):
        keywords["out"] = tuple(out)
    if stream:
        keywords["stream"] = stream
    for container in containers:
        if type(container).__array_ufunc__ is None:
            raise TypeError(f"an operand of the class '{type(container).__name__}' does not support ufuncs")
    for container in containers:
        answer = type(container).__array_ufunc__(container, _unmistakable(ufunc), method, *inputs, **keywords)
        if answer is not NotImplemented:
            return answer
    names = ", ".join(f"'{type(each).__name__}'" for each in containers)
    raise TypeError(f"the __array_ufunc__ of {names} does not take {ufunc.__name__}(); pass a plain array")


def type_codes(signature: types.Signature, inputs: int) -> str:
    """An entry of a ufunc's `types`, from which Polars chooses the output that it passes."""
    operands = list(signature.args)
    if len(operands) == inputs and signature.return_type is not None and signature.return_type != types.none:
        operands.append(signature.return_type)
    codes = [types.as_dtype(each.dtype if isinstance(each, types.Array) else each).char for each in operands]
    return "".join(codes[:inputs]) + "->" + "".join(codes[inputs:])

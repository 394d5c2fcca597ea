"""`typeof`, which packs a value as a launch would."""

import functools

from kukri import _native, types
from kukri._bridge import arguments, values


class _AnyKernel(_native.Kernel):
    def __init__(self) -> None:
        self._known = values.convert_afresh(lambda: None)  # type: ignore[arg-type]
        self._adapt = arguments.Adapter()
        super().__init__(self._known.value)


_any_kernel = functools.cache(_AnyKernel)


def typeof(value: object) -> types.Type:
    """The type that a value has as a kernel's argument."""
    return types.wrap(_any_kernel()._types_of((value,))[0])

"""The builders that an installed Numba's vectorize and guvectorize ask numba.cuda for, given target="cuda"."""

from typing import Any

from kukri.cuda import _ufuncs


class CUDAVectorize:
    def __init__(self, func: Any, identity: Any = None, cache: bool = False, targetoptions: Any = None) -> None:
        self._function = func
        self._options = {**(targetoptions or {}), "identity": identity, "target": "cuda"}
        self._signatures: list[Any] = []

    def add(self, sig: Any) -> None:
        self._signatures.append(sig)

    def disable_compile(self) -> None:
        """Declaring a signature has this effect already."""

    def build_ufunc(self) -> _ufuncs.Ufunc:
        made: _ufuncs.Ufunc = _ufuncs.vectorize(self._signatures, **self._options)(self._function)
        return made


class CUDAGUFuncVectorize(CUDAVectorize):
    def __init__(self, func: Any, sig: str, writable_args: Any = (), **options: Any) -> None:
        super().__init__(func, **options)
        self._options.pop("is_dynamic", None)
        self._options.setdefault("writable_args", writable_args)
        self._layout = sig

    def build_ufunc(self) -> _ufuncs.Ufunc:
        return _ufuncs.guvectorize(self._signatures, self._layout, **self._options)(self._function)

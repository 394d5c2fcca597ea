"""Ships live kernels, with their closures and host objects, in the files that `kukri compile` writes."""

import inspect
import os
from collections.abc import Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any, Literal

import numpy as np

from kukri import _advice, _native, errors, types
from kukri._bridge import values
from kukri._bridge.known import Known
from kukri.cuda._ufuncs import Reduce, Ufunc
from kukri.cuda.dispatcher import CUDADispatcher

Path = str | os.PathLike[str]


class _Shipment:
    def __init__(self) -> None:
        self.native = _native.Export()
        self.records: list[tuple[str, _native.Type]] = []
        self._named: list[Known] = []  # What signatures name must live until it has been compiled.

    def add(self, name: str, subject: object, signatures: list[Any]) -> None:
        reduces = isinstance(subject, MethodType) and subject.__func__ is Ufunc.reduce
        owner = subject.__self__ if isinstance(subject, MethodType) and reduces else subject
        if isinstance(owner, Ufunc | Reduce):
            given = [types.as_signature(each) for each in signatures]
            natives = [
                ([each._type for each in one.args], None if one.return_type is None else one.return_type._type)
                for one in given
            ]
            if not self.native.add_ufunc(name, owner._known.value, natives, reduces):
                raise ValueError(f"'{name}' has no signature: give one, as in (ufunc, 'f4(f4, f4)')")
        elif isinstance(owner, CUDADispatcher) and owner._is_kernel:
            self._add_kernel(name, owner, signatures)
        else:
            raise TypeError(f"'{name}' is {subject!r}; export takes kernels, ufuncs and reductions")

    def _add_kernel(self, name: str, kernel: CUDADispatcher, signatures: list[Any]) -> None:
        scope = {**kernel.py_func.__globals__, **inspect.getclosurevars(kernel.py_func).nonlocals}
        for label, value in scope.items():
            if isinstance(value, np.dtype) and value.names and not value.hasobject:
                self.records.append((label, types.from_dtype(value)._type))

        def find(expression: str) -> _native.Value | None:
            try:
                self._named.append(values.convert(eval(expression, scope)))
            except NameError:
                return None
            return self._named[-1].value

        for each in signatures:
            if isinstance(each, str):
                self.native.add_written(name, kernel, each, find)
            else:
                self.native.add_kernel(name, kernel, [one._type for one in types.as_signature(each).args])
        if signatures:
            return
        fault = ""
        if not kernel._declared and (annotated := _annotated_signature(kernel.py_func, scope)) is not None:
            try:
                return self.native.add_written(name, kernel, annotated, find)
            except errors.NumbaError as error:  # An annotation may be anything, such as `np.ndarray`.
                fault = f"\nIts annotations give none: {error}"
        if not kernel.signatures:
            raise ValueError(
                f"'{name}' has no signature: launch it first, or give one, as in (kernel, '(f4[::1], f4)'){fault}"
            )
        for parameters in kernel.signatures:
            self.native.add_kernel(name, kernel, [each._type for each in parameters])


def _annotated_signature(function: FunctionType, scope: dict[str, Any]) -> str | None:
    """Each annotation that is not a string gets a name in the scope."""
    texts = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.annotation is parameter.empty or parameter.kind is parameter.VAR_POSITIONAL:
            return None
        label = f"annotation_of_{name}"
        scope[label] = parameter.annotation
        texts.append(parameter.annotation if isinstance(parameter.annotation, str) else label)
    return "(" + "".join(f"{each}, " for each in texts) + ")"


def export(
    output: Path,
    kernels: Mapping[str, Any] | Sequence[Any],
    *,
    emit: Literal["library", "ptx", "cubin"] = "library",
    architectures: str | Sequence[str] = "sm_75",
    manifest: Path | None = None,
    cubins: bool = False,
) -> None:
    """Writes `output`, or for a library `output`.h and `output`.o. It needs no GPU.

    Each kernel, ufunc or reduction may be paired with a signature, or a list of them. Otherwise it has those that it
    declares; a kernel that declares none has that of its annotations, or those that it has been launched with.
    """
    targets = [architectures] if isinstance(architectures, str) else list(architectures)
    if emit not in ("library", "ptx", "cubin"):
        raise ValueError(f"emit is 'library', 'ptx' or 'cubin', not {emit!r}")
    if not targets or (emit != "library" and (len(targets) > 1 or cubins)):
        raise ValueError("a library takes one or more architectures, and cubins; PTX and a cubin take one architecture")
    if not isinstance(kernels, Mapping | list | tuple) or not kernels:
        raise TypeError("kernels must be a list of one or more, or a dict that names them")
    shipment = _Shipment()
    entries = kernels.items() if isinstance(kernels, Mapping) else [(None, each) for each in kernels]
    for given, entry in entries:
        subject, signatures = entry if isinstance(entry, tuple) and len(entry) == 2 else (entry, None)
        name = given or _name_of(subject)
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{name!r} cannot name a kernel; give a dict whose keys are identifiers")
        shipment.add(name, subject, types.listed(signatures))
    paths = os.fspath(output), "" if manifest is None else os.fspath(manifest)
    _advice.from_compiler(shipment.native.write(emit, paths[0], targets, paths[1], cubins, shipment.records))


def _name_of(subject: Any) -> str:
    if inspect.ismethod(subject):
        return f"{_name_of(subject.__self__)}_{subject.__name__}"
    return str(getattr(subject, "__name__", "kernel"))

"""Pickles kernels by value: their code and source, and the globals and cells that they name."""

import dis
import importlib
import marshal
import sys
from collections.abc import Iterator, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from kukri import _overloading, _source

_FORMAT = 1


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _is_importable(function: FunctionType) -> bool:
    module = sys.modules.get(function.__module__) if function.__module__ != "__main__" else None
    return getattr(module, function.__qualname__, None) is function


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self.name = module.__name__

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.name,)


class _Wrapping:
    """Stands in for what pickle refuses, once for each object, so that identity and cycles survive."""

    def __init__(self) -> None:
        self.functions: dict[FunctionType, ByValue] = {}

    def __call__(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            return _Module(thing)
        if isinstance(thing, FunctionType) and not _is_importable(thing):
            return self.functions.get(thing) or ByValue(thing, wrapping=self)
        if type(thing) in (tuple, list):
            return type(thing)(map(self, thing))
        return {key: self(value) for key, value in thing.items()} if type(thing) is dict else thing


class ByValue:
    """Unpickles as a copy of the function. `frozen` overrides what its free names mean now."""

    def __init__(
        self, function: FunctionType, frozen: Mapping[str, object] | None = None, wrapping: _Wrapping | None = None
    ) -> None:
        self.function, self.frozen = function, frozen or {}
        self.wrap = wrapping or _Wrapping()
        self.wrap.functions[function] = self

    def _free_values(self) -> dict[str, object]:
        function = self.function
        values = {
            name: function.__globals__[name]
            for name in _global_names(function.__code__)
            if name in function.__globals__
        }
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if cell != CellType():
                values[name] = cell.cell_contents
        return values | {name: value for name, value in self.frozen.items() if name in values}

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.function
        source = tuple(_source.source_of(function))
        shell = (_FORMAT, sys.version_info[:2]), marshal.dumps(function.__code__), source, function.__module__
        attributes = ("__name__", "__qualname__", "__doc__", "__defaults__", "__kwdefaults__")
        copied = {name: getattr(function, name) for name in attributes} | _overloading.attributes_for_copy(function)
        state = self._free_values(), copied
        # The names are filled in afterwards, as they may lead back to the function.
        return _make_function, shell, self.wrap(state), None, None, _fill_function


def _make_function(version: object, marshalled: bytes, source: tuple[str, int], module: str) -> FunctionType:
    if version != (_FORMAT, sys.version_info[:2]):
        raise ValueError("this kernel was pickled by another version of Python or of kukri; use the same on both sides")
    code = marshal.loads(marshalled)
    _source.known[code] = _source.Source(*source)
    return FunctionType(code, {"__name__": module}, closure=tuple(CellType() for _ in code.co_freevars))


def _fill_function(function: FunctionType, state: tuple[dict[str, object], dict[str, object]]) -> None:
    values, attributes = state
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    for name, value in values.items():
        if name in cells:
            cells[name].cell_contents = value
        else:
            function.__globals__[name] = value
    for name, value in attributes.items():
        setattr(function, name, value)

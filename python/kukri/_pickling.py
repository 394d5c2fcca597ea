"""Pickles kernels by value: their code and source, and the globals and cells that they name."""

import importlib
import marshal
import sys
from collections.abc import Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any

from kukri._bridge import functions, overloads, source

_FORMAT = 1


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
        values = functions.free_values(self.function)
        return values | {name: value for name, value in self.frozen.items() if name in values}

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.function
        text = tuple(source.source_of(function))
        shell = (_FORMAT, sys.version_info[:2]), marshal.dumps(function.__code__), text, function.__module__
        attributes = ("__name__", "__qualname__", "__doc__", "__defaults__", "__kwdefaults__")
        copied = {name: getattr(function, name) for name in attributes} | overloads.attributes_for_copy(function)
        state = self._free_values(), copied
        # The names are filled in afterwards, as they may lead back to the function.
        return _make_function, shell, self.wrap(state), None, None, _fill_function


def portable(thing: Any) -> Any:
    """The same, with each function in it that cannot be imported pickled by value."""
    return _Wrapping()(thing)


def _make_function(version: object, marshalled: bytes, text: tuple[str, int], module: str) -> FunctionType:
    if version != (_FORMAT, sys.version_info[:2]):
        raise ValueError("this kernel was pickled by another version of Python or of kukri; use the same on both sides")
    code = marshal.loads(marshalled)
    source.known[code] = source.Source(*text)
    return FunctionType(code, {"__name__": module}, closure=tuple(CellType() for _ in code.co_freevars))


def _fill_function(function: FunctionType, state: tuple[dict[str, object], dict[str, object]]) -> None:
    values, attributes = state
    cells = functions.cells_of(function)
    for name, value in values.items():
        if name in cells:
            cells[name].cell_contents = value
        else:
            function.__globals__[name] = value
    for name, value in attributes.items():
        setattr(function, name, value)

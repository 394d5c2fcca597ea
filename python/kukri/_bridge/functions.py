"""What a Python function holds besides its code: cells, globals and defaults."""

import dis
import functools
from types import CellType, CodeType, FunctionType


def cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def copy_of(function: FunctionType) -> FunctionType:
    """It shares the original's globals and cells."""
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def defaults_of(function: FunctionType) -> dict[str, object]:
    code = function.__code__
    last_first = reversed(code.co_varnames[: code.co_argcount])
    positional = dict(zip(last_first, reversed(function.__defaults__ or ()), strict=False))
    return positional | (function.__kwdefaults__ or {})


@functools.lru_cache(maxsize=256)
def _global_names(code: CodeType) -> tuple[str, ...]:
    names = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _global_names(constant)
    return tuple(dict.fromkeys(names))


def free_values(function: FunctionType) -> dict[str, object]:
    """What the globals and the cells that it names hold now. Builtins, and names that are not bound, are left out."""
    module = function.__globals__
    values = {name: module[name] for name in _global_names(function.__code__) if name in module}
    for name, cell in cells_of(function).items():
        try:
            values[name] = cell.cell_contents
        except ValueError:
            continue  # It is empty.
    return values

"""Runs a stand-in for an `njit` function as plain Python, with the conversions that its declarations ask for."""

import ast
import inspect
from collections.abc import Callable, Iterable
from types import CellType, CodeType, FunctionType
from typing import Any

import numpy as np

from kukri import _arguments, _native, errors, types
from kukri._bridge import declarations, functions, source

_CONVERTER = "_kukri_convert"


def _converted(value: Any, declared: types.Type | None) -> Any:
    """Integers become Python's, since Numba does not compute at a narrow width as NumPy does."""
    if isinstance(declared, types.Optional):
        return None if value is None else _converted(value, declared.dtype)
    if isinstance(declared, types.BaseTuple) and isinstance(value, tuple):
        members = [_converted(*pair) for pair in zip(value, declared.types, strict=True)]
        return tuple.__new__(type(value), members)
    if isinstance(declared, types.Boolean):
        return bool(value)
    if isinstance(declared, types.Integer):
        return (int(value) - declared.minval) % (1 << declared.bitwidth) + declared.minval
    if isinstance(declared, types.Number):
        return types.as_dtype(declared).type(value)
    return value


def _returned(value: Any, declared: types.Type | None) -> Any:
    result = _converted(value, declared)
    return result.item() if isinstance(declared, types.Number) and isinstance(result, np.generic) else result


def _type_of(value: object) -> types.Type:
    try:
        return _arguments.typeof(value)
    except TypeError:
        return declarations.ANYTHING


def _best_signature(signatures: list[types.Signature], values: Iterable[object]) -> types.Signature | None:
    given = [_type_of(value) for value in values]

    def adapted(declared: types.Type, actual: types.Type) -> _native.Type:
        if isinstance(declared, types.Array) and isinstance(actual, types.Array):
            return (actual if (declared.dtype, declared.ndim) == (actual.dtype, actual.ndim) else declared)._type
        return (actual if declared is declarations.ANYTHING else declared)._type

    fitting = [each for each in signatures if len(each.args) == len(given)]
    candidates = [list(map(adapted, each.args, given)) for each in fitting]
    best = _native.best_match(candidates, [each._type for each in given])
    return None if best is None else fitting[best]


class _Converting(ast.NodeTransformer):
    """Converts each of these variables wherever the function's own code assigns it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)

    def _conversions_of(self, *targets: ast.expr) -> list[ast.stmt]:
        names = [node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
        assigned = self.names & {name.id for name in names if isinstance(name.ctx, ast.Store)}
        return ast.parse("\n".join(f"{name} = {_CONVERTER}({name!r}, {name})" for name in assigned)).body

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            return node
        self.generic_visit(node)
        match node:
            case ast.Assign():
                return [node, *self._conversions_of(*node.targets)]
            case ast.AugAssign() | ast.AnnAssign() if node.value is not None:
                return [node, *self._conversions_of(node.target)]
            case ast.For():
                node.body[:0] = self._conversions_of(node.target)
            case ast.NamedExpr() if node.target.id in self.names:
                node.value = ast.Call(ast.Name(_CONVERTER, ast.Load()), [ast.Constant(node.target.id), node.value], [])
        return node


def _with_locals(function: FunctionType, variables: dict[str, types.Type]) -> FunctionType:
    """A copy of the function whose assignments to these variables convert."""
    code = function.__code__
    found = source.source_of(function)
    tree = ast.increment_lineno(ast.parse(found.text), found.first_line - 1)
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda))
    if isinstance(definition, ast.Lambda):
        return function  # It assigns nothing, and its parameters have been converted.
    _Converting(variables).generic_visit(definition)
    # The outer function makes the same names free as the original has, and the converter's.
    outer = ast.parse(f"def outer({', '.join((_CONVERTER, *code.co_freevars))}): pass")
    definition.name = "_kukri_converting"
    outer.body[0].body = [definition]  # type: ignore[attr-defined]
    compiled = compile(ast.fix_missing_locations(outer), code.co_filename, "exec", dont_inherit=True)
    for name in ("outer", definition.name):
        compiled = next(each for each in compiled.co_consts if isinstance(each, CodeType) and each.co_name == name)
    cells = functions.cells_of(function)
    cells[_CONVERTER] = CellType(lambda name, value: _converted(value, variables[name]))
    closure = tuple(cells[name] for name in compiled.co_freevars)
    return FunctionType(compiled.replace(co_name=code.co_name), function.__globals__, closure=closure)


def runner_of(thing: Any) -> Callable[..., Any]:
    """What a call of this stand-in runs."""
    function: FunctionType = thing.py_func
    try:
        declared = declarations.of(thing)
    except (TypeError, errors.SignatureError):
        return function  # Its signature has types that only Numba knows. No kernel can call it.
    if declared is None:
        return function
    body = _with_locals(function, declared.locals) if declared.locals else function
    parameters = inspect.signature(function, follow_wrapped=False)

    def run(*arguments: Any, **keywords: Any) -> Any:
        bound = parameters.bind(*arguments, **keywords)
        bound.apply_defaults()
        values = bound.arguments
        signature = _best_signature(declared.signatures, values.values()) if declared.signatures else None
        for name, kind in zip(values, signature.args if signature else (), strict=False):
            values[name] = _converted(values[name], kind)
        for name in values.keys() & declared.locals.keys():
            values[name] = _converted(values[name], declared.locals[name])
        return _returned(body(*bound.args, **bound.kwargs), signature.return_type if signature else None)

    return run

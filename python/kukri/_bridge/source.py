"""Finds a function's source. A candidate counts only if it compiles to the function's own bytecode."""

import __future__

import ast
import contextlib
import copy
import functools
import linecache
import os
import pickle
import sys
import threading
import warnings
import weakref
from collections import Counter
from collections.abc import Hashable, Iterator
from importlib.util import decode_source
from inspect import CO_NESTED
from types import CodeType, FunctionType
from typing import NamedTuple

from kukri._bridge import recorded
from kukri.errors import SourceError

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_FUTURE_FLAGS = __future__.annotations.compiler_flag
_REWRITTEN_BY_PYTEST = "@pytest_ar"
# Python compiles a text three times as deep as its recursion limit, and walking a tree takes several frames a level.
_DEPTH_FACTOR = 24


class Source(NamedTuple):
    """A module whose only function is the one that was asked for."""

    text: str
    first_line: int


known: weakref.WeakKeyDictionary[CodeType, Source] = weakref.WeakKeyDictionary()
_searching = threading.RLock()  # catch_warnings() must not interleave between threads.
os.register_at_fork(after_in_child=lambda: globals().update(_searching=threading.RLock()))


def _fingerprint(constant: object) -> Hashable:
    """Equal for code that does the same, wherever it stands."""
    if isinstance(constant, tuple | frozenset):
        return type(constant)(map(_fingerprint, constant))
    if not isinstance(constant, CodeType):
        return hex(constant) if type(constant) is int else repr(constant)
    code = constant
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & ~CO_NESTED
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return counts, names, code.co_code, code.co_exceptiontable, _fingerprint(code.co_consts)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _start(node: _Definition) -> _Definition | ast.expr:
    """The node whose line a code object takes as its first."""
    return node if isinstance(node, ast.Lambda) or not node.decorator_list else node.decorator_list[0]


def _definitions_in(tree: ast.AST) -> list[_Definition]:
    """Each comes before those inside it."""
    return [node for node in ast.walk(tree) if isinstance(node, _Definition)]


def _name(node: _Definition) -> str:
    return "<lambda>" if isinstance(node, ast.Lambda) else node.name


class _ExplicitSigns(ast.NodeTransformer):
    """ast.unparse() writes the constant -2 to the power x as `-2 ** x`, which means something else."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, int | float) and repr(node.value).startswith("-"):
            return ast.UnaryOp(ast.USub(), ast.Constant(-node.value))
        return node


class _Unit:
    """A text or a tree that Python may have compiled, with the code that each of its functions gives."""

    def __init__(self, source: str | recorded.Tree, flags: int) -> None:
        self.lines = source.split("\n") if isinstance(source, str) else None
        self.tree: ast.AST = ast.parse(source) if isinstance(source, str) else pickle.loads(source)
        self.flags = flags
        # A code object tells only its name and first line, so functions that share both get lines of their own.
        lines = {node: _start(node).lineno for node in _definitions_in(self.tree)}
        places = Counter((_name(node), line) for node, line in lines.items())
        sharing = [node for node, line in lines.items() if places[_name(node), line] > 1]
        sources = {inner: self._extract(inner) for node in sharing for inner in _definitions_in(node)}
        # Python takes deeper code as a text than as a tree, but the text has none of the moves below.
        self.whole = source if isinstance(source, str) and not sharing else self.tree
        step = max(lines.values(), default=0) + 1
        for number, node in enumerate(sharing, 1):
            # All of it moves, since bytecode depends on which instructions share a line.
            ast.increment_lineno(node, number * step + lines[node] - _start(node).lineno)
        self.definitions = {
            (_name(node), _start(node).lineno): (node, line, sources.get(node)) for node, line in lines.items()
        }
        self.names = {name for name, _ in self.definitions}

    def _extract(self, node: _Definition) -> Source:
        if self.lines is None:
            bare = copy.deepcopy(node)
            if not isinstance(bare, ast.Lambda):
                bare.decorator_list = []
            return Source(ast.unparse(_ExplicitSigns().visit(bare)), node.lineno)
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        if isinstance(node, ast.Lambda):
            # Offsets count bytes. What stood before it turns to spaces, so that columns stay true.
            lines[-1] = lines[-1].encode()[: node.end_col_offset].decode()
            before = len(lines[0].encode()[: node.col_offset].decode())
            lines[0] = " " * before + lines[0][before:]
            return Source("\n".join(["(", *lines, ")"]), node.lineno - 1)
        if node.col_offset > 0:
            return Source("\n".join(["if 1:", *lines, ""]), node.lineno - 1)
        return Source("\n".join([*lines, ""]), node.lineno)

    def _compile(self, tree: ast.AST | str) -> list[CodeType]:
        mode = {ast.Expression: "eval", ast.Interactive: "single"}.get(type(tree), "exec")
        flags = self.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return list(_nested(compile(tree, "<kukri>", mode, flags, dont_inherit=True)))  # type: ignore[arg-type]

    def _by_name(self, codes: list[CodeType]) -> dict[str, list[CodeType]]:
        found: dict[str, list[CodeType]] = {}
        for code in codes:
            if (code.co_name, code.co_firstlineno) in self.definitions:
                found.setdefault(code.co_name, []).append(code)
        return found

    @functools.cached_property
    def _whole(self) -> dict[str, list[CodeType]]:
        return self._by_name(self._compile(self.whole))

    @functools.cached_property
    def _piecewise(self) -> dict[str, list[CodeType]]:
        """A notebook compiles each statement alone, and the bytecode of a call depends on the imports beside it."""
        statements = self.tree.body if isinstance(self.tree, ast.Module) else []
        return self._by_name([code for each in statements for code in self._compile(ast.Module([each], []))])

    def _match(self, wanted: CodeType, codes: dict[str, list[CodeType]]) -> Source | None:
        fingerprint = _fingerprint(wanted)
        named = codes.get(wanted.co_name, [])
        entries = [(self.definitions[code.co_name, code.co_firstlineno], code) for code in named]
        for (node, _, source), code in sorted(entries, key=lambda entry: abs(entry[0][1] - wanted.co_firstlineno)):
            if _fingerprint(code) == fingerprint:
                return source or self._extract(node)
        return None

    def find(self, code: CodeType) -> Source | None:
        if code.co_name not in self.names:
            return None
        return self._match(code, self._whole) or self._match(code, self._piecewise)


_unit = functools.lru_cache(maxsize=16)(_Unit)


def _candidates(function: FunctionType) -> Iterator[str | bytes]:
    filename = function.__code__.co_filename
    yield "".join(linecache.getlines(filename, function.__globals__))
    yield from recorded.sources_for(filename)
    linecache.checkcache(filename)
    yield "".join(linecache.getlines(filename, function.__globals__))
    if filename == "<string>":
        yield from sys.orig_argv[1:]  # `python -c` is compiled before kukri can watch.


def _readable(candidate: str | bytes, name: str) -> str | recorded.Tree | None:
    """None if a glance shows that it defines nothing of this name."""
    if isinstance(candidate, recorded.Tree):
        return candidate if name.replace("<lambda>", "Lambda").encode() in bytes(candidate) else None
    text = candidate if isinstance(candidate, str) else decode_source(candidate)
    # Python normalises names that are not ASCII, so they may be spelt otherwise in the text.
    if text.isascii() and name.strip("<>") not in text:
        return None
    return text if "\n" in text else text.lstrip()  # As eval() does.


def _search(function: FunctionType) -> Source | None:
    code = function.__code__
    if _REWRITTEN_BY_PYTEST in code.co_names:
        return None
    for candidate in _candidates(function):
        try:
            readable = _readable(candidate, code.co_name)
            if readable and (source := _unit(readable, code.co_flags & _FUTURE_FLAGS).find(code)):
                return source
        except (SyntaxError, ValueError, TypeError, AttributeError):
            continue  # Not Python, or not a whole tree; so not what the function came from.
    return None


@contextlib.contextmanager
def _deeper_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(min(limit * _DEPTH_FACTOR, 2**31 - 1))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _search_at_any_depth(function: FunctionType) -> Source | None:
    # The limit is every thread's, so it is raised only for code that needs it.
    with contextlib.suppress(RecursionError):
        return _search(function)
    with contextlib.suppress(RecursionError), _deeper_recursion():
        return _search(function)
    raise SourceError(
        f"the source of '{function.__code__.co_name}' is nested too deeply for Python to read it again",
        "split its longest expression or chain of 'elif's",
    )


def _explain(function: FunctionType) -> SourceError:
    code = function.__code__
    if _REWRITTEN_BY_PYTEST in code.co_names:
        why = "pytest has rewritten its assert statements"
        way_out = "put PYTEST_DONT_REWRITE in the module's docstring, or move the function out of the test module"
    elif linecache.getlines(code.co_filename):
        why = f"{code.co_filename} has changed since it was imported"
        way_out = "reload the module, or restart the program"
    else:
        why = f"nothing keeps the text of {code.co_filename}"
        way_out = "define it in a file or a notebook, or import kukri before calling exec() or compile()"
    return SourceError(f"the source of '{code.co_name}' cannot be found: {why}", way_out)


def source_of(function: FunctionType) -> Source:
    """Raises SourceError where none can be had."""
    source = known.get(function.__code__)
    if source is None:
        # Python has already given this code's warnings once.
        with _searching, recorded.paused, warnings.catch_warnings(action="ignore"):
            source = _search_at_any_depth(function)
        if source is None:
            raise _explain(function)
        known[function.__code__] = source
    return source

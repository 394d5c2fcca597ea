"""Objects that change in place after a function has named them: copying them, and noticing."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from kukri import _native
from kukri._bridge import overloads, values
from kukri._bridge.known import Known


def is_frozen_by_compiler(thing: object) -> bool:
    """A kernel holds the elements of a host array or record, and only the address of any other array."""
    if not isinstance(thing, np.ndarray | np.void) or hasattr(thing, "__cuda_array_interface__"):
        return False
    return thing.nbytes <= _native.most_frozen_bytes


def _copy(thing: Any, copies: dict[int, Any]) -> Any:
    """Copies host arrays, and the containers that may lead to one. Anything else stays the object that it is."""
    if id(thing) in copies:
        return copies[id(thing)]
    copy = thing
    if is_frozen_by_compiler(thing):
        copy = thing.copy("A")
    elif type(thing) is list:
        copy = [_copy(item, copies) for item in thing]
    elif type(thing) is dict:
        copy = {key: _copy(value, copies) for key, value in thing.items()}
    elif isinstance(thing, tuple):
        items = [_copy(item, copies) for item in tuple.__iter__(thing)]
        if any(new is not old for new, old in zip(items, tuple.__iter__(thing), strict=True)):
            copy = tuple.__new__(type(thing), items)
    copies[id(thing)] = copy
    return copy


def snapshot_of(function: FunctionType) -> values.Scope:
    """A scope in which each name keeps what it holds when it is first read, as declared signatures need."""
    live = values.scope_of(function)
    return values.Scope(functools.cache(lambda name: _copy(live.find(name), {})), live.names)


def _answer_to(question: Callable[[], object]) -> object:
    try:
        return question()
    except Exception:
        return None  # The compiler says what is wrong, if it asks again.


class Reading:
    """All that the compiler has read of a function so far, as it is now. Compare two to see if code is still good."""

    def __init__(self, function: object) -> None:
        self.root = values.convert(function)
        self.parts: list[object] = []
        self._sources: list[values.Scope | overloads.Chooser] = []
        self._seen: set[int] = set()
        self._follow(self.root)
        self._questions = self._count_questions()

    def is_partial(self) -> bool:
        """Whether the compiler has read more since."""
        return self._count_questions() != self._questions

    def _count_questions(self) -> int:
        return sum(
            len(each.read) + len(each.asked) + len(each.inner) if isinstance(each, values.Scope) else len(each.picked())
            for each in self._sources
        )

    def _follow(self, held: object) -> None:
        if id(held) in self._seen:
            return
        if isinstance(held, Known):
            self._seen.add(id(held))
            self.parts.append(held)
            self._follow_kept(held)
        elif isinstance(held, values.Scope):
            self._seen.add(id(held))
            self._sources.append(held)
            for name in list(held.read):
                self._follow_name(held, name)
            for inner in list(held.inner):
                self._follow(inner)
            self.parts += map(_answer_to, list(held.asked))
        elif isinstance(held, overloads.Chooser):
            self._seen.add(id(held))
            self._sources.append(held)
            for picked in held.picked():
                self._follow(picked)

    def _follow_kept(self, known: Known) -> None:
        for kept in known.kept:
            if is_frozen_by_compiler(kept):
                self.parts.append(np.asarray(kept).tobytes())
            elif isinstance(kept, list | dict):
                for item in kept.values() if isinstance(kept, dict) else kept:
                    self._follow(item)
            else:
                self._follow(kept)

    def _follow_name(self, scope: values.Scope, name: str) -> None:
        try:
            known = values.convert(scope.find(name))
        except Exception:
            known = None  # The compiler says what is wrong, if it reaches the name.
        self.parts.append(known)
        self._follow(known)

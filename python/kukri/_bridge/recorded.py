"""Keeps the source that Python compiles, which is the only copy that a generated function has."""

import os
import threading
from collections import OrderedDict

_MOST_BYTES = 16 << 20


class Tree(bytes):
    """A pickled syntax tree. Its owner may go on to change the original, and compile that too."""


class _Store:
    """The newest sources that fit the budget, each once."""

    def __init__(self) -> None:
        self.entries: OrderedDict[tuple[bytes, object], int] = OrderedDict()
        self.size = 0

    def add(self, source: bytes, filename: object) -> None:
        self.size += len(source) - self.entries.pop((source, filename), 0)
        self.entries[source, filename] = len(source)
        while self.size > _MOST_BYTES and len(self.entries) > 1:
            self.size -= self.entries.popitem(last=False)[1]


class _Pause(threading.local):
    """While it is entered, what this thread compiles is not recorded."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1


# Apart, so that importing a large library cannot push out what exists nowhere else.
_from_files, _generated = _Store(), _Store()
paused = _Pause()


def record(source: object, filename: object) -> None:
    """Takes the arguments of Python's `compile` audit event. A syntax tree comes without a file name."""
    if source is None or paused.depth > 0:
        return
    marks: tuple[bytes, bytes] = b"def", b"lambda"
    if not isinstance(source, bytes):
        import pickle  # noqa: PLC0415 - `import kukri` should not pay for it.

        source, marks = Tree(pickle.dumps(source)), (b"FunctionDef", b"Lambda")
    if marks[0] not in source and marks[1] not in source:
        return
    is_file = isinstance(filename, str) and os.path.isfile(filename)
    (_from_files if is_file else _generated).add(source, filename)


def sources_for(filename: str) -> list[bytes]:
    """What may have been compiled under this name, the newest first."""
    entries = [*_from_files.entries, *_generated.entries]
    return [source for source, name in reversed(entries) if name in (filename, None)]

"""Keeps the source that Python compiles, which is the only copy that a generated function has."""

import os
import threading
from collections import deque

_MOST_BYTES = 16 << 20
_TREE_BYTES = 16 << 10  # What a syntax tree is counted as.


class _Store:
    """The newest sources that fit the budget."""

    def __init__(self) -> None:
        self.entries: deque[tuple[object, object, int]] = deque()
        self.size = 0

    def add(self, source: object, filename: object) -> None:
        size = len(source) if isinstance(source, bytes | str) else _TREE_BYTES
        self.entries.append((source, filename, size))
        self.size += size
        while self.size > _MOST_BYTES and len(self.entries) > 1:
            self.size -= self.entries.popleft()[2]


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
    if isinstance(source, bytes) and b"def" not in source and b"lambda" not in source:
        return
    is_file = isinstance(filename, str) and os.path.isfile(filename)
    (_from_files if is_file else _generated).add(source, filename)


def sources_for(filename: str) -> list[object]:
    """What may have been compiled under this name, the newest first."""
    entries = [*_from_files.entries.copy(), *_generated.entries.copy()]
    return [source for source, name, _ in reversed(entries) if name in (filename, None)]

"""The names that only kernels can use. They are whatever the compiler's table of builtins holds."""

import functools
from collections.abc import Iterable
from typing import Any

from kukri import types
from kukri._bridge import library
from kukri._bridge.known import Convertible, Known
from kukri._native import Value


class KernelName(Convertible):
    def __init__(self, path: str, value: Value) -> None:
        self._path = path
        self._known = Known(value)
        self.__name__ = path.rpartition(".")[2]

    def __getattr__(self, name: str) -> "KernelName | types.Type":
        return member(self._path, name)

    def __dir__(self) -> list[str]:
        return self._known.value.members_in_kernels()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError(f"{self._path} can only be called in a kernel, not on the host")

    def __repr__(self) -> str:
        return f"<{self._path}, for use in kernels>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find, (self._path,)


@functools.lru_cache(maxsize=1024)
def find(path: str) -> KernelName | None:
    value = None if "._" in path and not path.startswith("cuda.fp16.__") else library.member(path)
    return None if value is None else KernelName(path, value)


def member(parent: str, name: str) -> KernelName | types.Type:
    if (parent, name) == ("cuda.bf16", "bfloat16"):  # Signatures on the host name it too.
        return types.as_type("bfloat16")
    found = find(f"{parent}.{name}")
    if found is None:
        raise AttributeError(f"kukri has no {parent}.{name}", name=name)
    return found


def module_member(path: str, host_names: Iterable[str], name: str) -> Any:
    """The `__getattr__` of a module such as cuda.libdevice. Its `__all__` is listed only when somebody asks."""
    return [*host_names, *dir(find(path))] if name == "__all__" else member(path, name)

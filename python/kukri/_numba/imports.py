"""Makes `numba.cuda` and `numba_cuda_mlir` resolve to kukri, and `numba` too where Numba is not installed."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from kukri import _hooks, types
from kukri._numba.habits import Habits
from kukri._numba.presence import Presence


def _counterpart(name: str) -> ModuleType:
    """kukri's module for one of Numba's."""
    module = sys.modules["kukri"]
    for part in name.split(".")[1:]:
        member = getattr(module, part, None)
        if not isinstance(member, ModuleType):
            path = f"{module.__name__}.{part}"
            try:
                member = importlib.import_module(path)
            except ModuleNotFoundError as error:
                if error.name != path:
                    raise
                message = f"No module named {name!r}: kukri answers for this part of Numba, and has no such module"
                raise ModuleNotFoundError(message, name=name) from None
        module = member
    return module


class _Redirect:
    """Finds and loads one package of Numba's, and all below it."""

    def __init__(self, package: str) -> None:
        self.package = package

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self.package and not name.startswith(self.package + "."):
            return None
        module = _counterpart(name)
        return ModuleSpec(name, self, origin=module.__file__, is_package=hasattr(module, "__path__"))  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = _counterpart(module.__name__)
        if module.__name__ == self.package == "numba.cuda":
            # So that one of Numba's types, called on one that only numba.cuda has, gives a signature.
            importlib.import_module("numba.core.types").Type.register(types.Type)


def install() -> None:
    """Makes `numba.cuda` resolve to kukri in this process. Numba's CPU compiler, where present, keeps working."""
    if any(isinstance(finder, _Redirect) for finder in sys.meta_path):
        return
    for name in ("numba.cuda", "numba_cuda_mlir"):
        if name in sys.modules:
            raise RuntimeError(f"Numba's own {name} is already imported; call kukri.install() before importing it")
    _hooks.current = Habits()
    # A mere folder of that name is found too, as a namespace package with no origin.
    has_numba = "numba" in sys.modules or getattr(find_spec("numba"), "origin", None) is not None
    sys.meta_path[:0] = [_Redirect("numba.cuda" if has_numba else "numba"), _Redirect("numba_cuda_mlir")]
    sys.meta_path.append(Presence())

"""Answers libraries that look for the `numba_cuda` package, or its version, before they use `numba.cuda`."""

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The release whose interface kukri follows.
VERSION = "0.30.4"


class Presence:
    """It is the last finder, so an installed numba-cuda answers for itself."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, origin=__file__) if name == "numba_cuda" else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__version__=VERSION, __file__=__file__)

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Only for a search by name, so that a list of what is installed stays true."""
        if "importlib.metadata" not in sys.modules or (context.name or "").lower().replace("_", "-") != "numba-cuda":
            return

        # Whoever asks has imported it, and nobody else should wait for that.
        class Described(sys.modules["importlib.metadata"].Distribution):  # type: ignore[misc]
            def read_text(self, filename: str) -> str | None:
                return (
                    f"Metadata-Version: 2.1\nName: numba-cuda\nVersion: {VERSION}\n" if filename == "METADATA" else None
                )

            def locate_file(self, path: str) -> str:
                return path

        yield Described()

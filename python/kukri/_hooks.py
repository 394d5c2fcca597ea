"""The few decisions that a layer above the package may take over. `kukri.install()` does, with Numba's habits."""

from collections.abc import Callable, Mapping
from typing import Any


class Hooks:
    """kukri's own answers."""

    def missing_attribute(self, module: str, name: str) -> object | None:
        """What a module gives for a name that it does not have."""
        return None

    def more_error_classes(self, own: type[Exception], code: str) -> tuple[type[Exception], ...]:
        """The classes that an error with this class and code has as well."""
        return ()

    def accepts_setting(self, name: str, value: object) -> bool:
        """Whether a setting that kukri has no use for can be turned on, or off again."""
        return False

    def accepts_extension(self, stand_in: Any, arguments: tuple[object, ...]) -> bool:
        """Whether a low-level extension can be defined, so that only a kernel that uses it fails."""
        return False

    def accepts_type_class(self, kind: type) -> bool:
        """The same for a subclass of `types.Type`."""
        return False

    def on_jit(self, options: Mapping[str, Any]) -> None:
        pass

    def on_vectorize(self, options: Mapping[str, Any]) -> None:
        pass

    def on_overload(self, function: object, picker: Callable[..., Any], *hints: Any, **options: Any) -> None:
        pass

    def ufunc_result(self, out: object) -> object:
        """What a ufunc returns for an output that its caller gave."""
        return out


current = Hooks()

"""cuda.declare_device, and code in memory for `link=`."""

import io
import os
from typing import Any, NoReturn

from kukri import _unsupported, types
from kukri._bridge import library, values
from kukri._bridge.known import Convertible, Known


def _evaluate(name: str, *arguments: object) -> Known:
    function = library.function(f"kukri.cuda.{name}")
    known = [values.convert(argument) for argument in arguments]
    return Known(function.call([each.value for each in known], []), known)


def items_to_link(link: Any) -> tuple[object, ...]:
    """`link=` as the compiler takes it: a tuple of strings and LinkableCode."""
    if link is None:
        return ()
    items = link if isinstance(link, list | tuple | set | frozenset) else [link]
    return tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in items)


class LinkableCode(Convertible):
    """Code in memory. Its class says what kind."""

    def __init__(
        self,
        data: str | bytes | io.StringIO | io.BytesIO,
        name: str | None = None,
        setup_callback: object = None,
        teardown_callback: object = None,
        nrt: bool = False,
    ) -> None:
        if setup_callback or teardown_callback or nrt:
            _unsupported.refuse("callbacks or nrt=True on linked code", "pass what it needs as arguments")
        kinds = [each for each in type(self).__mro__ if each.__module__ == __name__ and each is not LinkableCode]
        if not kinds:
            raise TypeError("LinkableCode is a base class; use CUSource, PTXSource, Cubin or another of its kinds")
        self.data = data.getvalue() if isinstance(data, io.StringIO | io.BytesIO) else data
        self.name = name
        self._known = _evaluate(kinds[0].__name__, self.data, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data, self.name)


class CUSource(LinkableCode):
    """CUDA C++."""


class PTXSource(LinkableCode):
    """PTX."""


class Cubin(LinkableCode):
    """A relocatable cubin."""


class Fatbin(LinkableCode):
    """A fat binary."""


class Archive(LinkableCode):
    """A static library with relocatable device code."""


class Object(LinkableCode):
    """An object file with relocatable device code."""


class LTOIR(LinkableCode):
    """NVIDIA's IR for link-time optimisation."""


class ExternFunction(Convertible):
    """A device function that linked code defines."""

    def __init__(self, name: str, sig: Any, link: Any, use_cooperative: bool, abi: str) -> None:
        self.name = name
        self.sig = types.as_signature(sig)
        self._arguments = (name, self.sig, items_to_link(link), use_cooperative, abi)
        self._known = _evaluate("declare_device", *self._arguments)

    def __call__(self, *arguments: object) -> NoReturn:
        raise TypeError(f"'{self.name}' is linked GPU code, which only a kernel can call")

    def __reduce__(self) -> tuple[Any, ...]:
        return ExternFunction, self._arguments


def declare_device(
    name: str, sig: Any, link: Any = None, use_cooperative: bool = False, abi: str = "numba"
) -> ExternFunction:
    """Declares a function that the code in `link`, or in a kernel's own `link=`, defines.

    In Numba's ABI it returns a status and writes its result through a first parameter; `abi="c"` is a plain function.
    """
    return ExternFunction(name, sig, link, use_cooperative, abi)

"""NA, which behaves in plain Python as it does in a compiled row function."""

import sys
from typing import Any

_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift")
_OTHERS = ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert", "round", "floor", "ceil", "trunc")


class NAType:
    """The type of NA. An operator gives NA for it, and it is false."""

    # NumPy's scalars then leave an operator to this class.
    __array_ufunc__ = None

    def __bool__(self) -> bool:
        return False

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return "NA"

    def __reduce__(self) -> str:
        return "NA"

    def _propagate(self, *operands: object) -> "NAType":
        return self


for _name in (*_BINARY, *(f"r{name}" for name in _BINARY), *_OTHERS):
    setattr(NAType, f"__{_name}__", NAType._propagate)

NA: Any = NAType()


def isna(value: Any) -> bool:
    return bool(value is None or value is NA or value != value)


def notna(value: Any) -> bool:
    return not isna(value)


_FOR_PANDAS = {"NA": NA, "NaT": NA, "isna": isna, "isnull": isna, "notna": notna, "notnull": notna}


def in_place_of(thing: object) -> object:
    """What compiled code has for one of pandas' nulls or tests for them; None for anything else."""
    names = getattr(sys.modules.get("pandas"), "__dict__", {})
    return next((own for name, own in _FOR_PANDAS.items() if name in names and names[name] is thing), None)

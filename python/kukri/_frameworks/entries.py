"""kukri.torch_op and kukri.jax_op."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from kukri._frameworks.operation import Rule


def torch_op(
    subject: object,
    outputs: Mapping[str, Rule] | None = None,
    launch: Rule | None = None,
    scalars: Mapping[str, type] | None = None,
) -> Any:
    """A kernel or a ufunc as a custom operation of PyTorch, with its gradient.

    The operation takes the kernel's other arguments, and returns `outputs`. A rule takes the arguments that it names.
    An output's returns an array to be like, or (shape, dtype). `launch` returns a number of threads, or (grid, block).
    `scalars` gives int, float or bool for each number that has no such annotation or default.
    """
    return importlib.import_module("kukri._frameworks.for_torch").make(subject, outputs, launch, scalars)


def jax_op(
    subject: object,
    outputs: Mapping[str, Rule] | None = None,
    launch: Rule | None = None,
    scalars: Mapping[str, type] | None = None,
) -> Callable[..., Any]:
    """The same as torch_op, as a function of JAX's arrays."""
    made: Callable[..., Any] = importlib.import_module("kukri._frameworks.for_jax").make(
        subject, outputs, launch, scalars
    )
    return made

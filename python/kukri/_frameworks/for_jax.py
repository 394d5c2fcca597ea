"""A kernel as a foreign function of JAX."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kukri import _native, types
from kukri._frameworks import xla
from kukri._frameworks.operation import Operation, Rule, UfuncOperation, gpu_with, operation_for, run
from kukri.cuda.dispatcher import CUDADispatcher

_handlers: list[Any] = []  # XLA never lets one go.


@functools.cache
def _target(
    kernel: CUDADispatcher,
    shape: Any,
    parameters: tuple[Any, ...],
    arrays: tuple[int, ...],
    filled: tuple[int, ...],
    _: str,
) -> str:
    """Each parameter is an array's dtype or a number. XLA's arguments and results are those at `arrays` and `filled`.

    The last argument keeps apart numbers that compare equal.
    """

    def call(arguments: list[xla.Buffer], results: list[xla.Buffer], stream: int | None) -> None:
        buffers = dict(zip(arrays, arguments, strict=True)) | dict(zip(filled, results, strict=True))
        device = None if stream is None else gpu_with(max(address for address, _ in buffers.values()))
        given = list(parameters)
        for i, (address, extents) in buffers.items():
            given[i] = _native.Array(
                address, types.from_dtype(parameters[i])._type, extents, None, i not in filled, device
            )
        run(kernel, shape, given, None if device is None else device.ordinal, stream or 0)

    name = f"kukri_{os.urandom(8).hex()}"
    for platform in ("cpu", "CUDA"):
        _handlers.append(xla.handler(call, platform == "CUDA"))
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(_handlers[-1]), platform=platform)
    return name


def _launch(kernel: CUDADispatcher, shape: Any, given: Sequence[Any], filled: Sequence[int]) -> list[Any]:
    """Gives the arrays at those positions as the kernel leaves them. One that is only described starts as anything."""
    arrays = tuple(i for i, each in enumerate(given) if isinstance(each, jax.Array))
    parameters = tuple(np.dtype(each.dtype) if i in (*arrays, *filled) else each for i, each in enumerate(given))
    shape = (
        tuple(tuple(np.ravel(each).tolist()) for each in shape[:2]) + shape[2:] if isinstance(shape, tuple) else shape
    )
    call = jax.ffi.ffi_call(
        _target(kernel, shape, parameters, arrays, tuple(filled), repr(parameters)),
        [jax.ShapeDtypeStruct(given[i].shape, given[i].dtype) for i in filled],
        input_output_aliases={arrays.index(i): place for place, i in enumerate(filled) if i in arrays},
        vmap_method="sequential",
    )
    return list(call(*(given[i] for i in arrays)))


def _apply(operation: Operation, fixed: dict[str, Any], arrays: dict[str, Any]) -> list[Any]:
    outputs = [operation.parameters.index(name) for name in operation.outputs]

    def with_outputs(given: dict[str, Any], make: Callable[..., Any]) -> dict[str, Any]:
        results = operation.results(fixed | given)
        return (
            fixed
            | given
            | {
                name: make(extents, jax.dtypes.canonicalize_dtype(dtype))
                for name, (extents, dtype) in zip(operation.outputs, results, strict=True)
            }
        )

    @jax.custom_vjp  # type: ignore[misc]
    def forward(given: dict[str, Any]) -> list[Any]:
        values = with_outputs(given, jnp.zeros)
        return _launch(
            operation.kernel, operation.launch_shape(values), [values[name] for name in operation.parameters], outputs
        )

    def keep(given: dict[str, Any]) -> tuple[list[Any], Any]:
        plain = {name: each.value for name, each in given.items()}
        return forward(plain), (
            plain,
            {
                name: ()
                for name, each in given.items()
                if each.perturbed and jnp.issubdtype(each.value.dtype, jnp.inexact)
            },
        )

    def backward(kept: Any, adjoints: list[Any]) -> tuple[dict[str, Any]]:
        given, inputs = kept
        values = with_outputs(given, jax.ShapeDtypeStruct)  # XLA would make one buffer of arrays that are equal.
        # JAX's adjoint of a complex number is the conjugate of kukri's.
        seeds = {
            name: jnp.conj(each)
            for name, each in zip(operation.outputs, adjoints, strict=True)
            if not isinstance(each, jax.custom_derivatives.SymbolicZero) and jnp.issubdtype(each.dtype, jnp.inexact)
        }
        slopes = dict.fromkeys(given)
        if seeds and inputs:
            arguments = [
                *(values[name] for name in operation.parameters),
                *seeds.values(),
                *(jnp.zeros_like(given[name]) for name in inputs),
            ]
            filled = [*range(len(arguments) - len(inputs), len(arguments)), *outputs]
            made = _launch(operation.kernel_for([*seeds], [*inputs]), operation.launch_shape(values), arguments, filled)
            slopes |= zip(inputs, map(jnp.conj, made[: len(inputs)]), strict=True)
        return (slopes,)

    forward.defvjp(keep, backward, symbolic_zeros=True)
    return list(forward(arrays))


def make(
    subject: object, outputs: Mapping[str, Rule] | None, launch: Rule | None, scalars: Mapping[str, type] | None
) -> Callable[..., Any]:
    operation = operation_for(subject, outputs, launch, scalars, (np.dtype, jax.dtypes.canonicalize_dtype))
    parameters = inspect.signature(operation.kernel.py_func).parameters
    signature = inspect.Signature([parameters[name] for name in operation.arguments])

    def call(*arguments: Any, **keywords: Any) -> Any:
        given, loop = {**operation.defaults, **signature.bind(*arguments, **keywords).arguments}, None
        if isinstance(operation, UfuncOperation):
            loop, spread = operation.spread(jnp, [jnp.asarray(each) for each in given.values()])
            given = dict(zip(operation.arguments, spread, strict=True))
        for name in operation.scalars:
            if isinstance(given[name], jax.core.Tracer):
                raise TypeError(
                    f"'{name}' is a number, so it cannot be traced; make it static, or an array in the kernel"
                )
            given[name] = operation.scalars[name](given[name])
        arrays = {name: jnp.asarray(each) for name, each in given.items() if isinstance(each, jax.Array | np.ndarray)}
        results = _apply(operation, {name: each for name, each in given.items() if name not in arrays}, arrays)
        if loop is not None:
            results = [each.reshape((*loop, *each.shape[1:])) for each in results]
        return results[0] if len(results) == 1 else tuple(results)

    call.__name__ = call.__qualname__ = operation.name
    return call

"""A kernel as a custom operation of PyTorch."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from kukri import _native
from kukri._bridge.arguments import element_for
from kukri._frameworks.operation import Operation, Rule, UfuncOperation, gpu_with, operation_for, run

_SCHEMA_TYPES = {int: "SymInt", float: "float", bool: "bool"}


def _as_argument(value: Any, is_written: bool) -> Any:
    """PyTorch has been told that the operation changes no argument, so the kernel must not."""
    if not isinstance(value, torch.Tensor):
        return value
    strides = tuple(each * value.element_size() for each in value.stride())
    device = gpu_with(value.data_ptr()) if value.is_cuda else None
    return _native.Array(
        value.data_ptr(), element_for(value.dtype), tuple(value.shape), strides, not is_written, device
    )


def _plain(value: Any) -> Any:
    return value.resolve_conj().resolve_neg() if isinstance(value, torch.Tensor) else value


def _as_dtype(dtype: Any) -> Any:
    return dtype if isinstance(dtype, torch.dtype) else getattr(torch, np.dtype(dtype).name)


def _has_slope(tensor: Any) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


class _Glue:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation

    def _values(self, given: Sequence[Any]) -> tuple[dict[str, Any], tuple[int, ...] | None, Any]:
        """The arguments by name, a ufunc's broadcast shape, and the device."""
        operation, loop = self.operation, None
        if torch.autograd.forward_ad._current_level >= 0:  # PyTorch would drop the tangents.
            raise NotImplementedError(
                f"'{operation.name}' has no forward mode; use reverse mode, or kukri.jvp in a kernel"
            )
        devices = {each.device for each in given if isinstance(each, torch.Tensor)}
        if len(devices) != 1:
            raise ValueError(
                f"the tensors of '{operation.name}' must be on one device, not on {sorted(map(str, devices))}"
            )
        if (device := devices.pop()).type not in ("cpu", "cuda", "meta"):
            raise ValueError(f"'{operation.name}' cannot take tensors on {device}")
        if isinstance(operation, UfuncOperation):
            loop, given = operation.spread(torch, given)
        return operation.defaults | dict(zip(operation.arguments, given, strict=False)), loop, device

    def _run(
        self, values: Mapping[str, Any], device: Any, outputs: list[str], inputs: list[str], adjoints: list[Any]
    ) -> None:
        operation, on_gpu = self.operation, device.type == "cuda"
        held = [_plain(each) for each in (*(values[name] for name in operation.parameters), *adjoints)]
        written = [
            *(name in operation.outputs for name in operation.parameters),
            *[False] * len(outputs),
            *[True] * len(inputs),
        ]
        arguments = list(map(_as_argument, held, written))
        stream = torch.cuda.current_stream(device).cuda_stream if on_gpu else 0
        run(
            operation.kernel_for(outputs, inputs),
            operation.launch_shape(values),
            arguments,
            device.index if on_gpu else None,
            stream,
        )

    def forward(self, *given: Any, runs: bool = True) -> Any:
        values, loop, device = self._values(given)
        results = [
            torch.zeros(shape, dtype=_as_dtype(dtype), device=device) for shape, dtype in self.operation.results(values)
        ]
        if runs:
            self._run(values | dict(zip(self.operation.outputs, results, strict=True)), device, [], [], [])
        if loop is not None:
            results = [each.view((*loop, *each.shape[1:])) for each in results]
        return results[0] if len(results) == 1 else tuple(results)

    def slope_like(self, given: Any) -> Any:
        """A kernel may depend on its argument's order, as ravel() does."""
        return given.new_empty(given.shape) if isinstance(self.operation, UfuncOperation) else torch.empty_like(given)

    def backward(self, adjoints: list[Any], wanted: list[bool], *given: Any) -> list[Any]:
        operation = self.operation
        values, loop, device = self._values(given)
        outputs, seeds = [], []
        for name, adjoint, (shape, dtype) in zip(operation.outputs, adjoints, operation.results(values), strict=True):
            values[name] = torch.empty(shape, dtype=_as_dtype(dtype), device=device)  # Only its shape is used.
            if adjoint is not None and _has_slope(values[name]):
                outputs.append(name)
                seeds.append(adjoint.contiguous().view(shape))
        positions = [i for i, each in enumerate(wanted) if each]
        inputs = [operation.arguments[i] for i in positions]
        slopes = [self.slope_like(values[name]).zero_() for name in inputs]
        if outputs:
            self._run(values, device, outputs, inputs, seeds + slopes)
        if loop is None:
            return slopes
        return [
            each.view((*loop, *each.shape[1:])).sum_to_size(given[i].shape)
            for i, each in zip(positions, slopes, strict=True)
        ]


def _save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
    ctx.set_materialize_grads(False)  # An unused output adds nothing, even if its slope is infinite.
    ctx.save_for_backward(*(each if isinstance(each, torch.Tensor) else None for each in inputs))
    ctx.numbers = [None if isinstance(each, torch.Tensor) else each for each in inputs]


def make(
    subject: object, outputs: Mapping[str, Rule] | None, launch: Rule | None, scalars: Mapping[str, type] | None
) -> Any:
    conversions = (lambda dtype: np.dtype(str(dtype).removeprefix("torch."))), _as_dtype
    operation = operation_for(subject, outputs, launch, scalars, conversions)
    glue = _Glue(operation)
    # PyTorch keeps compiled graphs on disk, and knows an operation there by its name alone.
    name = f"kukri::{operation.name}_{os.urandom(6).hex()}"
    typed = [
        f"{_SCHEMA_TYPES[operation.scalars[each]] if each in operation.scalars else 'Tensor'} {each}"
        for each in operation.arguments
    ]
    defaults = [f"={operation.defaults[each]}" if each in operation.defaults else "" for each in operation.arguments]
    results = "Tensor" if len(operation.outputs) == 1 else f"({', '.join(['Tensor'] * len(operation.outputs))})"
    schema = f"({', '.join(map(str.__add__, typed, defaults))}) -> {results}"
    forward = torch.library.custom_op(name, glue.forward, mutates_args=(), schema=schema)
    forward.register_fake(lambda *given: glue.forward(*given, runs=False))
    schema = f"(Tensor?[] kukri_adjoints, bool[] kukri_wanted, {', '.join(typed)}) -> Tensor[]"
    backward = torch.library.custom_op(f"{name}_backward", glue.backward, mutates_args=(), schema=schema)
    backward.register_fake(
        lambda _, wanted, *given: [glue.slope_like(each) for each, needs in zip(given, wanted, strict=False) if needs]
    )

    def pull_back(ctx: Any, *adjoints: Any) -> tuple[Any, ...]:
        given = [
            number if tensor is None else tensor for tensor, number in zip(ctx.saved_tensors, ctx.numbers, strict=True)
        ]
        slopes = iter(backward(list(adjoints), list(ctx.needs_input_grad), *given))
        return tuple(next(slopes) if each else None for each in ctx.needs_input_grad)

    forward.register_autograd(pull_back, setup_context=_save)
    return forward

"""Picks among a factory's kernels, and the shapes of their launches, by timing them."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from kukri import _native, errors, types
from kukri._bridge import arrays, objects
from kukri.cuda.dispatcher import CUDADispatcher

Setting = Mapping[str, Any]


def _named_by(function: Callable[..., Any], setting: Setting) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return {name: value for name, value in setting.items() if takes_all or name in parameters}


def _kind_of(argument: Any) -> Hashable:
    if (array := arrays.as_argument(argument)) is not None:
        return types.wrap(array._element), *((extent - 1).bit_length() for extent in array.shape)
    if isinstance(argument, type | np.dtype):
        return (argument,)
    if isinstance(argument, tuple):
        return tuple(map(_kind_of, argument))
    if objects.is_compound(argument):
        return type(argument), _kind_of(objects.taken_apart(argument, lambda each: each).items)
    return (type(argument),)


class Autotuned:
    """Call it with the kernel's arguments. `setting` is that of the latest call, and `timings` are its rivals' too.

    `refusals` has the errors of the settings that the latest tuning passed over.
    """

    def __init__(
        self, factory: Callable[..., CUDADispatcher], settings: list[Setting], launch: Callable[..., Any]
    ) -> None:
        self.setting: Setting | None = None
        self.timings: list[tuple[Setting, float]] = []
        self.refusals: list[Exception] = []
        self._factory, self._launch, self._settings = factory, launch, settings
        self._for_factory = [_named_by(factory, each) for each in settings]
        self._for_launch = [_named_by(launch, each) for each in settings]
        self._kernels: dict[int, CUDADispatcher] = {}
        self._choices: dict[Hashable, tuple[int, list[tuple[Setting, float]]]] = {}
        for setting, first, second in zip(settings, self._for_factory, self._for_launch, strict=True):
            if unused := setting.keys() - first.keys() - second.keys():
                raise TypeError(f"neither the factory nor `launch` has a parameter '{min(unused)}'")

    def __call__(self, *arguments: Any) -> None:
        device = _native.current_device()
        kind = device.is_gpu, device.ordinal, _kind_of(arguments)
        if kind not in self._choices or (launcher := self._launcher(self._choices[kind][0], arguments)) is None:
            self._choices[kind], launcher = self._choose(arguments)
        number, self.timings = self._choices[kind]
        self.setting = self._settings[number]
        launcher(*arguments)

    def _launcher(self, number: int, arguments: tuple[Any, ...]) -> _native.Launcher | None:
        configuration = self._launch(*arguments, **self._for_launch[number])
        if configuration is None:
            return None
        if number not in self._kernels:
            first = self._for_factory.index(self._for_factory[number])
            if first not in self._kernels:
                kernel = self._factory(**self._for_factory[number])
                if not isinstance(kernel, CUDADispatcher):
                    raise TypeError(f"the factory must return a kernel from cuda.jit, not {kernel!r}")
                self._kernels[first] = kernel
            self._kernels[number] = self._kernels[first]
        return self._kernels[number][configuration]

    def _choose(self, arguments: tuple[Any, ...]) -> tuple[tuple[int, list[tuple[Setting, float]]], _native.Launcher]:
        timed: list[tuple[float, int, _native.Launcher]] = []
        self.refusals = refusals = []
        for number in range(len(self._settings)):
            if (launcher := self._launcher(number, arguments)) is None:
                continue
            is_ready = False
            try:
                _native.rehearse(launcher, arguments, False)
                is_ready = True
                timed.append((_native.rehearse(launcher, arguments, True), number, launcher))
            except Exception as error:
                error.add_note(f"It had the setting {dict(self._settings[number])}.")
                if is_ready or not isinstance(error, errors.TypingError | errors.CudaDriverError | ValueError):
                    raise
                refusals.append(error)
        if not timed:
            raise refusals[0] if refusals else ValueError("`launch` has ruled out every setting for these arguments")
        timed.sort(key=lambda each: each[:2])
        return (timed[0][1], [(self._settings[number], taken) for taken, number, _ in timed]), timed[0][2]


def autotune(
    factory: Callable[..., CUDADispatcher], settings: Iterable[Setting], launch: Callable[..., Any]
) -> Autotuned:
    """Gives a function that launches the fastest of the factory's kernels.

    Each setting is a dict, of which `factory` and `launch` get the keywords that they name. `launch` first gets the
    kernel's arguments, and returns what goes in `kernel[...]`, or None to rule the setting out. The settings are timed
    on copies, once for each device and each set of dtypes and of extents rounded up to powers of two.
    """
    listed = list(settings)
    if not listed or not all(isinstance(each, Mapping) for each in listed):
        raise TypeError("settings must be one or more dicts")
    return Autotuned(factory, listed, launch)

"""Streams and events."""

import contextlib
import operator
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

from kukri import _native

if TYPE_CHECKING:
    import asyncio

LEGACY, PER_THREAD = 1, 2


def stream_address(stream: Any) -> int:
    """The CUstream of one of ours, of an integer, or of CuPy's, PyTorch's or cuda.core's stream."""
    if isinstance(stream, Stream):
        return stream._address
    if stream is None or (type(stream) is int and stream == 0):
        return 0
    if hasattr(stream, "__cuda_stream__"):
        described = stream.__cuda_stream__
        return int((described() if callable(described) else described)[1])
    address = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    # A small number is a mistake, such as the size of shared memory in the stream's place, and would crash the driver.
    if not hasattr(address, "__index__") or not (0 <= address <= PER_THREAD or address >= 1 << 18):
        raise TypeError(f"{stream!r} is not a stream")
    return operator.index(address)


class Stream(_native.Stream):
    def __init__(
        self, address: int, owner: object = None, external: bool = False, device: _native.Device | None = None
    ) -> None:
        super().__init__(address)
        self.handle = address
        self.external = external
        self._owner = owner
        self._device = device or _native.current_device()

    def __int__(self) -> int:
        return self._address

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._address

    def __repr__(self) -> str:
        names = {
            0: "Default CUDA stream",
            LEGACY: "Legacy default CUDA stream",
            PER_THREAD: "Per-thread default CUDA stream",
        }
        own = f"{'External ' if self.external else ''}CUDA stream {self._address}"
        return f"<{names.get(self._address, own)}>"

    def synchronize(self) -> None:
        """Waits for the stream's work and for its callbacks, and raises the exception of a kernel in it."""
        self._device.synchronize_stream(self._address)

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Self, int, Any], object], arg: Any = None) -> None:
        """Calls `callback(stream, status, arg)` on another thread once the work so far is done; status 0 is success.

        Later work in the stream waits for it, so on a GPU it cannot use the GPU.
        """

        def call(status: int) -> None:
            try:
                callback(self, status, arg)
            except Exception as error:
                warnings.warn(f"Exception in stream callback: {error}", stacklevel=1)

        self._device.add_callback(self._address, call)

    def async_done(self) -> "asyncio.Future[Self]":
        """A future that gives the stream once the work so far is done, or the exception of a kernel in it."""
        import asyncio  # noqa: PLC0415 - Whoever awaits has imported it, and nobody else should pay.

        loop = asyncio.get_running_loop()
        future: asyncio.Future[Self] = loop.create_future()

        def resolve(status: int) -> None:
            if future.done():
                return  # It was cancelled, so an exception is left for the next wait.
            try:
                if status != 0:
                    self.synchronize()  # The device has failed, and this says how.
                self._device.report_stream(self._address)
            except StopIteration as error:
                future.set_exception(RuntimeError(f"a kernel raised {error!r}"))  # A future refuses that class.
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(self)

        self.add_callback(lambda stream, status, arg: loop.call_soon_threadsafe(resolve, status))
        return future


class Event:
    def __init__(self, device: _native.Device, timing: bool) -> None:
        self._device = device
        self._resource = device.create_event(timing)
        self.handle = self._resource.address
        self._stream: Stream | None = None

    def record(self, stream: Any = 0) -> None:
        self._device.record(self.handle, stream_address(stream))
        self._stream = stream if isinstance(stream, Stream) and not stream.external else None

    def query(self) -> bool:
        """Whether the work before the last record() is done."""
        return self._device.is_done(self.handle)

    def synchronize(self) -> None:
        self._device.synchronize_event(self.handle)
        if self._stream is not None:
            self._device.report_stream(self._stream._address)  # Another thread may have launched there.

    def wait(self, stream: Any = 0) -> None:
        """Makes the stream's later work wait for this event."""
        device = stream._device if isinstance(stream, Stream) else _native.current_device()
        device.wait(stream_address(stream), self.handle)

    def elapsed_time(self, evtend: "Event") -> float:
        """Milliseconds from this event to a later one."""
        return self._device.elapsed_ms(self.handle, evtend.handle)


def stream() -> Stream:
    resource = _native.current_device().create_stream()
    return Stream(resource.address, resource)


def default_stream() -> Stream:
    return Stream(0)


def legacy_default_stream() -> Stream:
    return Stream(LEGACY)


def per_thread_default_stream() -> Stream:
    return Stream(PER_THREAD)


def external_stream(ptr: int, _device: _native.Device | None = None) -> Stream:
    """Wraps a CUstream that something else owns."""
    if not isinstance(ptr, int):
        raise TypeError("ptr for external stream must be an int")
    return Stream(ptr, external=True, device=_device)


def event(timing: bool = True) -> Event:
    return Event(_native.current_device(), bool(timing))


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    return evtstart.elapsed_time(evtend)

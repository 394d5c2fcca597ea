"""Keeps other libraries' device memory alive while queued work may use it."""

import contextlib
import sys
from collections import deque

from kukri import _native, errors

# Each with an event that follows the last use of it.
_borrowed: deque[tuple[_native.Device, _native.Resource, object]] = deque()


class Loan:
    """Another library's memory. It is held until the default stream is done with it, or their pool would reuse it."""

    def __init__(self, device: _native.Device, owner: object) -> None:
        self.device, self.owner = device, owner

    def __del__(self) -> None:
        if sys is None or sys.is_finalizing() or not self.device.is_gpu:
            return
        with contextlib.suppress(errors.CudaDriverError):  # A device that is lost uses nothing.
            last_use = self.device.create_event(False)
            self.device.record(last_use.address, 0)
            _borrowed.append((self.device, last_use, self.owner))
            return_borrowed()


def return_borrowed() -> None:
    with contextlib.suppress(IndexError):
        while True:
            device, last_use, _ = entry = _borrowed.popleft()
            if not device.is_done(last_use.address):
                _borrowed.appendleft(entry)
                return

"""Reports, when the program ends, the kernels' exceptions that nothing has waited for."""

import atexit
import os
import sys

from kukri import _native

# multiprocessing runs its finalizers from the highest priority down, and its own lowest is -100.
_AFTER_OTHER_FINALIZERS = -1000


def _report() -> bool:
    """Whether there was any."""
    unheard = _native.unheard_exceptions()
    if unheard:
        _native.fail_at_exit()
    for error in unheard:
        print("kukri: a kernel failed, and the program ended without waiting for it", file=sys.stderr)
        sys.__excepthook__(type(error), error, None)
    return bool(unheard)


def _end_worker() -> None:
    if _report():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)


def _watch_worker(_: object = None) -> None:
    """A process that multiprocessing has forked ends with os._exit(), and runs none of our exit handlers."""
    import multiprocessing.util  # noqa: PLC0415 - Only a program that has imported it gets here.

    if multiprocessing.parent_process() and multiprocessing.get_start_method(allow_none=True) != "spawn":
        multiprocessing.util.Finalize(None, _end_worker, exitpriority=_AFTER_OTHER_FINALIZERS)


def _watch_if_worker() -> None:
    """For a process that is one already, and for one that is about to become one."""
    if util := sys.modules.get("multiprocessing.util"):
        _watch_worker()
        util.register_after_fork(_native, _watch_worker)


def watch() -> None:
    atexit.register(_report)
    os.register_at_fork(after_in_child=_watch_if_worker)
    _watch_if_worker()

"""Carries install() into the processes that multiprocessing starts, and into theirs."""

import functools
import multiprocessing.forkserver
import multiprocessing.spawn
from collections.abc import Iterable
from typing import Any

from kukri._numba.imports import install


class _Install:
    def __reduce__(self) -> tuple[Any, ...]:
        return install_here_and_below, ()


def _reach_children() -> None:
    """A child imports the program again, just after unpickling what multiprocessing sends it."""
    original = multiprocessing.spawn.get_preparation_data

    def with_install(name: str) -> dict[str, Any]:
        return original(name) | {"kukri": _Install()}

    multiprocessing.spawn.get_preparation_data = with_install


def _reach_fork_server() -> None:
    """The server imports a list of modules before it has any child, so one that installs has to head the list."""
    original = multiprocessing.forkserver.set_forkserver_preload

    def with_install(modules_names: Iterable[str]) -> None:
        # It would import the program before any of them. Each child does that instead.
        original(["kukri._numba.fork_server", *(name for name in modules_names if name != "__main__")])

    multiprocessing.forkserver.set_forkserver_preload = with_install
    with_install([])


@functools.cache
def install_here_and_below() -> None:
    install()
    _reach_children()
    _reach_fork_server()

"""`python -m kukri` runs a program with `numba.cuda` resolving to kukri."""

import builtins
import os
import runpy
import sys
from types import ModuleType, TracebackType

from kukri._numba import children

USAGE = """usage: python -m kukri (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]

Runs a Python program with `numba.cuda` resolving to kukri. The compiler's own command is `kukri`."""


def _set_search_folder(folder: str) -> None:
    """`python -m` has put the working folder where the program expects its own."""
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _run_as_main(source: str | bytes, filename: str, **names: object) -> None:
    """The module stays `__main__` afterwards, for the program's threads and exit handlers."""
    sys.modules["__main__"] = module = ModuleType("__main__")
    vars(module).update(names, __builtins__=builtins)
    exec(compile(source, filename, "exec"), vars(module))


def _run(words: list[str]) -> None:
    if words[0] == "-m":
        sys.argv[:] = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    elif words[0] == "-c":
        sys.argv[:] = ["-c", *words[2:]]
        _set_search_folder("")
        _run_as_main(words[1], "<string>")
    else:
        sys.argv[:] = words
        _set_search_folder(os.path.dirname(os.path.realpath(words[0])))
        path = os.path.abspath(words[0])
        if path.endswith(".py") and os.path.isfile(path):
            # runpy would leave `__file__` relative, which Python does not.
            with open(path, "rb") as file:
                source = file.read()
            _run_as_main(source, path, __file__=path, __cached__=None)
        else:
            runpy.run_path(words[0], run_name="__main__")


def _programs_part(traceback: TracebackType | None) -> TracebackType | None:
    while traceback is not None and traceback.tb_frame.f_code.co_filename in (__file__, "<frozen runpy>"):
        traceback = traceback.tb_next
    return traceback


def main(words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if not words or (words[0].startswith("-") and (words[0] not in ("-m", "-c") or len(words) == 1)):
        print(USAGE, file=sys.stderr)
        return 2
    if not words[0].startswith("-") and not os.path.exists(words[0]):
        print(f"kukri: there is no file {words[0]!r}", file=sys.stderr)
        return 2
    children.install_here_and_below()
    try:
        _run(words)
    except Exception as error:
        error.__traceback__ = _programs_part(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

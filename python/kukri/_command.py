"""The `kukri` command of an installed package, which hands over to the native one."""

import os
import signal
import sys

from kukri import _native


def main() -> None:
    program = os.path.join(os.path.dirname(_native.__file__), "bin", "kukri")
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["kukri", *sys.argv[1:]])

"""Finds the build, and runs the kukri command. KUKRI_BUILD names a build folder other than build/."""

import functools
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KUKRI_BUILD", ROOT / "build")).resolve()
# No test takes this long; it only keeps a kernel that never ends from holding up the run.
GIVE_UP_SECONDS = 300


def kukri(*words, status=0, env=None, cwd=None):
    """Runs the command, and checks its exit status."""
    done = subprocess.run(
        [BUILD / "bin" / "kukri", *map(str, words)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=GIVE_UP_SECONDS,
    )
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stderr}"
    return done


@functools.cache
def has_gpu():
    return "\ncuda 0:" in kukri("info").stdout


def build_mock(folder, without=()):
    """Builds the mock driver, and gives the environment in which a program finds it."""
    source = (ROOT / "tests" / "python" / "mock_driver" / "libcuda.c").read_text()
    for name in re.findall(r"X\((cu\w+),", (ROOT / "runtime" / "cuda" / "driver_api.hpp").read_text()):
        if f"int {name}(" not in source:
            source += f"int {name}(void) {{ return status(); }}\n"
    flags = ["-shared", "-fPIC", *(f"-D{name}=no_{name}" for name in without)]
    subprocess.run(["cc", *flags, "-xc", "-", "-o", folder / "libcuda.so.1"], input=source, text=True, check=True)
    return seen_first(folder)


def seen_first(folder):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
    return {"LD_LIBRARY_PATH": path, "KUKRI_TARGET": "auto"}

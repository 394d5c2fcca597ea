"""A seeded sample of compare.py, judged by a Python 3.14 where the machine has one."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import BUILD, GIVE_UP_SECONDS


def judge():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in [shutil.which("python3.14"), *sorted(pyenv.glob("versions/3.14.*/bin/python"))]:
        # A pyenv shim is on the path even when it leads nowhere.
        if python and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    return sys.executable


def test_the_parser_agrees_with_python():
    words = [Path(__file__).parent / "compare.py", BUILD / "bin" / "dump_trees", "--files", "30", "--mutations", "40"]
    done = subprocess.run([judge(), *words], capture_output=True, encoding="utf-8", timeout=GIVE_UP_SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr
    # Both outcomes must be common, or the sample shows nothing.
    assert sum(map(int, re.findall(r"(\d+) same tree", done.stdout))) > 500
    assert sum(map(int, re.findall(r"(\d+) both refuse", done.stdout))) > 2000
    assert int(re.search(r"library files: .*?(\d+) same tree", done.stdout)[1]) >= 5

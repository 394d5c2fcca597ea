import os
import subprocess
import sys
from pathlib import Path

from support import GIVE_UP_SECONDS


def test_a_quick_run(target):
    command = [sys.executable, Path(__file__).with_name("integer_kernels.py"), "0", "40"]
    environment = os.environ | {"KUKRI_TARGET": target}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=GIVE_UP_SECONDS)
    assert done.stdout == "40 programs agree\n", done.stderr

import re
import subprocess
import sys
from pathlib import Path

import fuzz_modules
import module_grammar
from support import BUILD, GIVE_UP_SECONDS


def test_a_quick_run():
    command = [sys.executable, Path(__file__).with_name("fuzz_modules.py"), "0", "500"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=GIVE_UP_SECONDS)
    assert done.stdout.endswith("500 modules, 0 findings, 0 with a wrong value\n"), done.stdout + done.stderr
    # Refusing everything would agree with CPython too.
    refused = {dialect: float(share) for dialect, share in re.findall(r"(\w+): .* (\S+)% refused", done.stdout)}
    assert refused["known"] == 0
    assert refused["ordinary"] == 0
    assert refused["unknown"] < 50


def test_a_wrong_value_is_found_and_reduced(monkeypatch):
    monkeypatch.setattr(sys, "meta_path", [fuzz_modules.Supplied(), *sys.meta_path])
    # Only kukri's plug-in is changed, since CPython's is compiled already.
    monkeypatch.setitem(module_grammar.MODULES, "plugin", "import cfg\ncfg.N += 11")
    kukri = fuzz_modules.Kukri(BUILD / "lib" / "libkukri.so")
    statements = ["N0 = 5", "import plugin", "L0[0] = 1"]
    assert fuzz_modules.is_wrong(kukri, statements, "cfg.N")
    assert fuzz_modules.reduced(kukri, statements, "cfg.N") == ["import plugin"]

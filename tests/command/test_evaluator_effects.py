"""Whatever code the evaluator skips, `R` is Python's value or is refused. Ordinary host code leaves it known."""

import json
import subprocess
import sys

import pytest
from support import GIVE_UP_SECONDS, kukri

START = "import contextlib, dataclasses, enum, functools, importlib, math, os, sys\nimport numpy as np\n"
KERNEL = "\ndef k(o):\n    o[0] = R\n"
LAUNCH = ["-k", "k", "--grid", 1, "--block", 1, "--target", "cpu", "o=np.zeros(1)", "--print", "o"]
MODULES = {
    "registry.py": "OPS = []\ndef register(f):\n    OPS.append(f)\n    return f",
    "plugin.py": "from registry import register\n@register\ndef double(x):\n    return 2 * x",
    "cfg.py": "N = 1\nD = {'n': 1}\ndef use_big():\n    D['n'] = 2",
    "site_cfg.py": "import cfg\ncfg.N = 2",
    "counter.py": "import registry\nCOUNT = len(registry.OPS)",
    "needs_more.py": "import cfg\ncfg.N = 3\nimport not_installed\ncfg.N = 4",
    "extra/hidden.py": "import registry\nregistry.OPS.append(0)\nN = 5",
}
# True, but not to the evaluator.
YES = "os.path.exists('m.py')"

# The evaluator must give Python's value.
SAME = {
    "inverted flag": "class F(enum.IntFlag): A = 1; B = 2; C = 4\nR = int(~(F.A | F.B))",
    "plug-in": "import registry\nimport plugin\nR = len(registry.OPS)",
    "plug-in by name": "import registry\nimportlib.import_module('plugin')\nR = len(registry.OPS)",
    "name from a plug-in": "from registry import OPS\nfrom plugin import double\nR = len(OPS)",
    "module that configures": "import cfg\nimport site_cfg\nR = cfg.N",
    "module runs at once": "import registry, counter\nregistry.OPS.append(0)\nR = counter.COUNT",
    "globals updated": "R = 1\nglobals().update({'R': 2})",
    "caught": "def check(n):\n    if n % 32: raise ValueError\nfor n in (32, 33):\n"
    "    try: check(n); R = n\n    except ValueError: pass",
    "own exception": "class E(KeyError): pass\ntry: raise E(1)\nexcept IndexError: R = 1\nexcept LookupError: R = 2",
    "missing key": "try: R = {}['n']\nexcept KeyError: R = 2\nelse: R = 3\nfinally: R += 10",
    "missing name": "try: R = later\nexcept NameError: R = 2",
    "missing import": "try: from cfg import M as R\nexcept ImportError: R = 2",
    "suppressed": "R = 0\nwith contextlib.suppress(ZeroDivisionError):\n    1 // R\n    R = 1",
    "own manager": "S = [1]\nclass M:\n    def __enter__(self): S[0] = 2\n    def __exit__(self, *e): S[0] = 3\n"
    "with M(): R = S[0]\nR += 10 * S[0]",
    "handler that exits": "try:\n    import csv, sqlite3\n    R = 1\nexcept ImportError:\n    sys.exit('no')",
    "standard module": "try:\n    import json\n    R = 1\nexcept ImportError:\n    R = 0",
    "dtype as a key": "R = {np.float32: 4}.get(np.zeros(1, 'f4').dtype, 8)",
    "dtype is no class": "R = (np.dtype('f4') is np.float32) + 2 * (np.dtype('f4') == np.float32)",
    "live view": "d = {0: 1, 1: 1, 2: 1}\nfor k, v in d.items():\n    if k + 1 in d: d[k + 1] += v\nR = d[2]",
    "private names": "class A:\n    __n = 1\n    def n(self): return self.__n\nclass B(A):\n    __n = 2\nR = B().n()",
    "renamed ClassVar": "from typing import ClassVar as CV\n@dataclasses.dataclass\n"
    "class C:\n    k: CV[int] = 7\n    n: int = 1\nR = C(3).n",
    "order of bases": "class O: n = 0\nclass A(O): pass\nclass B(O): n = 1\nclass C(O): n = 2\nclass X(A, B): pass\n"
    "class Y(A, C): pass\nclass Z(X, Y): pass\nR = Z.n",
    "conjugate of reals": "T = np.zeros(2)\nT.conj()[0] = 1\nR = T[0]",
    "cached effects": "C = [0]\n@functools.cache\ndef f(n):\n    C[0] += 1\n    return n\nf(1); f(1); f(2)\nR = C[0]",
    "full cache": "@functools.lru_cache(1)\ndef f(n): return [n]\nf(1).append(0); f(2)\nR = len(f(1))",
    "list that sees itself": "L = []\nL.extend(x for x in (1, 1, 2) if x not in L)\nR = len(L)",
    "joined flags": "class F(enum.IntFlag): A = 1; B = 2\nR = (F.A | F.B).value",
    "formatted call": "L = [1, 2]\nlabel = f'{1.5:.2f} {L.pop()}'\nR = len(L)",
    "printed": f"T = np.ones(2); D = {{'t': T}}\nprint(D, f'{{T.std():.2f}}')\nif {YES}: print(T[0], D)\nR = D['t'][0]",
    "read by NumPy": "T = np.eye(2)\nx = np.linalg.solve(T, T[0]); x[0] = 5; np.save('t.npy', T)\n"
    "assert np.allclose(T, T.T)\nR = T[0, 0]",
    "logged": "import json, logging\nD = {'n': 1}\nlogging.info('%s', D); text = json.dumps(D)\nR = D['n']",
    "looked up": "D = {'a': [1]}\nchosen = D[os.environ.get('NOT_SET', 'a')]\nprint(chosen[0] + 1)\nR = D['a'][0]",
    "main": f"T = np.ones(2)\ndef main():\n    x = T * 2; x[0] = T[1]; print(x, len(T))\nif {YES}: main()\nR = T[0]",
    "file": "with open('m.py') as f:\n    text = f.read()\n    R = 4",
    "other import": "try:\n    import not_installed\nexcept ImportError:\n    pass\nR = 1",
    "generator that asks itself": "g = (next(g, 5) for _ in (0, 1))\ntry: R = next(g)\nexcept ValueError: R = 2",
    "recursion within the limit": "def f(n): return n and 1 + f(n - 1)\nf(300)\nR = f(150)",
    "many cheap steps": "R = 0\nfor i in range(500_000): R += math.floor(i / 7)",
    "present in NumPy": "R = hasattr(np, 'float64') + 2 * hasattr(np, 'double') + 4 * hasattr(np, 'nan')",
    "errors ignored": "old = np.seterr(all='ignore')\n"
    "with np.errstate(divide='ignore', over='warn'): T = 1 / np.zeros(1)\n"
    "np.seterr(**old)\nR = T[0] + np.float32(1e300)",
    "warnings ignored": "import warnings\nwarnings.filterwarnings('ignore', 'error', category=RuntimeWarning)\n"
    "def quiet(): warnings.simplefilter(action='ignore'); np.seterr(all='ignore')\n"
    f"if {YES}: quiet()\nwith warnings.catch_warnings(): R = np.log(0)",
    "no error to raise": "import warnings\nwarnings.simplefilter('error'); np.seterr(all='raise')\n"
    "T = np.exp(-np.linspace(0, 1, 9)).astype('f4') * (np.arange(9) // 2)\nR = round(T.sum()) * np.int8(-3)",
    "error before the setting": "T = np.log(np.zeros(1))\nnp.seterr(all='raise')\nR = T[0]",
}

# Python gives a value, and the evaluator cannot know it.
UNKNOWN = {
    "optional import": "R = 0\ntry:\n    import not_installed\n    R = 1\nexcept ImportError:\n    pass",
    "else of a try": "R = 0\ntry: import not_installed\nexcept ImportError: pass\nelse: R = 1",
    "missing member": "try:\n    from math import not_there\n    R = 1\nexcept ImportError:\n    R = 0",
    "missing attribute": "try:\n    np.not_there\n    R = 1\nexcept AttributeError:\n    R = 0",
    "default of getattr": "R = getattr(math, 'not_there', None) is None",
    "environment": "R = 1\ntry:\n    os.environ['NOT_SET']\n    R = 2\nexcept KeyError:\n    pass",
    "handler's write": "C = {'n': 1}\ntry: import not_installed\nexcept ImportError: C['n'] = 2\nR = C['n']",
    "doubt in a call": "def f():\n    os.environ['NOT_SET']\n    return 1\nR = 0\ntry: R = f()\nexcept KeyError: pass",
    "doubt in a module": "import cfg\ntry: import needs_more\nexcept ImportError: pass\nR = cfg.N",
    "suppressed import": "R = 0\nwith contextlib.suppress(ImportError):\n    import not_installed\n    R = 1",
    "spread": "T = np.zeros(2)\ndef fill(t, a, b): t[0] = b\nfill(T, *np.polyfit([0, 1], [1, 3], 1))\nR = T[0]",
    "library's write": f"T = np.zeros((2, 2))\ndef init(): np.fill_diagonal(T, 1)\nif {YES}: init()\nR = T[0, 0]",
    "parameter": f"T = np.zeros(2)\ndef fill(t): t[:] = 1\ndef init(): fill(T)\nif {YES}: init()\nR = T[0]",
    "other module's function": f"import cfg\nif {YES}: cfg.use_big()\nR = cfg.D['n']",
    "alias": "P = {'a': {'n': 1}}\nchosen = P[os.environ.get('NOT_SET', 'a')]\nchosen['n'] = 5\nR = P['a']['n']",
    "alias that was taken out": "A = [1]; L = [A]\nx = L[len(os.sep) - 1]; L.pop()\nx[0] = 2\nR = A[0]",
    "out": "T = np.zeros(2)\nnp.sum(np.ones((3, 2)), axis=0, out=T)\nR = T[0]",
    "positional out": "T = np.zeros(2)\nnp.add(T, 1, T)\nR = T[0]",
    "temporary view": "T = np.ones(4)\nT.reshape(2, 2)[:, [1, 0]] *= 6\nR = T[0]",
    "comprehension": "L = [0]\n[L.append(1) for name in os.listdir('.')[:1]]\nR = len(L)",
    "generator": "C = [0]\ndef items():\n    C[0] += 1\n    yield 1\ng = items()\nC = [5]\nlist(g)\nR = C[0]",
    "early return": f"C = [0]\ndef f():\n    if {YES}: return\n    C[0] = 1\nf()\nR = C[0]",
    "early break": f"R = 0\nfor i in range(3):\n    if {YES}: break\n    R += 1",
    "default": f"A = [0]\ndef f(x=A): x[0] = 1\nif {YES}: f()\nR = A[0]",
    "class attribute": f"class C:\n    n = 0\n    def __init__(self): type(self).n += 1\nif {YES}: C()\nR = C.n",
    "special method": "C = [0]\nclass A:\n    def __round__(self, x): C[0] = x\nround(A(), 3)\nR = C[0]",
    "callback kept": "import weakref\nclass A: pass\na = A()\ndef f(): C[0] = 1\nweakref.finalize(a, f)\n"
    "C = [0]\ndel a\nR = C[0]",
    "decorator above an unknown one": "import registry\n@registry.register\n@contextlib.contextmanager\n"
    "def f(): return 1\nR = registry.OPS[0]() == 1",
    "globals": "import json\nR = 1\nglobals().update(json.loads('{\"R\": 2}'))",
    "setattr": "import cfg\nsetattr(cfg, os.environ.get('NOT_SET', 'N'), 2)\nR = cfg.N",
    "exec": "R = 1\nexec('R = 2')",
    "vars": "import cfg\nvars(cfg)['N'] = 2\nR = cfg.N",
    "sys.modules": "R = 1\nsys.modules[__name__].R = 2",
    "skipped import": f"import registry\nif {YES}: import plugin\nR = len(registry.OPS)",
    "import by an unknown name": "importlib.import_module(os.environ.get('NOT_SET', 'plugin'))\n"
    "import registry\nR = len(registry.OPS)",
    "other search path": "import registry\nsys.path.append('extra')\nimport hidden\nR = len(registry.OPS)",
    "star import": "sep = 1\nfrom os import *\nR = sep == 1",
    "NumPy's star import": "size = 1\nfrom numpy import *\nR = size == 1",
    "changed library": "math.tau = 3\nR = math.tau",
    "changed builtin": "import builtins\nbuiltins.len = lambda x: 9\nR = len([])",
    "annotation": "L = [0]\ndef f(a: L.append(1)): pass\nR = len(L)",
    "unknown slice": "N = [[0]]\nN[len(os.sep) - 1 :][0][0] = 3\nR = N[0][0]",
    "attribute that may be the class's": f"class B: s = [0]\nb = B()\nif not {YES}: b.s = [5]\nb.s[0] = 9\nR = B.s[0]",
    "metaclass": "class M(type):\n    def __init__(cls, *_): cls.n = 2\nclass C(metaclass=M): n = 1\nR = C.n",
    "equal views": "R = {'a': 1, 'b': 2}.keys() == {'b': 1, 'a': 2}.keys()",
    "NaN in a list": "R = np.nan in [np.nan]",
    "equal numbers": "a = 1000; b = 999; R = a is b + 1",
    "layout": "T = np.roll(np.zeros((2, 2), order='F'), 1, 0)\nT.ravel()[0] = 1\nR = T[0, 0]",
    "read-only": "T = np.zeros(1); T.setflags(write=False)\ntry: T[0] = 1\nexcept ValueError: pass\nR = T[0]",
    "field out of place": "@dataclasses.dataclass\nclass C:\n"
    "    a: int = dataclasses.field(default=0, init=not os.sep)\n    b: int = 1\nR = C(3).b",
    "operator of an escaped instance": "import heapq\nclass A:\n    def __add__(self, x): x[0] = 1\n"
    "a = A(); L = [0]; heapq.heappush([], a)\n[a, a][len(os.sep) :][0] + L\nR = L[0]",
    "deep recursion": "def f(n):\n    if n: f(n - 1)\n    return 1\nR = f(300)",
}
for name in ["float", "float_", "int", "complex", "complex_", "bool8", "bfloat16", "Inf", "NaN"]:
    UNKNOWN |= {
        f"hasattr of {name}": f"R = hasattr(np, '{name}')",
        f"default for {name}": f"R = getattr(np, '{name}', None) is None",
        f"reading {name}": f"R = 0\ntry: np.{name}; R = 1\nexcept AttributeError: pass",
        f"getattr of {name}": f"R = 0\ntry: getattr(np, '{name}'); R = 1\nexcept AttributeError: pass",
        f"importing {name}": f"R = 0\ntry: from numpy import {name}; R = 1\nexcept ImportError: pass",
    }
for name in ["float_", "NaN", "not_there"]:
    UNKNOWN[f"{name} by a star"] = f"from numpy import *\nR = 0\ntry: {name}; R = 1\nexcept NameError: pass"
for setting in [
    "np.seterr(all='raise')",
    "np.seterr('raise')",
    "np.seterr(**{'divide': 'raise'})",
    "np.errstate(divide='raise').__enter__()",
    "np.seterr(all=os.environ.get('NOT_SET', 'raise'))",
    f"if {YES}: np.seterr(divide='raise')",
    "old = np.geterr(); old['divide'] = 'raise'; np.seterr(**old)",
    "old = np.seterr(); old.update(divide='raise'); np.seterr(**old)",
    "functools.partial(np.seterr, all='raise')()",
    "np.seterrcall(lambda *_: 1 / 0); np.seterr(all='call')",
    "warnings.simplefilter('error')",
    "warnings.filterwarnings(action='error', category=RuntimeWarning)",
    "from warnings import simplefilter as s; s('error')",
    "warnings.catch_warnings(action='error').__enter__()",
]:
    UNKNOWN[setting] = f"import warnings\n{setting}\nR = 0\ntry: np.ones(2) / 0; R = 1\nexcept Exception: pass"

RAISING = {
    "assert": ("R = 33\nassert R % 32 == 0, 'odd'", "AssertionError: odd"),
    "raise": ("R = 33\ndef check(n):\n    if n % 32: raise ValueError('bad')\ncheck(R)", "ValueError: bad"),
    "exit": ("R = 33\nif R % 32: sys.exit('bad')", "SystemExit: bad"),
    "division": ("R = 0\nSTEP = 1 / R", "ZeroDivisionError"),
    "other handler": ("R = 0\ntry: [][R]\nexcept KeyError: pass", "IndexError"),
    "raised again": ("R = 0\ntry: {}[R]\nexcept KeyError: raise", "KeyError"),
    "name": ("R = 0\nprint(RR)", "NameError"),
}


def in_python(folder, source):
    (folder / "extra").mkdir()
    for name, text in (MODULES | {"m.py": START + source + KERNEL}).items():
        (folder / name).write_text(text)
    command = [sys.executable, "-B", "-c", "import m; print(f'\\no = [{float(m.R)}]')"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=GIVE_UP_SECONDS)


@pytest.mark.parametrize("name", SAME)
def test_the_value_is_pythons(name, tmp_path):
    expected = in_python(tmp_path, SAME[name]).stdout.splitlines(keepends=True)[-1]
    assert kukri("run", "m.py", *LAUNCH, cwd=tmp_path).stdout == expected


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_cannot_be_known_is_refused(name, tmp_path):
    assert in_python(tmp_path, UNKNOWN[name]).returncode == 0
    assert "is not known at compile time" in kukri("run", "m.py", *LAUNCH, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("name", RAISING)
def test_a_file_that_raises_is_refused(name, tmp_path):
    source, message = RAISING[name]
    assert in_python(tmp_path, source).returncode == 1
    assert f"this raises {message}" in kukri("run", "m.py", *LAUNCH, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    f()\n    return 1\nR = f()",
        "def f():\n    f(); f()\ndef g():\n    global R\n    f()\n    R = 1\ng()",
        "with np.errstate(all='raise'): R = np.float64(1) / 0",
        "R = np.float(1)",
        "R = np.ones(1, 'float_')[0]",
    ],
)
def test_what_raises_in_python_has_no_value(source, tmp_path):
    assert in_python(tmp_path, source).returncode == 1
    assert "error" in kukri("run", "m.py", *LAUNCH, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(("status", "result"), [("len(os.sep) - 1", "o = [3.0]\n"), ("0", "o = [3.0]\n"), ("2", "")])
def test_a_script_may_end_with_an_exit(status, result, tmp_path):
    (tmp_path / "m.py").write_text(f"{START}R = 3{KERNEL}sys.exit({status})\n")
    assert kukri("run", "m.py", *LAUNCH, cwd=tmp_path, status=0 if result else 1).stdout == result


def test_a_declared_kernel_keeps_the_elements_that_a_table_had(tmp_path):
    (tmp_path / "m.py").write_text(
        "import numpy as np\nfrom kukri import cuda\nT = np.ones(1)\n"
        "@cuda.jit('(float64[::1],)')\ndef k(o):\n    o[0] = T[0]\nT[0] = 2\n"
    )
    assert kukri("run", "m.py", *LAUNCH, cwd=tmp_path).stdout == "o = [1.0]\n"


def test_plots_leave_a_table_known(tmp_path):
    (tmp_path / "m.py").write_text(
        "import numpy as np\nimport matplotlib.pyplot as plt\nT = np.arange(3.0)\nfigure, axes = plt.subplots(2)\n"
        "for each, row in zip(axes, [T, T]): each.plot(row)\naxes[0].imshow(T); plt.plot(T, T); plt.show()\nR = T[2]"
        + KERNEL
    )
    assert kukri("run", "m.py", *LAUNCH, cwd=tmp_path).stdout == "o = [2.0]\n"


def test_a_package_runs_before_its_module(tmp_path):
    (tmp_path / "pack").mkdir()
    (tmp_path / "pack" / "__init__.py").write_text("BASE = 4\nfrom .m import k")
    (tmp_path / "pack" / "m.py").write_text("from . import BASE\nR = BASE + 1" + KERNEL)
    assert kukri("run", "pack/m.py", *LAUNCH, cwd=tmp_path).stdout == "o = [5.0]\n"


@pytest.mark.parametrize(
    ("cell", "result"),
    [
        ("  R = 2", "o = [2.0]\n"),
        (">>> R = 2", "o = [2.0]\n"),
        ("pip install numba", "o = [1.0]\n"),
        ("%timeit -n 3 print(R)", "o = [1.0]\n"),
        ("%run cfg.py", ""),
        ("%store -r R", ""),
        ("run cfg.py", ""),
        ("%%timeit\nT[0] = 2", ""),
    ],
)
def test_a_notebook_keeps_what_a_cell_may_do(cell, result, tmp_path):
    sources = ["R = 1; T = [0]", cell, "R += T[0]" + KERNEL]
    notebook = {"cells": [{"cell_type": "code", "source": source} for source in sources], "nbformat": 4}
    (tmp_path / "n.ipynb").write_text(json.dumps(notebook))
    assert kukri("run", "n.ipynb", *LAUNCH, cwd=tmp_path, status=0 if result else 1).stdout == result

"""`--emit library` and `--manifest`. test_install.py builds programs with the libraries."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from support import ROOT, has_gpu, kukri

SOURCES = ROOT / "tests" / "command" / "libraries"


def test_a_library_is_reproducible_and_has_one_symbol(tmp_path):
    for name in "ab":
        shutil.copytree(SOURCES, tmp_path / name)
        kukri("compile", "second.py", "--emit", "library", "-o", "lib", "--cubins", cwd=tmp_path / name)
    for name in ("lib.o", "lib.h"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    listed = subprocess.check_output(["nm", "--defined-only", "-gj", tmp_path / "a" / "lib.o"], text=True)
    assert re.fullmatch(r"kukri_kernels_lib_[0-9a-f]{12}\n", listed)

    # Otherwise a stale header would link, and pass the wrong arguments.
    kukri("compile", "second.py", "--emit", "library", "-o", "lib", "-s", "(f8[::1], f8)", cwd=tmp_path / "b")
    assert listed.strip() in (tmp_path / "a" / "lib.h").read_text()
    assert listed.strip() not in (tmp_path / "b" / "lib.h").read_text()


def test_a_name_outside_ascii_is_spelt_as_in_the_ptx(tmp_path):
    (tmp_path / "k.py").write_text("def größe():\n    pass\n", encoding="utf-8")
    (entry,) = re.findall(r"\.entry (\w+)", kukri("compile", tmp_path / "k.py", "-k", "größe").stdout)
    kukri("compile", tmp_path / "k.py", "-k", "größe", "--emit", "library", "-o", tmp_path / "lib")
    assert f" lib_{entry}(" in (tmp_path / "lib.h").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("--emit library", "needs -o NAME"),
        ("--emit library -o my-lib", "cannot be called 'my-lib'"),
        ("--emit library -o class", "cannot be called 'class'"),
        ("--emit library -o lib --abi numba", "kukri's own ABI"),
        ("--emit library -o lib --arch sm_75 --arch sm_11", "no architecture 'sm_11'"),
        ("--cubins", "--cubins is for --emit library"),
        ("--emit ir --manifest m.json", "--manifest describes kernels"),
        ("--depfile d", "--depfile needs -o"),
    ],
)
def test_wrong_flags_write_nothing(tmp_path, flags, text):
    assert text in kukri("compile", SOURCES / "second.py", *flags.split(), status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    """The PTX of first.py, and its manifest's kernels by their entries."""
    path = tmp_path_factory.mktemp("manifest") / "manifest.json"
    ptx = kukri("compile", SOURCES / "first.py", "--manifest", path).stdout
    manifest = json.loads(path.read_text())
    assert (manifest["version"], manifest["architectures"]) == (1, ["sm_75"])
    return ptx, {kernel["entry"]: kernel for kernel in manifest["kernels"]}


def test_the_manifest_agrees_with_the_ptx(described):
    ptx, kernels = described
    entries = dict(re.findall(r"\.entry (\w+)\((.*?)\)", ptx, re.DOTALL))
    assert list(entries) == list(kernels) == ["fill", "fill_2", "double", "maths", "lookup"]
    for entry, parameters in entries.items():
        sizes = [int(bits) // 8 for bits in re.findall(r"\.param \.[bfsu](\d+)", parameters)]
        laid_out = np.dtype([(str(i), f"u{size}") for i, size in enumerate(sizes)], align=True)
        expected = [(dtype.itemsize, offset) for dtype, offset in laid_out.fields.values()]
        assert [(each["size"], each["offset"]) for each in kernels[entry]["parameters"]] == expected
    addresses = [each for each in kernels["double"]["parameters"] if each["role"] == "data"]
    assert [(each["name"], each["dtype"], each["layout"], each["written"]) for each in addresses] == [
        ("out", "float64", "F", True),
        ("device", "int16", "strided", False),
    ]


def argument_for(parameter, values):
    value, role = values[parameter["name"]], parameter["role"]
    if role == "data":
        return np.uint64(value.data.ptr)
    if role in ("extent", "stride"):
        value = (value.shape if role == "extent" else value.strides)[parameter["axis"]]
    elif role in ("real", "imag"):
        value = getattr(value, role)
    return np.dtype(parameter["type"]).type(value)


def test_cupy_launches_the_ptx_by_the_manifest(described, tmp_path):
    if not has_gpu():
        pytest.skip("no GPU")
    cupy = pytest.importorskip("cupy")
    ptx, kernels = described
    (tmp_path / "first.ptx").write_text(ptx)
    host = np.arange(24, dtype=np.int16).reshape(3, 8)
    out = cupy.asarray(np.zeros((3, 4), order="F"), order="F")
    values = {"out": out, "device": cupy.asarray(host)[:, ::2], "pair_0": True, "pair_1": 200, "z": 9 + 0.5j}
    arguments = tuple(argument_for(parameter, values) for parameter in kernels["double"]["parameters"])
    cupy.RawModule(path=str(tmp_path / "first.ptx")).get_function("double")((1,), (3, 4), arguments)
    assert out.get().tolist() == (-2 * host[:, ::2] + 200.5).tolist()


RAISING = """
from kukri import cuda

@cuda.jit("(int64,)")
def first(n):
    assert n > 0, "not positive"

@cuda.jit("(int64,)")
def second(n):
    if cuda.grid(1) == 40:
        raise KeyError(f"{n} is wrong")
"""


@pytest.fixture
def raising(tmp_path):
    (tmp_path / "k.py").write_text(RAISING)
    kukri("compile", "k.py", "-o", "k.ptx", "--manifest", "k.json", cwd=tmp_path)
    return json.loads((tmp_path / "k.json").read_text())["failures"]


def test_the_manifest_lists_what_can_be_raised(raising, tmp_path):
    assert raising["sites"] == [
        {"exception": "AssertionError", "message": ["not positive"], "file": "k.py", "line": 6},
        {"exception": "KeyError", "message": ["", {"type": "int64"}, " is wrong"], "file": "k.py", "line": 11},
    ]
    assert raising["symbol"] in (tmp_path / "k.ptx").read_text()


def test_cupy_hears_of_an_exception_by_the_manifest(raising, tmp_path):
    if not has_gpu():
        pytest.skip("no GPU")
    cupy = pytest.importorskip("cupy")
    module = cupy.RawModule(path=str(tmp_path / "k.ptx"))
    record, flags = cupy.zeros(raising["record"]["item_size"], "u1"), cupy.zeros(raising["flags_size"], "u1")
    channel = cupy.ndarray(2, "u8", module.get_global(raising["symbol"]))
    channel.set(np.array([record.data.ptr, flags.data.ptr], "u8"))
    module.get_function("second")((2,), (32,), (np.int64(-5),))
    fields = raising["record"]["fields"]
    seen = {each["name"]: record.get()[each["offset"] :].view(each["dtype"])[0] for each in fields}
    assert seen == {"complete": 1, "site": 1, "block": 1, "thread": 8, "values": -5}

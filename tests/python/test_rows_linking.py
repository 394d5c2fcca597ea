"""A row function's PTX links into a CUDA C++ kernel."""

import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import kukri
import pytest
import support
from kukri import NA

pa = pytest.importorskip("pyarrow")

SCHEMA = pa.schema({"n": pa.int32(), "unread": pa.binary(), "name": pa.string()})


def score(row, scale):
    return row.n * scale + len(row.name) + 10 * row.name.startswith("ab")


def build_engine(folder, capability):
    if shutil.which("nvcc") is None:
        pytest.skip("no nvcc")
    for abi in ("c", "numba"):
        ptx = kukri.rows.compile_ptx(score, SCHEMA, 0.0, symbol=f"in_{abi}", abi=abi, cc=capability)
        (folder / f"{abi}.ptx").write_text(ptx)
    nvcc = ["nvcc", "-arch=sm_{}{}".format(*capability)]
    source = Path(__file__).parent / "linked_rows" / "engine.cu"
    subprocess.run([*nvcc, "-dc", "c.ptx", "numba.ptx", source], cwd=folder, check=True)
    subprocess.run([*nvcc, "c.o", "numba.o", "engine.o", "-o", "engine"], cwd=folder, check=True)
    return folder / "engine"


@pytest.mark.parametrize("abi", ["c", "numba"])
def test_the_ptx_is_one_function_with_the_chosen_name(abi):
    ptx = kukri.rows.compile_ptx(score, SCHEMA, 0.0, symbol="udf_7", abi=abi)
    functions = [line for line in ptx.splitlines() if ".func" in line]
    assert len(functions) == 1
    assert functions[0].startswith(".visible .func")
    assert " udf_7(" in functions[0]


def test_what_cannot_be_linked_is_refused():
    with pytest.raises(ValueError, match="'a b' cannot be a PTX symbol"):
        kukri.rows.compile_ptx(score, SCHEMA, 0.0, symbol="a b")
    with pytest.raises(TypeError, match="extra arguments are numbers and times"):
        kukri.rows.compile_ptx(score, SCHEMA, "text", symbol="f")


def test_the_command_names_a_device_function(tmp_path):
    (tmp_path / "f.py").write_text("def twice(x):\n    return 2 * x\n")
    words = ["compile", tmp_path / "f.py", "--device", "-k", "twice", "-s", "(float64,)", "--symbol", "udf_7"]
    assert " udf_7(" in support.kukri(*words).stdout
    assert "--symbol names one entry" in support.kukri(*words, "-s", "(int64,)", status=1).stderr


def test_an_engine_runs_the_linked_function(gpu, tmp_path):
    engine = build_engine(tmp_path, kukri.cuda.get_current_device().compute_capability)
    printed = subprocess.check_output([engine], text=True, timeout=support.GIVE_UP_SECONDS)
    rows = [(0, "a"), (1, "né"), (NA, "abc"), (3, "abcd")]
    expected = [score(SimpleNamespace(n=n, name=name), 0.5) for n, name in rows]
    assert [float(line) for line in printed.split()] == 2 * [-1 if each is NA else each for each in expected]

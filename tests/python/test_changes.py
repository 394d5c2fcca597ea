"""What is compiled after an object has changed in place sees the change, and what was compiled before does not."""

import pickle
import types as python_types
from collections import namedtuple

import kukri
import numpy as np
import pytest
from kukri import cuda
from kukri.extending import overload
from test_interop import Interface
from test_scopes import run


def calling(helper):
    def kernel(out):
        out[0] = helper(1)

    return cuda.jit(kernel)


@pytest.mark.parametrize("decorate", [lambda f: f, kukri.njit, cuda.jit(device=True)], ids=["plain", "njit", "device"])
def test_reloaded_code_and_defaults(target, decorate):
    def helper(x, step=1):
        return x + step

    def edited(x, step=1):
        return x - 10 * step

    decorated = decorate(helper)
    first = calling(decorated)
    assert run(first) == [helper(1)]
    helper.__code__ = edited.__code__
    assert (run(first), run(calling(decorated))) == ([2], [helper(1)])
    helper.__defaults__ = (5,)
    first.recompile()
    assert run(first) == [helper(1)] == [-49]


def test_an_overload_that_is_added_or_reloaded_later():
    def helper(x):
        return 1

    def picker(x):
        return lambda x: 2

    def edited(x):
        return lambda x: 3

    kernels = [calling(helper)]
    results = run(kernels[0])
    overload(helper)(picker)
    kernels.append(calling(helper))
    results += run(kernels[1])
    picker.__code__ = edited.__code__
    assert results + run(calling(helper)) == [1, 2, 3]


def test_a_resized_array(target):
    table = np.arange(4.0)

    def total(out):
        out[0] = table.sum() + 1e9 * table.ndim

    first = cuda.jit(total)
    assert run(first) == [1e9 + 6]
    table.resize((100, 100), refcheck=False)
    table[:] = 2
    assert (run(first), run(cuda.jit(total))) == ([1e9 + 6], [2e9 + 20_000])


def test_a_device_array_that_has_moved(target):
    one, other = cuda.to_device(np.ones(1)), cuda.to_device(np.full(3, 5.0))
    table = Interface(one)

    def total(out):
        out[0] = table.sum()

    first = cuda.jit(total)
    assert run(first) == [1]
    table.__cuda_array_interface__ = other.__cuda_array_interface__
    assert run(cuda.jit(total)) == [15]


def test_declared_signatures_keep_what_was_there(target):
    weights, record = np.zeros(1), np.zeros(1, [("w", "f8")])[0]
    nested = namedtuple("Nested", "tables")({"all": [weights]})
    settings = python_types.SimpleNamespace(scale=0, table=weights)

    def helper():
        return weights[0] * settings.scale

    def direct(x):
        return x + weights[0] + 10 * record["w"] + 100 * nested.tables["all"][0][0]

    def indirect(out):
        out[0] = helper() + settings.table[0]

    made = []
    for weight in (1, 2):
        weights[:] = record["w"] = settings.scale = weight
        indirect(expected := [0])
        made.append((cuda.jit("f8(f8)", device=True)(direct), kukri.vectorize(["f8(f8)"], target="cuda")(direct)))
        made[-1] += (direct(1), cuda.jit("void(f8[:])")(indirect), expected)
    weights[:] = record["w"] = settings.scale = 9
    for function, ufunc, value, kernel, expected in made:
        assert run(calling(function)) == ufunc(np.ones(1)).tolist() == [value]
        assert run(kernel) == expected


def test_a_pickle_holds_the_declared_kernels_table(python, tmp_path):
    weights = np.ones(1)

    @cuda.jit("void(f8[:])")
    def kernel(out):
        out[0] = weights[0]

    weights[:] = 2
    (tmp_path / "kernel").write_bytes(pickle.dumps(kernel))
    script = "import pickle, numpy\nout = numpy.zeros(1)\npickle.load(open('kernel', 'rb'))[1, 1](out)\nprint(out[0])"
    assert python("main.py", script=script).stdout == "1.0\n"


def test_recompile_reads_globals_at_once():
    scale = 1

    @cuda.jit
    def kernel(out):
        out[0] = scale

    run(kernel)
    scale = 2
    kernel.recompile()
    scale = 3
    assert run(kernel) == [2]


def test_apply_sees_every_change(target):
    pa = pytest.importorskip("pyarrow")
    rates, steps, table = {"tax": [1.0]}, [1, 2], np.ones(2)
    settings = python_types.SimpleNamespace(inner={"table": np.ones(1)})
    extra = np.zeros(1)

    def helper(x, more=extra):
        return x + table.sum() + settings.inner["table"][0] + more[0]

    def edited(x, more=extra):
        return x - table.sum() - settings.inner["table"][0] - more[0]

    def taxed(x):
        return helper(x) * rates["tax"][0] + sum(steps)

    changes = [
        lambda: None,
        lambda: rates.update(tax=[2.0]),
        lambda: rates["tax"].insert(0, 3.0),
        lambda: steps.append(7),
        lambda: table.fill(4),
        lambda: table.resize(1, refcheck=False),
        lambda: settings.inner["table"].fill(6),
        lambda: extra.fill(8),
        lambda: setattr(helper, "__code__", edited.__code__),
    ]
    for change in changes:
        change()
        assert pa.array(kukri.apply(taxed, pa.array([1.0]))).to_pylist() == [taxed(1.0)]


def test_apply_sees_an_objects_truth_change():
    pa = pytest.importorskip("pyarrow")
    wanted = set()

    def function(x):
        return x if wanted else -x

    assert pa.array(kukri.apply(function, pa.array([1]))).to_pylist() == [-1]
    wanted.add(1)
    assert pa.array(kukri.apply(function, pa.array([1]))).to_pylist() == [1]


def test_apply_compiles_once_while_nothing_changes(monkeypatch):
    pa = pytest.importorskip("pyarrow")
    made, make = [], kukri._native.RowFunction
    monkeypatch.setattr(kukri._native, "RowFunction", lambda value: made.append(value) or make(value))
    tables = {"a": np.full(3, np.nan), "unusable": np.zeros(1, ">f8")}

    def function(x):
        return abs(x) + tables["a"].size

    for _ in range(3):
        assert pa.array(kukri.apply(function, pa.array([1]))).to_pylist() == [4]
    assert len(made) == 1

"""kukri.config, and the environment variables behind it."""

import warnings

import numpy as np
import pytest
from kukri import config, cuda, errors, float64, guvectorize, vectorize


def increment(x):
    x[cuda.grid(1)] += 1


def test_warnings_of_small_grids_and_host_arrays_are_asked_for(target, monkeypatch):
    kernel, on_device = cuda.jit(increment), cuda.to_device(np.zeros(128))
    with warnings.catch_warnings(action="error"):
        kernel[1, 1](np.zeros(1))
        monkeypatch.setattr(config, "CUDA_LOW_OCCUPANCY_WARNINGS", 1)
        monkeypatch.setattr(config, "CUDA_WARN_ON_IMPLICIT_COPY", 1)
        kernel[128, 1](on_device)
    with pytest.warns(errors.NumbaPerformanceWarning, match="Grid size 6 .* low occupancy") as caught:
        kernel[(2, 3), 1]
    assert caught[0].filename == __file__
    with pytest.warns(errors.NumbaPerformanceWarning, match="Host array"):
        kernel[128, 1](np.zeros(128))
    monkeypatch.setattr(config, "DISABLE_PERFORMANCE_WARNINGS", 1)
    with warnings.catch_warnings(action="error"):
        kernel[1, 1](np.zeros(1))


def test_debug_can_be_the_default(monkeypatch):
    monkeypatch.setattr(config, "CUDA_DEBUGINFO_DEFAULT", 1)
    assert ".loc" in cuda.jit("void(f8[:])")(increment).inspect_asm("void(f8[:])")
    assert ".loc" in cuda.compile_ptx(increment, "void(f8[:])")[0]
    assert ".loc" not in cuda.jit("void(f8[:])", debug=False)(increment).inspect_asm("void(f8[:])")


def test_a_ufunc_warns_of_a_small_grid_if_asked(target, monkeypatch):
    def first(row, out):
        out[0] = row[0]

    rows = guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="cuda")(first)
    double, double_on_host = (vectorize(["f8(f8)"], target=each)(lambda x: 2 * x) for each in ("cuda", "cpu"))
    with warnings.catch_warnings(action="error"):
        double(np.ones(4))
        monkeypatch.setattr(config, "CUDA_LOW_OCCUPANCY_WARNINGS", 1)
        double(np.ones(1 << 17))
        double(np.ones(0))
        double_on_host(np.ones(4))
        rows(np.ones((1 << 16, 1)), np.zeros(1 << 16))
    # The second has its one row converted first, by a grid that is large.
    for call in (lambda: double(np.ones(1)), lambda: rows(np.ones(1 << 18, np.float32))):
        with pytest.warns(errors.NumbaPerformanceWarning, match="Grid size 1 .* low occupancy") as caught:
            call()
        assert [each.filename for each in caught] == [__file__]


def test_a_strided_copy_is_not_the_users_launch(target, monkeypatch):
    monkeypatch.setattr(config, "CUDA_LOW_OCCUPANCY_WARNINGS", 1)
    with warnings.catch_warnings(action="error"):
        assert cuda.to_device(np.arange(6))[::2].copy_to_host().tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    ("setting", "heading", "inspect"),
    [
        ("DUMP_LLVM", "--LLVM DUMP increment--", lambda overload, cc: overload.inspect_llvm()),
        ("DUMP_ASSEMBLY", "--ASSEMBLY increment--", lambda overload, cc: overload.inspect_asm(cc)),
    ],
)
def test_each_signature_is_dumped_once(target, monkeypatch, capsys, setting, heading, inspect):
    kernel = cuda.jit(increment)
    kernel[1, 1](np.zeros(1, np.int8))
    assert capsys.readouterr().out == ""
    monkeypatch.setattr(config, setting, 1)
    for _ in range(2):
        kernel[1, 1](np.zeros(1))
    title, *lines, _ = capsys.readouterr().out.splitlines()
    expected = inspect(kernel.overloads[(float64[::1],)], cuda.get_current_device().compute_capability)
    assert heading in title and "\n".join(lines).strip() == expected.strip()


def test_compile_dumps_the_ptx_that_it_gives(monkeypatch, capsys):
    monkeypatch.setattr(config, "DUMP_ASSEMBLY", 1)
    assert cuda.compile_ptx(increment, "void(f8[:])", cc=(8, 6))[0] in capsys.readouterr().out


def test_the_environment_gives_the_settings_their_first_values(python):
    script = """
        from kukri import config, cuda
        print(config.DUMP_LLVM, config.DEBUGINFO_DEFAULT, config.CUDA_DEBUGINFO_DEFAULT)
        cuda.jit(lambda: None)[2, 1]()
    """
    names = "DUMP_ASSEMBLY", "DEBUGINFO", "CUDA_DEBUGINFO", "CUDA_LOW_OCCUPANCY_WARNINGS"
    done = python("main.py", script=script, env={f"NUMBA_{name}": "1" for name in names} | {"NUMBA_DUMP_LLVM": "yes"})
    assert done.stdout.startswith("0 1 1\n") and "--ASSEMBLY <lambda>--" in done.stdout and ".loc" in done.stdout
    assert "Grid size 2" in done.stderr and "NUMBA_DUMP_LLVM must be an integer, not 'yes'" in done.stderr


def test_a_variable_of_another_branch_is_warned_of(python):
    script = """
        from numba import cuda

        @cuda.jit
        def kernel(out, n):
            if n:
                count = 0
            else:
                out[0] = count

        kernel[1, 1](cuda.device_array(1), 1)
    """
    assert "warning: 'count' is read" in python("-m", "kukri", "main.py", script=script).stderr

"""`python -m kukri` and kukri.install(), with and without Numba; and what importing does not do."""

import importlib.util
import os
import sys

import pytest
from kukri import config, cuda, errors, extending

# A Python of the same version that has Numba, where this one has not.
WITH_NUMBA = sys.executable if importlib.util.find_spec("numba") else os.environ.get("KUKRI_PYTHON_WITH_NUMBA")


def test_kukri_answers_for_an_absent_numba(python):
    if importlib.util.find_spec("numba"):
        pytest.skip("Numba is installed")
    script = """
        import numpy as np
        import numba as nb
        import numba.cuda.random
        from numba import *
        from numba.core.errors import NumbaPerformanceWarning, TypingError
        from numba.cuda.core.errors import TypingError as Same
        from numba.cuda.cudadrv.devicearray import DeviceNDArray
        from numba.cuda.cudadrv.error import CudaSupportError
        from numba.cuda.cg import this_grid
        from numba.extending import register_jitable
        from numba.np.numpy_support import from_dtype
        import kukri

        nb.config.CUDA_LOW_OCCUPANCY_WARNINGS = 0

        @njit("f8(f8)", parallel=True)
        def total(n):
            return sum_to(n) + 0.5

        @register_jitable
        def sum_to(n):
            result = 0
            for i in prange(int(n)):
                result += i
            return result

        @nb.cuda.jit(void(float64[:]))
        def kernel(out):
            out[0] = total(nb.types.float32(5))

        out = np.zeros(1)
        kernel[1, 1](out)
        assert nb.cuda is kukri.cuda and Same is TypingError and kukri.cuda.__spec__.name == "kukri.cuda"
        print(out[0], total(5))
        import numba.cuda.cgutils
    """
    done = python("-m", "kukri", "main.py", script=script, status=1)
    assert done.stdout == "10.5 10.5\n"
    assert "No module named 'numba.cuda.cgutils': kukri answers" in done.stderr and "runpy" not in done.stderr


def test_a_folder_called_numba_is_not_numba(python, tmp_path):
    (tmp_path / "numba").mkdir()
    script = "import kukri\nfrom numba import cuda, float32\nprint(cuda is kukri.cuda, float32)"
    assert python("-m", "kukri", "main.py", script=script).stdout == "True float32\n"


def test_beside_a_real_numba(python):
    if not WITH_NUMBA:
        pytest.skip("no Numba; KUKRI_PYTHON_WITH_NUMBA can name a Python that has it")
    script = """
        import sys
        import numpy as np
        import kukri
        assert "numba" not in sys.modules
        kukri.install()
        import numba
        from numba import cuda, float32, float64, int64, literal_unroll, njit, types, void
        from numba.extending import register_jitable

        @register_jitable
        def square(x):
            return x * x

        @njit
        def norm(x, y):
            return square(x) + square(y)

        @cuda.jit(void(float64[::1], types.UniTuple(int64, 2)))
        def kernel(out, pair):
            scratch = cuda.local.array(1, float32)
            scratch[0] = norm(pair[0], pair[1])
            for term in literal_unroll((scratch[0], 1)):
                out[0] += numba.float32(term)

        out = np.zeros(1)
        kernel[1, 1](out, (3, 4))
        assert cuda is kukri.cuda and numba is not kukri and kernel.signatures[0][0] == float64[::1]
        print(out[0], norm(1, 2), len(norm.signatures))
        try:
            cuda.jit(lambda x: x.nothing)[1, 1](1)
        except numba.TypingError as error:
            print(error.diagnostics[0]["code"])
    """
    assert python("main.py", script=script, executable=WITH_NUMBA).stdout == "26.0 5 1\nattribute\n"


def test_running_scripts_modules_and_code(python, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "neighbour.py").write_text("from numba import cuda")
    (tmp_path / "folder" / "tool.py").write_text("import sys, neighbour\nprint(__name__, sys.argv[1:])\nsys.exit(7)")
    assert python("-m", "kukri", "folder/tool.py", "-x", "1", status=7).stdout == "__main__ ['-x', '1']\n"
    assert python("-m", "kukri", "-m", "main", "a", script="import sys; print(sys.argv[1:])").stdout == "['a']\n"
    assert python("-m", "kukri", "-c", "from numba import cuda; print(cuda.__name__)").stdout == "kukri.cuda\n"
    assert "no file 'absent.py'" in python("-m", "kukri", "absent.py", status=2).stderr
    assert "usage:" in python("-m", "kukri", "-m", status=2).stderr


def test_a_process_may_fork_after_decorating(target, python):
    script = """
        import os, sys
        import kukri
        assert "numpy" not in sys.modules
        import numpy as np
        from kukri import cuda

        @cuda.jit("void(f8[:])")
        def kernel(out):
            out[cuda.grid(1)] = 3

        cuda.compile_ptx(kernel, "void(f8[:])")
        assert "libcuda" not in open("/proc/self/maps").read() and kukri._native.selected_device() is None
        for _ in range(2):
            if os.fork() == 0:
                out = np.zeros(4)
                kernel[2, 2](out)
                os._exit(int(out.sum()))
            print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert python("main.py", script=script).stdout == "12\n12\n"


def test_the_fallback_is_announced_once(python):
    program = "from kukri import cuda; cuda.device_array(1); cuda.close(); cuda.device_array(1)"
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert python("-c", program, env=hidden | {"KUKRI_TARGET": "auto"}).stderr.count("running on the CPU") == 1
    assert python("-c", program).stderr == ""
    assert "CudaSupportError" in python("-c", program, env=hidden | {"KUKRI_TARGET": "cuda"}, status=1).stderr
    program = "from kukri import cuda; print(cuda.is_available())"
    assert python("-c", program, env=hidden | {"KUKRI_TARGET": "cuda"}).stdout == "False\n"


def test_what_is_unsupported_says_so():
    with pytest.raises(errors.UnsupportedError, match="extending.intrinsic: it hands out llvmlite"):
        extending.intrinsic(lambda context: None)
    with pytest.raises(errors.UnsupportedError, match="BaseCUDAMemoryManager"):

        class Pool(cuda.BaseCUDAMemoryManager):
            pass

    with pytest.raises(errors.UnsupportedError, match="ENABLE_CUDASIM"):
        config.ENABLE_CUDASIM = 1


@pytest.mark.parametrize("is_file", [True, False])
def test_the_program_is_the_main_module_as_under_python(python, is_file):
    script = """if 1:
        import atexit, pickle, sys
        class Point: ...
        atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Point()))).__name__))
        print(sys.argv, globals().get("__file__"), __spec__, __builtins__.__name__)
    """
    words = ["main.py", "x"] if is_file else ["-c", script, "x"]
    expected = python(*words, script=script).stdout
    assert expected.endswith("Point\n") and python("-m", "kukri", *words).stdout == expected


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
@pytest.mark.parametrize("preload", [[], ["__main__", "library"]])
def test_children_and_their_children_are_covered(python, tmp_path, method, preload):
    (tmp_path / "library.py").write_text("from numba import cuda\nprint(cuda.__name__, flush=True)")
    script = f"""
        import multiprocessing
        from library import cuda

        def descend(depth):
            assert cuda.__name__ == "kukri.cuda"
            if depth > 0:
                child = multiprocessing.get_context({method!r}).Process(target=descend, args=(depth - 1,))
                child.start()
                child.join()
                assert child.exitcode == 0

        if __name__ == "__main__":
            if {preload}:
                multiprocessing.set_forkserver_preload({preload})
            descend(2)
    """
    done = python("-m", "kukri", "main.py", script=script, env={"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"})
    assert set(done.stdout.split()) == {"kukri.cuda"} and done.stderr == ""


def test_advice_is_numbas_performance_warning_and_can_be_turned_off(python):
    script = """
        import warnings
        import numba, numpy as np
        from numba import cuda
        from numba.core.errors import NumbaPerformanceWarning

        def damp(a):
            a[0] = a[0] * 0.1 + a[0] / 3.0

        def advice():
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                cuda.jit(damp)[1, 1](np.ones(1, np.float32))
                cuda.compile_ptx(damp, "void(f4[:])")
            return [issubclass(each.category, NumbaPerformanceWarning) for each in caught]

        assert advice() == [True, True]
        for settings in (cuda.config, numba.config):
            settings.DISABLE_PERFORMANCE_WARNINGS = 1
            assert advice() == []
            settings.DISABLE_PERFORMANCE_WARNINGS = 0
        assert cuda.is_supported_version() is True
    """
    for executable in {sys.executable, WITH_NUMBA or sys.executable}:
        python("-m", "kukri", "main.py", script=script, executable=executable)

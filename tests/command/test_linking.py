"""Kernels that call CUDA C++. Linking needs no GPU, so only the launches are skipped without one."""

import pytest
from support import has_gpu, kukri

KERNEL = """
from kukri import cuda

CLAMP = '''
#include <cuda/std/cstdint>
#include <cuda_fp16.h>
extern "C" __device__ int clamp_byte(cuda::std::int32_t* out, cuda::std::int32_t x) {
  *out = x < 0 ? 0 : x > 255 ? 255 : x;
  return x == 666 ? 7 : 0;
}
'''
clamp_byte = cuda.declare_device("clamp_byte", "int32(int32)", link=cuda.CUSource(CLAMP))
weigh = cuda.declare_device("weigh", "float64(CPointer(int32), int8, boolean)", abi="c")
turn = cuda.declare_device("turn", "complex64(complex64)", link="helpers.cu")

@cuda.jit("void(int32[::1], float64[::1])", link=["helpers.cu"])
def kernel(values, out):
    i = cuda.grid(1)
    values[i] = clamp_byte(values[i])
    out[i] = weigh(values[i:], -2, i == 1) + turn(i + 0.5j).real
"""

HELPERS = """
#include "weight.h"
extern "C" __device__ double weigh(const int* values, signed char sign, bool skip) {
  return skip ? 0 : sign * WEIGHT * values[0];
}
extern "C" __device__ int turn(float* out, float real, float imag) {
  out[0] = -imag;
  out[1] = real;
  return 0;
}
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "helpers.cu").write_text(HELPERS)
    (tmp_path / "weight.h").write_text("#define WEIGHT 10\n")
    return tmp_path / "kernel.py"


def link(source, *flags, **options):
    return kukri("compile", source, "--emit", "cubin", "-o", source.with_suffix(".cubin"), *flags, **options)


def launch(source, values, target, **options):
    arguments = [f"values=np.array({values}, np.int32)", "out=np.zeros(3)", "--print", "values", "--print", "out"]
    return kukri("run", source, "-k", "kernel", "--grid", 1, "--block", 3, "--target", target, *arguments, **options)


@pytest.mark.parametrize("cache", ["on", "off"])
def test_both_abis_run(source, cache):
    if not has_gpu():
        pytest.skip("no GPU")
    env = {"KUKRI_CACHE": cache, "KUKRI_CACHE_DIR": str(source.parent / "cache")}
    assert (
        launch(source, [-4, 17, 300], "cuda", env=env).stdout == "values = [0, 17, 255]\nout = [-0.5, -0.5, -5100.5]\n"
    )
    (source.parent / "weight.h").write_text("#define WEIGHT 1\n")
    assert "out = [-0.5, -0.5, -510.5]" in launch(source, [-4, 17, 300], "cuda", env=env).stdout
    failed = launch(source, [1, 2, 666], "cuda", env=env, status=1).stderr
    assert "RuntimeError: 'clamp_byte' returned the status 7" in failed


def test_the_cpu_refuses_linked_code(source):
    error = launch(source, [1, 2, 3], "cpu", status=1).stderr
    assert "kernel.py:19:17: error: 'clamp_byte' is linked GPU code, which the CPU target cannot run [target]" in error


def test_a_changed_header_is_never_stale(source):
    cache = source.parent / "cache"
    cubins = []
    for weight, entries in ((10, 2), (10, 2), (11, 3)):
        (source.parent / "weight.h").write_text(f"#define WEIGHT {weight}\n")
        link(source, "--depfile", source.with_suffix(".d"), env={"KUKRI_CACHE": "on", "KUKRI_CACHE_DIR": str(cache)})
        cubins.append(source.with_suffix(".cubin").read_bytes())
        assert len(list(cache.glob("*/*/*"))) == entries
    assert cubins[0].startswith(b"\x7fELF")
    assert cubins[0] == cubins[1] != cubins[2]
    assert all(name in source.with_suffix(".d").read_text() for name in ("kernel.py", "helpers.cu", "weight.h"))


def test_a_header_that_a_macro_names_is_not_cached(source):
    (source.parent / "helpers.cu").write_text(
        HELPERS.replace('#include "weight.h"', '#define H "weight.h"\n#include H')
    )
    link(source, env={"KUKRI_CACHE": "on", "KUKRI_CACHE_DIR": str(source.parent / "cache")})
    assert len(list(source.parent.glob("cache/*/*/*"))) == 1


def test_a_cpp_error_brings_its_log_and_on_request_its_source(source):
    source.write_text(KERNEL.replace("x > 255", "no_such_name"))
    error = link(source, status=1).stderr
    assert error.startswith("kukri: error: NVRTC cannot compile <source>.cu")
    assert '<source>.cu(5): error: identifier "no_such_name" is undefined' in error
    assert "    3 | #include <cuda_fp16.h>\n" in link(source, status=1, env={"KUKRI_DUMP_SOURCE_ON_ERROR": "1"}).stderr


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ('"weigh",', '"absent",', "Undefined reference to 'absent'"),
        (
            "int8, boolean",
            "int8, float64",
            "the declaration is (8, 4, 8) -> (8) and the definition is (8, 4, 4) -> (8)",
        ),
        (', abi="c"', "", "the declaration of 'weigh' does not match its definition in"),
        ('link="helpers.cu"', 'link="gone.cu"', "cannot read 'gone.cu'"),
        ('link="helpers.cu"', 'link="helpers.txt"', "'helpers.txt' cannot be linked"),
        ('link="helpers.cu"', 'link=cuda.PTXSource("nonsense")', "nvJitLink cannot"),
        ('"int32(int32)"', '"(int32,)"', "must give its return type"),
        ("clamp_byte(values[i])", "clamp_byte()", "clamp_byte(int32) takes 1 argument, by position [arguments]"),
        ("weigh(values[i:]", "weigh(out", "only a contiguous array of int32 can be passed as int32*"),
    ],
)
def test_what_cannot_be_linked(source, old, new, text):
    source.write_text(KERNEL.replace("#include <cuda_fp16.h>", "").replace(old, new))
    assert text in link(source, status=1).stderr


def test_a_missing_toolkit_is_named_only_when_it_is_needed(source):
    env = {"KUKRI_CUDA_HOME": str(source.parent)}
    assert ".extern .func" in kukri("compile", source, env=env).stdout
    error = link(source, env=env, status=1).stderr
    assert f"NVRTC is needed, but lib64/libnvrtc.so.13 is in none of: {source.parent}\n" in error
    assert "nvidia-cuda-nvrtc" in error


def test_a_library_takes_linked_code_without_cpu_code(source):
    done = kukri("compile", source, "--emit", "library", "-o", source.parent / "linked")
    assert "the library's 'kernel' runs only on a GPU" in done.stderr
    assert "linked_kernel(" in (source.parent / "linked.h").read_text()


def test_a_declaration_has_to_match_a_binary(tmp_path):
    (tmp_path / "twice.py").write_text(
        "from kukri import cuda\n@cuda.jit('i8(i8)', device=True)\ndef f(x): return 2 * x"
    )
    kukri(
        "compile",
        tmp_path / "twice.py",
        "--device",
        "-k",
        "f",
        "--abi",
        "c",
        "--emit",
        "cubin",
        "-o",
        tmp_path / "f.cubin",
    )
    source = tmp_path / "kernel.py"
    text = """from kukri import cuda
f = cuda.declare_device("f", "i8(i8)", link="f.cubin", abi="c")
@cuda.jit("void(i8[::1])")
def kernel(out): out[0] = f(out[1])
"""
    source.write_text(text)
    assert link(source).stderr == ""
    source.write_text(text.replace("i8(i8)", "i8(i4)"))
    assert "the declaration of 'f' does not match its definition" in link(source, status=1).stderr

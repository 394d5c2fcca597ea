"""Which toolkit's parts are taken, and what version of PTX is written."""

import re
import subprocess
import sys

import pytest
from support import BUILD, kukri

PARTS = {
    "libdevice": ("cuda_nvcc", "nvvm/libdevice/libdevice.10.bc"),
    "ptxas": ("cuda_nvcc", "bin/ptxas"),
    "NVRTC": ("cuda_nvrtc", "lib/libnvrtc.so.12"),
    "nvJitLink": ("nvjitlink", "lib/libnvJitLink.so.12"),
    "libNVVM": ("cuda_nvcc", "nvvm/lib64/libnvvm.so"),
    "CUDA headers": ("cuda_runtime", "include/cuda_fp16.h"),
    "CCCL headers": ("cuda_cccl", "include/cuda/std/cstdint"),
}


def install(root, parts, version=12, as_packages=False):
    for part in parts:
        package, file = PARTS[part]
        path = root / (package if as_packages else "") / file.replace(".so.12", f".so.{version}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return str(root)


def found(**env):
    lines = kukri("info", env={"CUDA_HOME": "", "CUDA_PATH": "", "CONDA_PREFIX": ""} | env).stdout.splitlines()
    return {name: place for name, _, place in (line.partition(": ") for line in lines) if name in PARTS}


def test_a_named_toolkit_is_completed_only_from_its_own_version(tmp_path):
    named = install(tmp_path / "named", ["NVRTC"])
    newer, same = install(tmp_path / "newer", PARTS, 13), install(tmp_path / "same", ["nvJitLink", "CUDA headers"])
    places = found(CUDA_HOME=named, CUDA_PATH=newer, CONDA_PREFIX=same)
    assert places["NVRTC"].startswith(named)
    assert not any(place.startswith(newer) for part, place in places.items() if part != "libdevice")
    assert places["nvJitLink"].startswith((same, "/usr")) and "not found" not in places["libdevice"]


def test_a_missing_part_says_that_another_version_has_it(tmp_path):
    named = install(tmp_path / "named", ["NVRTC"], "11.2")
    (tmp_path / "k.py").write_text("from kukri import cuda\n@cuda.jit('void()')\ndef k(): pass")
    env = {"CUDA_HOME": install(tmp_path / "named", ["libdevice"]), "CUDA_PATH": install(tmp_path / "newer", PARTS, 13)}
    error = kukri("compile", tmp_path / "k.py", "--emit", "cubin", "-o", tmp_path / "out", env=env, status=1).stderr
    assert f"other parts are from CUDA 11, and {tmp_path}/newer/bin/ptxas is not" in error and named not in error


@pytest.mark.parametrize("is_whole", [True, False])
def test_the_most_complete_toolkit_is_taken(tmp_path, is_whole):
    """PyTorch brings some of CUDA 12's packages."""
    packages = install(tmp_path / "nvidia", PARTS if is_whole else ["ptxas", "NVRTC"], as_packages=True)
    conda = install(tmp_path / "conda", PARTS, 13)
    script = "import kukri; print(kukri._native.ptxas_path())"
    env = {"PYTHONPATH": f"{tmp_path}:{BUILD / 'python'}", "CONDA_PREFIX": conda}
    ptxas = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True).stdout
    assert ptxas.startswith(packages) == is_whole


def test_cuda_12s_package_has_libnvvm_without_a_suffix(tmp_path):
    root = install(tmp_path, ["libNVVM"])
    assert found(KUKRI_CUDA_HOME=root)["libNVVM"] == f"{root}/nvvm/lib64/libnvvm.so"


# The versions are those of the PTX ISA's notes on each instruction.
@pytest.mark.parametrize(
    ("architecture", "text", "version"),
    [
        ("sm_75", "mov.u32 $0, %laneid;", "7.4"),
        ("sm_80", "cp.async.wait_all; mov.u32 $0, 0;", "7.4"),
        ("sm_80", "fence.proxy.alias; mov.u32 $0, 0;", "7.5"),
        ("sm_80", "bmsk.clamp.b32 $0, 1, 2;", "7.6"),
        ("sm_80", "bar.cta.sync 0; mov.u32 $0, 0;", "7.8"),
        ("sm_80", "mov.u32 $0, 0; ld.shared::cta.u32 $0, [$0];", "7.8"),
        ("sm_90", "mov.u32 $0, %cluster_ctarank;", "7.8"),
        ("sm_90", "{ .reg .pred p; elect.sync $0|p, -1; }", "8.0"),
        ("sm_90", "cp.async.bulk.commit_group; mov.u32 $0, 0;", "8.0"),
        ("sm_90", "barrier.cluster.arrive.relaxed; mov.u32 $0, 0;", "8.0"),
        ("sm_90", "max.relu.s32 $0, 1, 2;", "8.0"),
    ],
)
def test_inline_ptx_asks_for_no_newer_driver_than_it_needs(tmp_path, architecture, text, version):
    source = tmp_path / "k.py"
    body = f"out[0] = cuda.inline_ptx({text!r}, int32)"
    source.write_text(f"from kukri import cuda, int32\n@cuda.jit('void(i4[::1])')\ndef k(out): {body}")
    assert re.search(r"\.version (\S+)", kukri("compile", source, "--arch", architecture).stdout)[1] == version
    kukri("compile", source, "--arch", architecture, "--emit", "cubin", "-o", tmp_path / "out")

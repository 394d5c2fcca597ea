"""Installs the build outside the checkout, moves the prefix, and uses it as another project would."""

import os
import re
import shutil
import subprocess
import threading

import numpy as np
import pytest
from support import BUILD, GIVE_UP_SECONDS, ROOT

# With several workers, one of them does the installing and building for all of these.
pytestmark = pytest.mark.xdist_group("install")

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*words, env=None, cwd=None, status=0):
    done = subprocess.run(
        list(map(str, words)),
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=GIVE_UP_SECONDS,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "staged")
    moved = (folder / "staged").rename(folder / "prefix")
    if (BUILD / "toolkit").exists():
        (moved / "toolkit").symlink_to(BUILD / "toolkit")
    return moved


def build_example(name, prefix):
    source = shutil.copytree(ROOT / "examples", prefix.parent / f"the {name} example") / name
    run("cmake", "-S", source, "-B", source / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    return source / "build"


@pytest.fixture(scope="module")
def aot(prefix):
    return build_example("aot", prefix)


@pytest.fixture(scope="module")
def embed(prefix):
    return build_example("embed", prefix)


def pkg_config(prefix, *packages):
    (folder,) = prefix.glob("**/pkgconfig")
    return run("pkg-config", "--cflags", "--libs", *packages, env={"PKG_CONFIG_PATH": str(folder)}).split()


@pytest.fixture(scope="module")
def libraries(prefix):
    folder = shutil.copytree(ROOT / "tests" / "command" / "libraries", prefix.parent / "libraries")
    command = [prefix / "bin" / "kukri", "compile", "--emit", "library"]
    run(*command, "first.py", "-o", "first", cwd=folder)
    run(
        *command,
        "second.py",
        "-o",
        "second",
        "--arch",
        "sm_80",
        "--arch",
        "sm_90",
        "--arch",
        "sm_75",
        "--cubins",
        cwd=folder,
    )
    flags = pkg_config(prefix, "kukri-runtime")
    run("cc", "-std=c11", *STRICT, "launch.c", "first.o", "second.o", *flags, "-o", "launch", cwd=folder)
    run(
        *command,
        "third.py",
        "-o",
        "third",
        "-k",
        "shift",
        "-k",
        "scale",
        "-k",
        "dot",
        "-k",
        "total",
        "-k",
        "minus.reduce",
        "-s",
        "total: int64(int64, int64)",
        "-s",
        "gather: (float64[::1], TIGHT[::1], TIGHT)",
        cwd=folder,
    )
    run("cc", "-std=c99", *STRICT, "structs.c", "third.o", *flags, "-o", "structs", cwd=folder)
    (library,) = prefix.glob("**/libkukri.so")
    flags = [*flags, *pkg_config(prefix, "kukri"), f"-Wl,-rpath,{library.parent}"]
    run("c++", "-std=c++20", *STRICT, "both.cpp", "first.o", *flags, "-o", "both", cwd=folder)
    run("cc", "-std=c99", *STRICT, "rows.c", *pkg_config(prefix, "kukri"), flags[-1], "-o", "rows", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def simulated():
    """The examples' mean radius and kinetic energy after 50 steps."""
    turn = 0.1 * np.arange(1024)
    places = np.stack([np.cos(turn), np.sin(turn), np.arange(1024) / 1024 - 0.5], 1)
    velocities = np.zeros_like(places)
    for _ in range(50):
        squares = (places**2).sum(1)
        distance = np.sqrt(squares[:, None] + squares - 2 * places @ places.T + 0.01)
        share = (1024.0**-2 / distance**2 + 0.001 * (distance - 1)) / distance
        velocities += (share @ places - share.sum(1)[:, None] * places) * 0.001 * 1024
        places += velocities * 0.001
    return np.linalg.norm(places, axis=1).mean(), (velocities**2).sum() / 2 / 1024


def test_the_aot_example_agrees_with_numpy(aot, target, simulated):
    shown = re.search(r"radius (\S+), energy (\S+)", run(aot / "aot", env={"KUKRI_TARGET": target}))
    assert tuple(map(float, shown.groups())) == pytest.approx(simulated, rel=1e-3)


def test_the_engine_agrees_with_numpy(embed, target, simulated):
    shown = run(embed / "engine", env={"KUKRI_TARGET": target})
    radius, *times = map(float, re.search(r"frame 5: radius (\S+), pull (\S+) ms, advance (\S+) ms", shown).groups())
    assert radius == pytest.approx(simulated[0], rel=1e-3)
    assert min(times) > 0 and "warning" not in shown


def test_the_engine_reloads_an_imported_file_and_outlives_its_errors(embed, target, tmp_path):
    def save(text):
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(tmp_path / "mine.py")

    (tmp_path / "laws.py").write_text("from mine import law\nLAWS = (law,)\n")
    save("def law(distance, masses):\n    return 0\n")
    command = [embed / "engine", tmp_path / "laws.py", "1000000000"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, "KUKRI_TARGET": target}
    ) as engine:
        patience = threading.Timer(GIVE_UP_SECONDS, engine.kill)
        patience.start()

        def until(pattern):
            return next(found for line in engine.stdout if (found := re.search(pattern, line)))

        try:
            at_rest = until(r"radius (\S+),")[1]
            save("def law(distance, masses):\n    return distance, masses\n")
            until(r"mine.py:1: error: 'law' returns \(float32, float32\)")
            assert until(r"radius (\S+),")[1] == at_rest
            save("def law(distance, masses):\n    return masses * 1000\n")
            until("^loaded")
            assert float(until(r"radius (\S+),")[1]) < float(at_rest)
        finally:
            patience.cancel()
            engine.kill()


def test_the_library_has_a_version_and_notices(prefix):
    (library,) = prefix.glob("**/libkukri.so")
    assert "libkukri.so.1" in run("readelf", "-d", library)
    assert "LLVM" in (prefix / "share" / "doc" / "kukri" / "NOTICES.md").read_text()


@pytest.mark.parametrize("header", ["kukri.hpp", "runtime.hpp", "rows.hpp"])
def test_cpp17_gets_one_clear_error(prefix, header):
    said = run(
        "c++",
        "-std=c++17",
        "-fsyntax-only",
        f"-I{prefix}/include",
        "-include",
        f"kukri/{header}",
        "-xc++",
        "/dev/null",
        status=1,
    )
    assert "need C++20" in said and len(re.findall(r": error:", said)) == 1


def test_cudas_own_types_convert(prefix, tmp_path, target):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    (library,) = prefix.glob("**/libkukri.so")
    source = ROOT / "tests" / "command" / "libraries" / "cuda_types.cu"
    run(
        "nvcc",
        "-std=c++20",
        source,
        *pkg_config(prefix, "kukri"),
        f"-Xlinker=-rpath={library.parent}",
        "-o",
        tmp_path / "program",
    )
    run(tmp_path / "program", env={"KUKRI_TARGET": target})


def test_structs_ufuncs_and_reductions_from_c(libraries, target):
    run(libraries / "structs", env={"KUKRI_TARGET": target})


def test_tiles_from_c(prefix, target, tmp_path):
    folder = ROOT / "tests" / "command" / "libraries"
    flags = "--emit", "library", "--arch", "sm_80", "--arch", "sm_90", "-o", "fourth", "--explain"
    assert "by wgmma" in run(prefix / "bin" / "kukri", "compile", folder / "fourth.py", *flags, cwd=tmp_path)
    (runtime,) = prefix.glob("**/libkukri_runtime.a")
    files = "-xc", folder / "products.c", "-xnone", "fourth.o", runtime
    run("c++", "-I.", "-I", prefix / "include", *files, "-ldl", "-pthread", "-o", "products", cwd=tmp_path)
    a = np.arange(100 * 100).reshape(100, 100) % 7
    assert run(tmp_path / "products", env={"KUKRI_TARGET": target}).split() == list(map(str, (a @ a).flat))


def test_the_aot_example_is_small_and_holds_no_compiler(aot, tmp_path):
    run("strip", aot / "aot", "-o", tmp_path / "stripped")
    assert (tmp_path / "stripped").stat().st_size < 2_000_000
    loaded = run(aot / "aot", env={"LD_DEBUG": "files"})
    assert "libc.so" in loaded
    assert "libkukri" not in loaded and "LLVM" not in loaded


def test_an_imported_module_is_a_dependency(aot):
    assert "no work to do" in run("ninja", "-n", cwd=aot)
    imported = aot.parent.parent / "embed" / "laws.py"
    before = imported.stat()
    imported.touch()
    planned = run("ninja", "-n", cwd=aot)
    os.utime(imported, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Compiling the kernels of kernels.py" in planned


def test_the_example_in_c(embed, target):
    program = "formulas"
    env = {"KUKRI_TARGET": target}
    assert "3000 of 3000 results are right" in run(embed / program, env=env)
    shown = run(embed / program, "x * x", "7 - x", env=env)
    assert shown == "x * x at x = 0, 1, 2, 3, 4: 0 1 4 9 16\n7 - x at x = 0, 1, 2, 3, 4: 7 6 5 4 3\n"
    assert "[undefined-name]" in run(embed / program, "y", env=env, status=1)


def test_two_libraries_in_one_c_program(libraries, target):
    run(libraries / "launch", env={"KUKRI_TARGET": target})


def test_baseline_code_gives_the_same_bits(libraries):
    tuned = run(libraries / "launch", env={"KUKRI_TARGET": "cpu"})
    assert len(tuned.split()) == 32
    assert run(libraries / "launch", env={"KUKRI_TARGET": "cpu", "KUKRI_CPU_BASELINE": "1"}) == tuned


def test_one_program_links_the_runtime_and_the_compiler(libraries, target):
    run(libraries / "both", env={"KUKRI_TARGET": target})


def test_a_row_function_from_plain_c(libraries, target):
    rows = zip([1, None, 3, 4, 5], ["ab", "c", "skip", "xyz", ""], strict=True)
    expected = [None if n is None or name == "skip" else n * len(name) + 0.5 for n, name in rows]
    assert run(libraries / "rows", env={"KUKRI_TARGET": target}) == f"g, 2 null: {' '.join(map(str, expected))}\n"

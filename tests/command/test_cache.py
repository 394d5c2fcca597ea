"""The disk cache, across processes."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, kukri

KERNEL = """
import numpy as np
from kukri import cuda
from rules import rule

TABLE = np.array([5, 6])

@cuda.jit(cache=CACHE)
def kernel(out):
    out[0] = rule(out[0]) + TABLE[out[1]]
    assert out[0] < 1000
"""


class Project:
    def __init__(self, folder, target):
        self.folder, self.target = folder, target
        self.cache = folder / "cache"
        self.write("kernel.py", KERNEL)
        self.write("rules.py", "def rule(x):\n    return x + 1\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def run(self, *flags, first=2, asks=False, status=0, **env):
        words = ["-k", "kernel", "--grid", 1, "--block", 1, "--target", self.target, "-D", f"CACHE={asks}", *flags]
        env = {"KUKRI_CACHE": "", "KUKRI_CACHE_DIR": str(self.cache), **env}
        out = f"out=np.array([{first}, 1])"
        done = kukri("run", "kernel.py", *words, out, "--print", "out", env=env, cwd=self.folder, status=status)
        return done.stdout.strip() or done.stderr

    def entries(self):
        """Each with its inode, which changes when it is written again."""
        return {path: path.stat().st_ino for path in self.folder.glob("**/entries-v1/*/*")}


@pytest.fixture
def project(tmp_path, target):
    return Project(tmp_path, target)


def test_a_hit_writes_nothing_and_knows_todays_lines(project):
    assert project.run() == "out = [9, 1]"
    entries = project.entries()
    assert len(entries) == 1
    project.write("kernel.py", "\n\n" + KERNEL)
    assert "AssertionError" in (error := project.run(first=5000, status=1)) and "kernel.py:13" in error
    assert project.entries() == entries


def test_all_that_a_kernel_reaches_is_in_its_key(project):
    assert project.run() == "out = [9, 1]"
    project.write("rules.py", "def rule(x):\n    return x + 2\n")
    assert project.run() == "out = [10, 1]"
    assert project.run("-D", "TABLE=np.array([5, 7])") == "out = [11, 1]"
    assert project.run("--lineinfo") == "out = [10, 1]"
    assert project.run(first=3) == "out = [11, 1]"
    assert len(project.entries()) == 4


def test_a_damaged_entry_is_replaced(project):
    project.run()
    (entry,) = project.entries()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-1], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
        entry.write_bytes(damaged)
        assert project.run() == "out = [9, 1]"
        assert entry.read_bytes() == whole


def test_a_kill_in_the_middle_of_a_write_leaves_no_entry(tmp_path):
    project = Project(tmp_path, "cpu")
    words = "run kernel.py -k kernel --grid 1 --block 1 --target cpu -D CACHE=True out=np.array([2,1])".split()
    env = os.environ | {"KUKRI_CACHE": "on", "KUKRI_CACHE_DIR": str(project.cache)}
    # Writing past a file's 300th byte kills the process.
    command = ["prlimit", "--fsize=300", "--core=0", BUILD / "bin" / "kukri", *words]
    assert subprocess.run(command, env=env, cwd=tmp_path).returncode == -signal.SIGXFSZ
    (draft,) = project.entries()
    assert (draft.suffix, draft.stat().st_size) == (".part", 300)
    assert project.run(asks=True) == "out = [9, 1]"
    (entry,) = project.entries().keys() - {draft}
    # The draft counts toward the limit, and makes room as an old entry would.
    size = entry.stat().st_size
    entry.unlink()
    assert project.run(asks=True, KUKRI_CACHE_BYTES=str(16 * size)) == "out = [9, 1]"
    assert set(project.entries()) == {entry}


def test_an_unusable_folder_costs_only_a_compilation(project):
    assert project.run(KUKRI_CACHE_DIR=str(project.folder / "rules.py" / "below")) == "out = [9, 1]"
    (project.cache / "entries-v1").mkdir(parents=True)
    (project.cache / "entries-v1").chmod(0o777)
    assert project.run() == "out = [9, 1]"
    assert not project.entries()


def test_when_it_is_on(project):
    home = {"KUKRI_CACHE_DIR": "", "XDG_CACHE_HOME": str(project.folder / "home")}
    project.run(asks=True, KUKRI_CACHE="off")
    assert not project.entries()
    project.run(**home)
    project.run("--lineinfo", KUKRI_CACHE="on", **home)
    assert len(project.entries()) == 2
    assert (project.folder / "home" / "kukri" / "entries-v1").stat().st_mode & 0o777 == 0o700
    assert "must be on or off" in project.run(KUKRI_CACHE="yes", status=1)
    assert "must be a number of bytes" in project.run(KUKRI_CACHE_BYTES="1G", status=1)


def test_the_entries_used_longest_ago_make_room(project):
    project.run()
    (entry,) = project.entries()
    size = entry.stat().st_size
    entry.unlink()
    for age, name in enumerate(["newer", "older"], 1):
        entry.with_name(name).write_bytes(bytes(size))
        os.utime(entry.with_name(name), (1e9 - age, 1e9 - age))
    project.run(KUKRI_CACHE_BYTES=str(16 * 2 * size))
    assert set(project.entries()) == {entry, entry.with_name("newer")}


def test_processes_share_it(project):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: project.run(), range(4))) == {"out = [9, 1]"}
    assert len(project.entries()) == 1

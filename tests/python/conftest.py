import os
import subprocess
import sys
import textwrap

import pytest
from mock_scripts import START
from support import GIVE_UP_SECONDS, build_mock, has_gpu


def use(name, monkeypatch):
    from kukri import _native

    monkeypatch.setenv("KUKRI_TARGET", name)
    _native.select_device(None)


@pytest.fixture(autouse=True)
def cpu_by_default(monkeypatch):
    use("cpu", monkeypatch)


@pytest.fixture
def target(target, cpu_by_default, monkeypatch):
    """Also points this process at the target."""
    use(target, monkeypatch)
    return target


@pytest.fixture
def gpu(cpu_by_default, monkeypatch):
    if not has_gpu():
        pytest.skip("no GPU")
    use("cuda", monkeypatch)


@pytest.fixture
def python(tmp_path):
    """Runs Python in an empty folder, where `script` is main.py, and checks its exit status."""

    def run(*words, script=None, status=0, env=None, stdin=None, executable=sys.executable):
        if script is not None:
            (tmp_path / "main.py").write_text(textwrap.dedent(script), encoding="utf-8")
        done = subprocess.run(
            [executable, *map(str, words)],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            input=stdin,
            timeout=GIVE_UP_SECONDS,
        )
        assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return run


@pytest.fixture(scope="session")
def roomy_mock(tmp_path_factory):
    return build_mock(tmp_path_factory.mktemp("mock")) | {"MOCK_BYTES": str(1 << 28)}


@pytest.fixture
def on_mock(roomy_mock, python):
    """Runs a script on the mock driver, which has to end without a word on standard error."""

    def run(script, env=None, **more):
        script = textwrap.dedent(START) + textwrap.dedent(script)
        assert python("main.py", script=script, env=(env or roomy_mock) | more).stderr == ""

    return run

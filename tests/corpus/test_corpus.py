"""The corpus runner. README.md beside it gives the format of a case."""

import json
import os
import subprocess
import sys

import pytest
from directives import CASES
from support import GIVE_UP_SECONDS, kukri


def on_each_target(cases):
    pairs = [pytest.param(case, target, id=f"{case.name}-{target}") for case in cases for target in case.targets]
    return pytest.mark.parametrize(("case", "target"), pairs, indirect=["target"])


def test_every_case_expects_something():
    assert [case.name for case in CASES if not (case.has_main or case.runs or case.checks)] == []
    assert [case.name for case in CASES for run in case.runs if not (run.prints or run.fails)] == []
    assert [case.name for case in CASES if case.diagnostics and not case.checks] == []


@on_each_target(case for case in CASES if case.runs)
def test_run(case, target):
    for run in case.runs:
        done = kukri("run", case.path, "--target", target, *run.words, status=1 if run.fails else 0)
        assert done.stdout.splitlines() == run.prints
        for text in run.fails:
            assert text in done.stderr


@on_each_target(case for case in CASES if case.has_main)
def test_main(case, target):
    done = subprocess.run(
        [sys.executable, "-m", "kukri", case.path],
        env={**os.environ, "KUKRI_TARGET": target},
        capture_output=True,
        encoding="utf-8",
        timeout=GIVE_UP_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("case", [case for case in CASES if case.checks], ids=lambda case: case.name)
def test_check(case):
    status = int(any(expected.severity == "error" for expected in case.diagnostics))
    found = []
    for words in case.checks:
        found += json.loads(kukri("check", case.path, "--diagnostics", "json", *words, status=status).stdout)[
            "diagnostics"
        ]
    found.sort(key=lambda each: (each["line"], each["column"]))
    places = [(each["line"], each["column"], each["severity"], each["code"]) for each in found]
    assert places == [(each.line, each.column, each.severity, each.code) for each in case.diagnostics], found
    for actual, expected in zip(found, case.diagnostics, strict=True):
        assert expected.text in actual["message"]
        remarks = "\n".join([*(note["message"] for note in actual["notes"]), actual.get("help") or ""])
        for text in expected.notes:
            assert text in remarks

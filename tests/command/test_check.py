"""`kukri check`, the look of a diagnostic, and the dumps of the front end."""

import json

import pytest
from support import kukri

FAULTY = """from numba import cuda


def half(a, i):
\treturn a[i] / 变量 + 1


@cuda.jit("(float32[::1],)")
def first(a):
    a[0] = half(a, 0)
    a[1] = a.sise


@cuda.jit
def lazy(a):
    pass
"""


def write(folder, text, name="k.py"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_text_shows_the_line_the_way_out_and_the_calls(tmp_path):
    write(tmp_path, FAULTY)
    done = kukri("check", "k.py", status=1, cwd=tmp_path)
    assert done.stdout == ""
    assert done.stderr.rstrip().splitlines() == [
        "kukri: k.py: left out, for want of a signature: lazy",
        "k.py:5:16: error: the name '变量' is not defined [undefined-name]",
        "    5 |     return a[i] / 变量 + 1",
        "      |                   ^~~~",
        "k.py:10:12: note: in the call of half(float32[::1], int64)",
        "   10 |     a[0] = half(a, 0)",
        "      |            ^~~~~~~~~~",
        "note: while compiling first(float32[::1])",
        "k.py:11:12: error: float32[::1] has no attribute 'sise' [attribute]",
        "   11 |     a[1] = a.sise",
        "      |            ^~~~~~",
        "      = help: did you mean 'size'?",
        "note: while compiling first(float32[::1])",
    ]


def test_json_covers_every_file(tmp_path):
    write(tmp_path, FAULTY)
    write(tmp_path, "x = (\n", "broken.py")
    done = kukri("check", "broken.py", "missing.py", "k.py", "--diagnostics", "json", status=1, cwd=tmp_path)
    report = json.loads(done.stdout)
    assert report["version"] == 1
    assert [(each["file"], each["line"], each["column"], each["code"]) for each in report["diagnostics"]] == [
        ("broken.py", 1, 5, "syntax"),
        ("missing.py", 1, 1, "unreadable"),
        ("k.py", 5, 16, "undefined-name"),
        ("k.py", 11, 12, "attribute"),
    ]
    assert report["diagnostics"][1]["message"] == "cannot read 'missing.py': No such file or directory"
    assert report["diagnostics"][3] == {
        "file": "k.py",
        "line": 11,
        "column": 12,
        "end_column": 18,
        "message": "float32[::1] has no attribute 'sise'",
        "severity": "error",
        "code": "attribute",
        "help": "did you mean 'size'?",
        "notes": [{"message": "while compiling first(float32[::1])"}],
    }


def test_a_sound_kernel_is_silent(tmp_path):
    done = kukri("check", write(tmp_path, FAULTY), "-k", "lazy", "-s", "(int64,)")
    assert (done.stdout, done.stderr) == ("", "")


def test_syntax_only_types_nothing(tmp_path):
    done = kukri("check", write(tmp_path, FAULTY), "--syntax-only", "--diagnostics", "json")
    assert json.loads(done.stdout) == {"version": 1, "diagnostics": []}


def test_a_file_without_kernels_does_not_pass_in_silence(tmp_path):
    assert "defines no kernel" in kukri("check", write(tmp_path, "x = 1\n")).stderr


def test_errors_past_the_limit_are_mentioned(tmp_path):
    body = "".join(f"    missing{i}\n" for i in range(30))
    errors = kukri("check", write(tmp_path, "def k():\n" + body), "-k", "k", status=1).stderr
    assert errors.count("[undefined-name]") == 20
    assert "there are more, past the limit of 20" in errors


SLIPS = {
    "if a:\n  pass\nelse if b:\n  pass": "write 'elif'",
    "if a && b: pass": "write 'and'",
    "if a || b: pass": "write 'or'",
    "if !a: pass": "write 'not'",
    "i++": "write '+= 1'",
    "// remark": "a comment starts with '#'",
    "x = a ? b : c": "a conditional is written 'a if condition else b'",
    "print 'x'": "print is a function: write print(...)",
    "lambda = 2": "'lambda' is a keyword; choose another name",
    "def f(in): pass": "'in' is a keyword; choose another name",
    "x =\xa01": "it only looks like a space; write a plain one",
    "x = \u22121": "it is a dash; write '-'",
}


def test_common_slips_get_a_way_out(tmp_path):
    files = [write(tmp_path, text + "\n", f"{i}.py") for i, text in enumerate(SLIPS)]
    report = json.loads(kukri("check", *files, "--diagnostics", "json", status=1).stdout)
    assert [each.get("help") for each in report["diagnostics"]] == list(SLIPS.values())


def test_emit_ast_prints_what_python_does(tmp_path):
    assert kukri("compile", write(tmp_path, "x = -1\nf('é')\n"), "--emit", "ast").stdout.splitlines() == [
        "Assign(targets=[Name(id='x', ctx=Store())], value=UnaryOp(op=USub(), operand=Constant(value=1)))",
        "Expr(value=Call(func=Name(id='f', ctx=Load()), args=[Constant(value='\\xe9')], keywords=[]))",
    ]


def test_emit_types_shows_only_the_settled_types(tmp_path):
    write(
        tmp_path,
        "def add(x, y):\n    return x + y\n"
        "def k(a):\n    total = 0\n    for i, x in enumerate(a):\n        total = add(total, x)\n",
    )
    assert kukri("compile", "k.py", "-k", "k", "-s", "(f8[::1],)", "--emit", "types", cwd=tmp_path).stdout == (
        "# k.py:1: add(float64, float64) -> float64\n"
        "def add(x, y):  # x: float64, y: float64\n"
        "    return x + y\n"
        "\n"
        "# k.py:3: k(float64[::1]) -> none\n"
        "def k(a):  # a: float64[::1]\n"
        "    total = 0  # total: int64\n"
        "    for i, x in enumerate(a):  # i: int64, x: float64\n"
        "        total = add(total, x)  # total: float64\n"
    )


@pytest.mark.parametrize("words", [[], ["k.py", "--diagnostics", "xml"]])
def test_bad_flags(words):
    assert kukri("check", *words, status=2).stderr != ""


def test_breakpoint_reaches_the_ptx(tmp_path):
    assert "brkpt;" in kukri("compile", write(tmp_path, "def k():\n    breakpoint()\n"), "-k", "k").stdout

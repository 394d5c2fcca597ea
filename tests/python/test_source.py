"""A function compiles to what it really is, or the error says why it cannot."""

import ast
import functools
import importlib
import linecache
import marshal
import sys

import numpy as np
import pytest
from kukri import cuda, errors
from kukri._bridge import recorded


@cuda.jit
def apply(out, function, x):
    out[0] = function(x)


def on_device(function, x=3):
    out = np.zeros(1)
    apply[1, 1](out, function, x)
    return out[0]


def agrees(*functions):
    return [on_device(function) for function in functions] == [function(3) for function in functions]


def test_lambdas_on_one_line():
    first, second, third = lambda x: x + 1, lambda x: x + 1.5, (lambda k: lambda x: x * k)(7)
    accented = {"é": lambda x: (x  # fmt: skip
                                - 1), "è": lambda x: -x}  # fmt: skip
    assert agrees(first, second, third, *accented.values())
    assert agrees(lambda x: 1, lambda x: 2)


def test_wraps_compiles_the_wrapper():
    def base(x):
        return x + 1

    @functools.wraps(base)
    def doubled(x):
        return 2 * base(x)

    assert agrees(doubled)
    assert cuda.jit(doubled).__name__ == "base"


def test_exec_and_eval_with_one_name():
    made = []
    for body in ("x + 1", "x + 1.5", "x + True"):
        names = {}
        exec(f"def value(x):\n\treturn {body}", names)
        made.append(names["value"])
    assert agrees(*made, eval("  lambda x: x - 9"))


def test_a_rewritten_tree():
    tree = ast.parse("def value(x):\n    return BASE ** (x - 1)")
    tree.body[0].body[0].value.left = ast.Constant(-2)
    names = {}
    exec(compile(ast.fix_missing_locations(tree), "<rewritten>", "exec"), names)
    assert agrees(names["value"])


def test_a_tree_that_is_changed_after_compiling():
    tree = ast.parse("def changing(x):\n    return x + 0")
    made = []
    for offset in (10, 20):
        tree.body[0].body[0].value.right.value = offset
        exec(compile(tree, "<rewritten>", "exec"), names := {})
        made.append(names["changing"])
    assert agrees(*made)


def test_a_notebook_cell(monkeypatch):
    """IPython puts the cell in linecache, and compiles each of its statements alone."""
    cell = "import math\ndef value(x):\n    return math.sqrt(x + 1.0)\n"
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(True), "<cell 1>"))
    names = {}
    with recorded.paused:
        for statement in ast.parse(cell).body:
            exec(compile(ast.Module([statement], []), "<cell 1>", "exec"), names)
    assert agrees(names["value"])


def test_a_file_edited_after_import(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "edited.py"
    path.write_text("def seen(x):\n    return x + 1\n")
    module = importlib.import_module("edited")
    path.write_text("def moved(x):\n    return x + 2\ndef changed(x):\n    return x + 3\n")
    with recorded.paused:  # As when it comes from a .pyc file.
        exec(compile(path.read_text(), str(path), "exec"), names := {})
    path.write_text(
        "\n\ndef seen(x):\n    return -1\ndef moved(x):\n    return x + 2\ndef changed(x):\n    return -3\n"
    )
    assert agrees(module.seen, names["moved"])
    with pytest.raises(errors.SourceError, match="has changed since it was imported\nhelp: reload"):
        cuda.jit(names["changed"])
    del sys.modules["edited"]


def test_no_source_says_what_to_do():
    with recorded.paused:
        code = marshal.loads(marshal.dumps(compile("def lost(x): return x * 41", "<nowhere>", "exec")))
    exec(code, names := {})
    lost = names["lost"]
    with pytest.raises(errors.SourceError, match="source of 'lost' cannot be found.*\nhelp: define it in a file"):
        cuda.jit(lost)
    with pytest.raises(errors.TypingError, match="(?s)source of 'lost' cannot be found.*define it in a file"):
        on_device(lambda x: lost(x))


def test_pytests_asserts_are_explained():
    def checked(x):
        assert x > 0

    with pytest.raises(errors.SourceError, match="PYTEST_DONT_REWRITE"):
        cuda.jit(checked)


def test_private_names_in_a_class():
    class Holder:
        def make(self):
            __step = 4
            return lambda x: x + __step

    assert agrees(Holder().make())


def test_python_dash_c(python):
    program = "import numpy\nfrom kukri import cuda\n@cuda.jit\ndef k(a): a[0] = 6\n"
    program += "a = numpy.zeros(1)\nk[1, 1](a)\nprint(a)"
    assert python("-c", program).stdout == "[6.]\n"


def test_running_one_text_again_and_again_pushes_out_no_other(monkeypatch):
    monkeypatch.setattr(recorded, "_generated", recorded._Store())
    monkeypatch.setattr(recorded, "_MOST_BYTES", 1000)
    names = {}
    exec("def once(out): out[0] = 41", names)
    for _ in range(100):
        exec("def again(out): out[0] = 42", names)
    out = np.zeros(1)
    cuda.jit(names["once"])[1, 1](out)
    assert out[0] == 41


LONG_BODIES = {
    "terms": "    out[0] = " + " + ".join(["x"] * 1000),
    "elifs": "    if x == 0: out[0] = 0\n"
    + "".join(f"    elif x == {i}: out[0] = {1000 * i}\n" for i in range(1, 1000)),
}


@pytest.mark.parametrize("body", LONG_BODIES)
@pytest.mark.parametrize("beside", ["", "twins = lambda: 1, lambda: 2"])
def test_a_function_that_is_deeper_than_the_recursion_limit(body, beside):
    names, limit = {}, sys.getrecursionlimit()
    exec(f"def long(out, x):\n{LONG_BODIES[body]}\n{beside}\n", names)
    out, expected = np.zeros(1), np.zeros(1)
    cuda.jit(names["long"])[1, 1](out, 999)
    names["long"](expected, 999)
    assert out == expected and sys.getrecursionlimit() == limit

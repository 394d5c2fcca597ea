"""After install(), errors and warnings have the classes that a program written for Numba looks for."""

import pickle
import sys
import warnings

import numpy as np
import pytest
from kukri import _hooks, config, cuda, errors, extending, guvectorize, types, vectorize
from kukri._numba.habits import Habits


@pytest.fixture
def installed(monkeypatch):
    """A real install() would last as long as the process."""
    monkeypatch.setattr(_hooks, "current", Habits())


def launch(function, *arguments, **options):
    return lambda: cuda.jit(**options)(function)[1, 1](*arguments)


def fails(x):
    raise KeyError("here")


def copy_row(row, out):
    out[:] = row


def row_copier(signature="void(i4[:], i4[:])"):
    return guvectorize([signature], "(n)->(n)", target="cuda")(copy_row)


declared = cuda.jit("i8(i8)", device=True)(lambda x: x)

# What is done, kukri's class, and the one that install() adds.
FAULTS = [
    (launch(lambda: None, device=True), TypeError, RuntimeError),
    (lambda: cuda.declare_device("f", "(i4,)"), ValueError, TypeError),
    (launch(fails, colour=2, size=0), ValueError, KeyError),
    (launch(fails, literals="limp"), ValueError, KeyError),
    (lambda: vectorize(["f8(f8)"], target="cuda", colour=2)(lambda x: x), ValueError, KeyError),
    (lambda: guvectorize("(n)->(n)", target="cuda", colour=True)(copy_row), ValueError, TypeError),
    (launch(lambda: cuda.local.array(1, np.int8, 3)), errors.TypingError, ValueError),
    (launch(lambda: cuda.shared.array(1, np.int8, 4)), errors.TypingError, ValueError),
]


@pytest.mark.parametrize(("action", "ours", "theirs"), FAULTS)
def test_an_error_gains_numbas_class_and_keeps_its_text(action, ours, theirs, request):
    with pytest.raises(ours) as plain:
        action()
    assert not isinstance(plain.value, theirs)
    request.getfixturevalue("installed")
    with pytest.raises(theirs) as raised:
        action()
    assert isinstance(raised.value, ours) and str(raised.value) == str(plain.value)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert type(copy) is ours and copy.args == raised.value.args


@pytest.mark.parametrize(
    ("action", "kind"),
    [
        (launch(lambda: 1), errors.SignatureError),
        (launch(lambda: cuda.grid(1, 2)), errors.TypingError),
        (launch(fails, launch_bounds=(1, 2, 3, 4)), ValueError),
        (lambda: cuda.jit(fails)[2.0, 1], TypeError),
        (launch(fails, 1, debug=True, opt=False), KeyError),
    ],
)
def test_other_errors_have_one_class(installed, action, kind):
    with pytest.raises(kind) as raised:
        action()
    assert type(raised.value) is kind


def test_a_message_does_not_choose_a_class(installed):
    def kernel():
        raise ValueError("cuda.jit does not support the option 'x', nor one for its option 'y'")

    with pytest.raises(ValueError) as raised:
        launch(kernel, debug=True, opt=False)()
    assert type(raised.value) is ValueError


def test_a_block_above_its_bounds_is_cuda_cores_error_too(installed, monkeypatch):
    module = type(sys)("stand_in")
    module.CUDAError = type("CUDAError", (Exception,), {})
    monkeypatch.setitem(sys.modules, "cuda.core._utils.cuda_utils", module)
    with pytest.raises(module.CUDAError, match="launch_bounds") as raised:
        cuda.jit(launch_bounds=32)(lambda: None)[1, 64]()
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize(
    ("action", "kinds", "phrase"),
    [
        (launch(fails, launch_bounds=(1, 2, 3, 4)), [ValueError], "Got 4 launch bounds:"),
        (launch(fails, shared_memory_carveout=101), [ValueError], "Invalid carveout value.*between -1 and 100"),
        (launch(lambda x: cuda.ldcs(x, 1), np.ones((2, 2))), [errors.TypingError], "Expected 2 indices, got a scalar"),
        (launch(lambda x: cuda.ldcs(x, (1, 1)), np.ones(2)), [errors.TypingError], "Expected 1 indices, got 2"),
        (lambda: row_copier()(1, 2, out=2), [TypeError, ValueError], "'out' as both positional and keyword"),
        (lambda: declared.inspect_sass("(f4,)"), [KeyError, RuntimeError], "Cannot inspect SASS of a device function"),
        (lambda: cuda.compile(fails, "(i4,)", output="wav"), [NotImplementedError], "Unsupported output type: wav"),
    ],
)
def test_errors_that_are_always_in_numbas_words(action, kinds, phrase):
    with pytest.raises(Exception, match=phrase) as raised:
        action()
    assert all(isinstance(raised.value, kind) for kind in kinds)


@pytest.mark.parametrize(
    ("action", "category", "phrase"),
    [
        (lambda: cuda.jit(debug=True), errors.NumbaInvalidConfigWarning, "not supported by CUDA"),
        (lambda: cuda.jit(debug=True, opt=False, lineinfo=True), errors.NumbaInvalidConfigWarning, "exclusive"),
        (lambda: vectorize(target="cuda", nopython=True), RuntimeWarning, "redundant"),
    ],
)
def test_numbas_warnings_come_only_after_install(action, category, phrase, request):
    with warnings.catch_warnings(action="error"):
        action()
    request.getfixturevalue("installed")
    with pytest.warns(category, match=phrase):
        action()


def test_a_low_level_extension_fails_only_the_kernel_that_uses_it(installed):
    class IntervalType(types.Type):
        def __init__(self):
            super().__init__(name="Interval")

    @extending.register_model(IntervalType)
    class Model(extending.models.StructModel):
        pass

    @extending.intrinsic
    def clock(context):
        pass

    def stub(out):
        pass

    @extending.lower_builtin(stub, types.Array)
    def lower(context, builder, signature, arguments):
        pass

    for use in (launch(lambda: clock()), launch(lambda x: stub(x), 1)):
        with pytest.raises(errors.TypingError, match="kukri does not support extending"):
            use()
    with pytest.raises(errors.UnsupportedError, match="new kinds of type"):
        cuda.jit((IntervalType(),))(stub)


def test_the_simulator_is_the_cpu_target(python):
    script = """
        import os
        from numba import cuda
        cuda.config.ENABLE_CUDASIM = 1
        print(cuda.to_device([3]).copy_to_host(), cuda.runtime.get_version())
        cuda.config.ENABLE_CUDASIM = 0
        print(os.environ["KUKRI_TARGET"])
    """
    assert python("-m", "kukri", "main.py", script=script, env={"KUKRI_TARGET": "cuda"}).stdout == "[3] (0, 0)\ncuda\n"
    assert not config.ENABLE_CUDASIM


def test_an_output_that_only_describes_memory_comes_back_as_an_array(installed, target):
    class Described:
        def __init__(self):
            self.array = cuda.device_array(3)
            self.__cuda_array_interface__ = self.array.__cuda_array_interface__

    double = vectorize(["f8(f8)"], target="cuda")(lambda x: 2 * x)
    assert double(np.arange(3.0), out=Described()).copy_to_host().tolist() == [0, 2, 4]

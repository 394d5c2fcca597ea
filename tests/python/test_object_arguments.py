"""Instances, bound methods and partial calls as arguments, and as the elements of arrays."""

import gc
import logging
import pickle
import weakref
from dataclasses import dataclass, field, replace
from functools import partial
from types import SimpleNamespace
from typing import NamedTuple

import kukri
import numpy as np
import pytest
from kukri import cuda, float32, float64, int16, types
from kukri.errors import TypingError


@dataclass
class Line:
    slope: float
    offset: float = 0.0

    def __call__(self, t):
        return self.slope * t + self.offset

    def inverse(self, y):
        return (y - self.offset) / self.slope


class Point(NamedTuple):
    x: np.float32
    y: np.float32

    def product(self):
        return self.x * self.y


@dataclass(frozen=True)
class Particle:
    alive: bool
    at: Point
    speed: float64[3]
    hits: "int16"

    def energy(self):
        return self.speed @ self.speed / 2


@cuda.jit
def apply(out, function):
    i = cuda.grid(1)
    out[i] = function(i)


def applied(function):
    out = np.zeros(3)
    apply[1, 3](out, function)
    return out.tolist()


def power(base, exponent, scale=1):
    return scale * base**exponent


@pytest.mark.parametrize(
    "make",
    [
        lambda k: Line(k, 1.0),
        lambda k: Line(k, 1.0).inverse,
        lambda k: partial(power, k),
        lambda k: partial(power, exponent=2, scale=k),
        lambda k: partial(Line.inverse, Line(k)),
    ],
)
def test_what_a_callable_holds_is_data(make, target):
    counts = []
    for k in (2.0, -0.5, 8.0):
        assert applied(make(k)) == [make(k)(i) for i in range(3)]
        counts.append(len(apply.signatures))
    assert len(set(counts)) == 1


def test_an_object_that_changes_between_launches_is_read_again(target):
    line = Line(1.0)
    assert applied(line) == [0, 1, 2]
    line.slope = 3.0
    assert applied(line) == [0, 3, 6]
    line.offset = 1
    assert applied(line) == [1, 4, 7]


def test_arrays_in_fields_are_the_callers(target):
    @cuda.jit
    def kernel(state):
        i = cuda.grid(1)
        state.host[i] = state.inner.device[i] * state.scale
        state.inner.device[i] = -1

    inner = SimpleNamespace(device=cuda.to_device(np.arange(3.0)))
    state = SimpleNamespace(host=np.zeros(3), inner=inner, scale=2)
    kernel[1, 3](state)
    assert state.host.tolist() == [0, 2, 4]
    assert inner.device.copy_to_host().tolist() == [-1] * 3


def test_what_a_kernel_cannot_take_matters_only_if_it_is_read():
    @dataclass(slots=True)
    class Job:
        rate: float
        history: list = field(default_factory=list)
        others: tuple = (2**70, np.array([None]), np.ma.zeros(2), ([1],))
        log: object = field(default_factory=lambda: logging.getLogger("job"))

    assert applied(partial(lambda job, i: job.rate * i, Job(2.0))) == [0, 2, 4]
    with pytest.raises(TypingError, match="cannot take an object of the class 'list'"):
        applied(partial(lambda job, i: job.history[i], Job(2.0, [1, 2, 3])))


def test_an_argument_that_holds_itself_is_refused():
    line = Line(1.0)
    line.offset = line
    assert applied(partial(lambda own, i: own.slope, line)) == [1, 1, 1]
    with pytest.raises(TypingError, match="holds itself"):
        applied(line)


def test_a_field_of_an_argument_is_not_assigned():
    @cuda.jit
    def kernel(line):
        line.slope = 2.0

    with pytest.raises(TypingError, match="replace"):
        kernel[1, 1](Line(1.0))


def test_classes_of_one_name_are_told_apart():
    def make(step):
        class Counter:
            def __call__(self, i):
                return step * i

        return Counter()

    assert [applied(make(step)) for step in (1, 5)] == [[0, 1, 2], [0, 5, 10]]


def test_a_class_goes_with_its_last_kernel():
    @dataclass
    class Passing:
        value: float

        def doubled(self):
            return 2 * self.value

    @cuda.jit
    def kernel(out, given):
        out[0] = given.doubled()

    out = np.zeros(1)
    kernel[1, 1](out, Passing(2.0))
    assert out[0] == 4
    gone = weakref.ref(Passing)
    del Passing, kernel
    gc.collect()
    assert gone() is None


def test_the_layout_of_a_class_is_a_c_structs():
    point = np.dtype([("x", "f4"), ("y", "f4")], align=True)
    expected = np.dtype([("alive", "?"), ("at", point), ("speed", "f8", 3), ("hits", "i2")], align=True)
    assert kukri.dtype_of(Particle) == expected
    assert cuda.device_array(2, Particle).dtype == expected


def test_a_class_without_a_layout_says_which_field_lacks_one():
    @dataclass
    class Named:
        size: int
        name: str

    with pytest.raises(TypingError, match="its field 'name'"):
        kukri.dtype_of(Named)


@cuda.jit
def collide(particles, energies):
    i = cuda.grid(1)
    shared = cuda.shared.array(2, Particle)
    shared[i] = particles[i]
    cuda.syncthreads()
    mine = particles[i]
    particles[i] = replace(mine, speed=shared[1 - i].speed * mine.at.product(), hits=mine.hits + 1)
    energies[i] = mine.energy()


@pytest.mark.parametrize("place", [cuda.to_device, lambda each: cuda.to_device(each).copy_to_host()])
def test_elements_are_instances(place, target):
    before = [Particle(True, Point(1, 2), np.array([1.0, 0, 0]), 4), Particle(False, Point(3, 1), np.ones(3), 0)]
    particles, energies = place(before), np.zeros(2)
    collide[1, 2](particles, energies)
    after = cuda.to_device(particles).copy_to_host()
    assert energies.tolist() == [each.energy() for each in before]
    assert after["speed"].tolist() == [[2, 2, 2], [3, 0, 0]]
    assert after["hits"].tolist() == [5, 1]


def test_the_host_stores_an_instance():
    lines = cuda.to_device([Line(1.0), Line(2.0)])
    lines[1] = Line(3.0, 4.0)
    assert lines.copy_to_host().tolist() == [(1, 0), (3, 4)]


def test_the_type_of_an_instance_can_be_declared():
    kernel = cuda.jit((float64[:], kukri.typeof(Line(1.0))))(apply.py_func)
    out = np.zeros(2)
    kernel[1, 2](out, Line(2, np.float32(1)))
    assert out.tolist() == [1, 3]


def test_a_list_of_mixed_classes_is_refused():
    @dataclass
    class Steeper(Line):
        pass

    with pytest.raises(TypeError, match="Steeper"):
        cuda.to_device([Line(1.0), Steeper(2.0)])


def test_a_field_of_an_element_is_not_assigned():
    @cuda.jit
    def kernel(lines):
        lines[0].slope = 2.0

    with pytest.raises(TypingError, match="replace"):
        kernel[1, 1](np.zeros(1, kukri.dtype_of(Line)))


def test_types_of_classes_survive_pickling():
    declared = types.NamedTuple((float32, int16), Point), kukri.from_dtype(kukri.dtype_of(Particle))[:], float64[:, 3]
    assert pickle.loads(pickle.dumps(declared)) == declared


def test_a_signature_keeps_a_named_tuples_methods():
    @cuda.jit((float64[:], types.NamedTuple((float32, float32), Point)))
    def kernel(out, point):
        out[0] = point.product()

    out = np.zeros(1)
    kernel[1, 1](out, Point(2, 3.5))
    assert out[0] == 7


def test_a_row_function_sees_a_method_that_has_been_replaced():
    pa = pytest.importorskip("pyarrow")

    class Scale:
        def __init__(self, value):
            self.value = value

        def result(self):
            return self.value * 2

    def scaled(value):
        return Scale(value).result()

    assert pa.array(kukri.apply(scaled, pa.array([1.0]))).to_pylist() == [2]
    Scale.result = lambda self: self.value * 3
    assert pa.array(kukri.apply(scaled, pa.array([1.0]))).to_pylist() == [3]

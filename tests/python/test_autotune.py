"""kukri.autotune."""

from dataclasses import dataclass

import kukri
import numpy as np
import pytest
from kukri import cuda, errors, tile


def make(width, waste):
    @cuda.jit
    def accumulate(out, x):
        part = tile.load(x, cuda.blockIdx.x, width)
        for _ in range(waste):
            part = np.sqrt(part * part)
        tile.atomic_add(out, cuda.blockIdx.x, part)

    return accumulate


def cover(out, x, width, threads=32):
    return (-(-out.size // width), threads) if width <= 4 * out.size else None


@pytest.mark.parametrize("place", [np.array, cuda.to_device])
def test_the_fastest_runs_once_on_the_programs_data(target, place):
    quick = {"width": 64, "waste": 0}
    settings = [{"width": 64, "waste": 300_000}, {"width": 48, "waste": 0}, {"width": 1024, "waste": 0}, quick]
    tuned = kukri.autotune(make, settings, cover)
    both = place(np.arange(200.0))
    tuned(both[::-2], both[::2])
    expected = np.arange(200.0)
    expected[::-2] += expected[::2]
    np.testing.assert_array_equal(both, expected)
    assert tuned.setting == quick and [each for each, _ in tuned.timings] == [quick, settings[0]]
    timings = tuned.timings
    tuned(both[:90], both[100:190])
    assert tuned.timings is timings


def test_each_kernel_is_made_once(target):
    made = []
    settings = [{"width": 64, "threads": each} for each in (32, 64, 48)]
    tuned = kukri.autotune(lambda width: made.append(width) or make(width, 0), settings, cover)
    for size in (100, 1000):
        tuned(out := np.ones(size), np.ones(size))
        assert (out == 2).all() and len(tuned.timings) == 2
    assert made == [64]


def test_what_cannot_be_tuned_is_refused(target):
    out = np.zeros(8)
    with pytest.raises(TypeError, match="a parameter 'wdth'"):
        kukri.autotune(make, [{"wdth": 1}], cover)
    with pytest.raises(errors.TypingError, match="powers of two"):
        kukri.autotune(make, [{"width": 3, "waste": 0}], cover)(out, out)
    with pytest.raises(ValueError, match="ruled out"):
        kukri.autotune(make, [{"width": 64, "waste": 0}], cover)(out, out)
    counter = cuda.to_device(out)

    @cuda.jit
    def count():
        cuda.atomic.add(counter, 0, 1)

    with pytest.raises(TypeError, match="cannot be tried on copies"):
        kukri.autotune(lambda: count, [{}], lambda: (1, 1))()
    assert not counter.copy_to_host().any()


@dataclass
class Holder:
    x: np.ndarray


def test_dtypes_and_instances_are_told_apart_and_a_block_may_not_fit(target):
    @cuda.jit
    def fill(held, kind):
        held.x[cuda.threadIdx.x % held.x.size] = kind(1.5)

    tuned = kukri.autotune(lambda: fill, [{"threads": 2048}, {"threads": 64}], lambda *_, threads: (1, threads))
    tuned(held := Holder(np.zeros(4)), np.float32)
    first = tuned.timings
    assert (held.x == 1.5).all() and "2048" in tuned.refusals[0].__notes__[0]
    tuned(held := Holder(np.zeros(64)), np.float32)
    second = tuned.timings
    tuned(held, np.int32)
    assert (held.x == 1).all() and first is not second is not tuned.timings

"""cuda.random's functions on the host, and star imports of cuda's modules."""

import importlib
import pickle

import numpy as np
import pytest
from kukri import cuda
from kukri.cuda import random

WORD = 2**64 - 1


def test_the_stream_is_xoroshiro128_plus():
    def rotated(word, places):
        return (word << places | word >> 64 - places) & WORD

    s0, s1 = 12345, 2**63 + 99
    states = np.array([(0, 0), (s0, s1)], random.xoroshiro128p_dtype)
    for _ in range(5):
        word = (s0 + s1) & WORD
        assert random.xoroshiro128p_uniform_float64(states.copy(), 1) == (word >> 11) / 2**53
        assert random.uint64_to_unit_float64(word) == (word >> 11) / 2**53
        assert random.xoroshiro128p_next(states, -1) == word
        s0, s1 = rotated(s0, 55) ^ (s0 ^ s1) ^ (s0 ^ s1) << 14 & WORD, rotated(s0 ^ s1, 36)
    assert states.tolist() == [(0, 0), (s0, s1)]


def draw_all(states, out):
    random.init_xoroshiro128p_state(states, 1, -7)
    random.xoroshiro128p_jump(states, 1)
    out[0] = random.xoroshiro128p_uniform_float32(states, 0)
    out[1] = random.xoroshiro128p_uniform_float64(states, 1)
    out[2] = random.uint64_to_unit_float32(random.xoroshiro128p_next(states, 1))
    out[3] = random.xoroshiro128p_normal_float32(states, 0)
    out[4] = random.xoroshiro128p_normal_float64(states, 1)


def test_the_host_gets_what_a_kernel_gets(target):
    states, on_device = np.empty(2, random.xoroshiro128p_dtype), random.create_xoroshiro128p_states(2, 5, 3)
    random.init_xoroshiro128p_states_cpu(states, 5, 3)
    here, there = np.zeros(5), np.zeros(5)
    draw_all(states, here)
    cuda.jit(draw_all)[1, 1](on_device, there)
    assert states.tolist() == on_device.tolist() and here[:3].tolist() == there[:3].tolist()
    # A GPU has a logarithm and a cosine of its own.
    np.testing.assert_allclose(here, there, rtol=0 if target == "cpu" else 1e-5)


def test_wrong_states():
    with pytest.raises(IndexError, match="out of bounds"):
        random.xoroshiro128p_next(np.ones(2, random.xoroshiro128p_dtype), 2)
    with pytest.raises(TypeError, match="xoroshiro128p_dtype"):
        random.xoroshiro128p_next(np.ones(2), 0)
    with pytest.raises(TypeError, match="NumPy array"):
        random.xoroshiro128p_next(random.create_xoroshiro128p_states(1, 0), 0)


def test_they_pickle_by_name():
    assert pickle.loads(pickle.dumps(random.xoroshiro128p_next)) is random.xoroshiro128p_next


@pytest.mark.parametrize(
    ("module", "some"),
    [
        ("random", ["create_xoroshiro128p_states", "xoroshiro128p_normal_float32", "xoroshiro128p_dtype"]),
        ("libdevice", ["sinf", "fast_expf", "popc"]),
        ("cg", ["this_grid"]),
        ("fp16", ["hadd"]),
        ("bf16", ["bfloat16"]),
    ],
)
def test_star_imports(module, some):
    names = {}
    exec(f"from kukri.cuda.{module} import *", names)
    source = importlib.import_module(f"kukri.cuda.{module}")
    assert [names[name] for name in some] == [getattr(source, name) for name in some]
    assert not names.keys() & {"partial", "functools", "module_member"}

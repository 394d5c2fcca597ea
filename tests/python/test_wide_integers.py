"""What takes an integer gives Python's value for a uint64 beside a signed one, or raises what Python does."""

import itertools

import numpy as np
import pytest
from kukri import cuda, errors

TOP = 2**63
UNSIGNED = [0, 1, 5, TOP - 2, TOP - 1, TOP, TOP + 1, 2**64 - 9]
SIGNED = [-3, -1, 0, 2]
ITEMS = np.array([10, 20, 30, 40])
MEMBERS = (10, 20, 30, 40)


def walked(numbers):
    """The count, the first and the last of up to five items."""
    count, first, last = 0, 0, 0
    for each in numbers:
        first = first if count else each
        last = each
        count += 1
        if count == 5:
            break
    return count, first, last


def complements(k, d):
    total = 0
    for i in range(d, k, 2):
        total += ~i + ~(i + 1)
        if i > 8:
            break
    return total


def counted_from(k, d):
    last = 0
    for i, _ in enumerate(MEMBERS, k + d):
        last = i
    return last


def zipped(k, d):
    return sum(item for item, _ in zip(MEMBERS, range(k)))  # noqa: B905


def chosen(k, d):
    return walked(range(k, k + 3) if d > 0 else range(k) if d == 0 else range(d, 2))


def maybe(k, d):
    index = k if d else None
    return 0 if index is None else ITEMS[index]


# Plain Python runs each on integers of its own. Some give a tuple.
CASES = {
    "range across": lambda k, d: walked(range(k - 1, k + 3)),
    "range above": lambda k, d: walked(range(k + 1, k + 3)),
    "range by a long step": lambda k, d: walked(range(0, k // 2 + 5, 2**62)),
    "range from zero": lambda k, d: walked(range(0, k)),  # noqa: PIE808
    "range of one bound": lambda k, d: walked(range(k + d)),
    "range from a signed start": lambda k, d: walked(range(d, k)),
    "range from a signed start by a uint64": lambda k, d: walked(range(d, k, k | 1)),
    "range down": lambda k, d: walked(range(k, -3, -(2**62))),
    "range down through zero": lambda k, d: walked(range(k + 1, d, -1)),
    "range down from a constant": lambda k, d: walked(range(1, d - k, -1)),
    "range by any step": lambda k, d: walked(range(k + 2, k - 3, d)),
    "range by an int65": lambda k, d: walked(range(3, d - k, -1 - k // 2)),
    "range merged": chosen,
    "range reversed": lambda k, d: walked(reversed(range(d, k + 1, 3))),
    "long range reversed": lambda k, d: walked(reversed(range(k))),
    "range's iterator": lambda k, d: walked(iter(range(k - 2, k + 5))),
    "range's bounds": lambda k, d: (range(d, k).start, range(d, k).stop, range(0, 1, k + 1).step),
    "range's complements": complements,
    "range zipped": zipped,
    "len": lambda k, d: len(range(d, k)),
    "len by a step": lambda k, d: len(range(k + 2, d, -7)),
    "in": lambda k, d: (k in range(k - 1, k + 3), d in range(0, k + 1), k + d in range(k + 4, -4, -2)),  # noqa: PIE808
    "enumerate": counted_from,
    "type": lambda k, d: (type(k + 0)(k) % 1000, type(k + 0)(d), type(k + 0) is type(d)),
    "index": lambda k, d: ITEMS[k + d],
    "index from the end": lambda k, d: ITEMS[d - k - 5 if k > 9 else d],
    "optional index": maybe,
    "flat": lambda k, d: ITEMS[::2].flat[k + d],
    "tuple": lambda k, d: MEMBERS[k + d],
    "tuple from the end": lambda k, d: MEMBERS[d - k - 5 if k > 9 else d],
    "string": lambda k, d: ord("abcdefghijklmnop"[k + d]),
    "slice": lambda k, d: (len(ITEMS[: k + d]), len(ITEMS[k + d :]), len(ITEMS[d - k :])),
    "slice's step": lambda k, d: (ITEMS[:: k + 1][-1], ITEMS[:: -1 - k][-1]),
    "shift": lambda k, d: ((k + 1) >> 3, (d - k) >> 1, d >> (k + 1)),
    "power": lambda k, d: (0 ** (k + 1), (-1) ** (k + 1), int(0.5 ** (k + 1) * 1024)),
    "modular power": lambda k, d: (pow(k + d, 3, 1000), pow(3, k + 1, 1000), pow(d - k, 5, k + 7)),
    "divmod": lambda k, d: divmod(k + d, -7) + divmod(d, k + 1),
    "round": lambda k, d: (round(k + d), round(k + d, -1), int(round(2.5, k + 1) * 2)),
    "extremes": lambda k, d: (min(k + 1, d), max(k, d), abs(d - k), max((k - 1, k + 1))),
    "bits": lambda k, d: ((k + d).bit_length(), (d - k).bit_count()),
}


def outcome(compute):
    try:
        return compute()
    except (IndexError, OverflowError, ValueError) as error:
        # Python has several errors for an index that is past any machine integer.
        return ValueError if isinstance(error, ValueError) else LookupError


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


@pytest.mark.parametrize("name", CASES)
def test_pythons_value(target, name):
    function = CASES[name]

    @cuda.jit
    def kernel(out, k, d):
        at = 0
        for each in as_tuple(function(k, d)):
            out[at, 0] = each < 0
            out[at, 1] = each
            at += 1

    def compiled(k, d):
        out = np.zeros((4, 2), np.uint64)
        kernel[1, 1](out, np.uint64(k), d)
        cuda.synchronize()
        return [bits - negative * 2**64 for negative, bits in out.tolist()]

    for k, d in itertools.product(UNSIGNED, SIGNED):
        expected = outcome(lambda: [*map(int, as_tuple(function(k, d))), 0, 0, 0][:4])  # noqa: B023
        assert outcome(lambda: compiled(k, d)) == expected, (k, d)  # noqa: B023


def test_bounds_that_no_counter_spans_raise(target):
    @cuda.jit
    def kernel(out, start, stop):
        out[0] = walked(range(start, stop))[0]

    out = np.zeros(1)
    kernel[1, 1](out, -1, np.uint64(2**64 - 2))
    assert out[0] == 5
    with pytest.raises(OverflowError, match="apart"):
        kernel[1, 1](out, -1, np.uint64(2**64 - 1))


def test_a_difference_of_narrow_offsets_has_its_sign(target):
    @cuda.jit
    def kernel(out, offsets):
        out[0] = walked(range(1, offsets[0] - offsets[1]))[0]
        out[1] = walked(range(1, offsets[1] - offsets[0]))[0]

    out = np.ones(2)
    kernel[1, 1](out, np.array([2, 6], np.uint32))
    assert out.tolist() == [len(range(1, 2 - 6)), len(range(1, 6 - 2))]


def test_the_greatest_uint64_is_no_minus_one_in_a_shape(target):
    @cuda.jit
    def kernel(out, extent):
        out.reshape(extent)[0] = 1

    with pytest.raises(ValueError, match="reshape"):
        kernel[1, 1](np.zeros(2), np.uint64(2**64 - 1))


def test_an_int65_is_no_dtype():
    @cuda.jit
    def kernel(k):
        cuda.local.array(1, type(k + 0))[0] = k

    with pytest.raises(errors.TypingError, match="no dtype holds"):
        kernel[1, 1](np.uint64(1))


@pytest.mark.parametrize("step", [1, 2])
def test_an_inferred_result_keeps_its_value_or_raises(target, step):
    import kukri
    import pyarrow as pa

    def less(h):
        return h - 1

    ufunc = kukri.vectorize(target="cuda")(less)
    small = np.array([0, 5, 2**63] * 8, np.uint64)
    assert ufunc(small[::step]).tolist() == [int(h) - 1 for h in small[::step]]
    assert pa.array(kukri.apply(less, pa.array([0, None, 2**63], pa.uint64()))).to_pylist() == [-1, None, 2**63 - 1]
    with pytest.raises(OverflowError, match="does not fit int64"):
        ufunc((small + np.uint64(1))[::step])
    with pytest.raises(OverflowError, match="does not fit int64"):
        pa.array(kukri.apply(less, pa.array([2**63 + 1], pa.uint64())))


@pytest.mark.parametrize(("h", "less", "shown"), [(2**64 - 1, 0, 2**64 - 1), (3, 20, -17)])
def test_a_bad_index_is_shown_with_its_whole_value(target, h, less, shown):
    @cuda.jit
    def clear(a, h, less):
        a[h - less] = 0

    with pytest.raises(IndexError, match=f"index {shown} is out of bounds"):
        clear[1, 1](np.ones(10), np.uint64(h), less)

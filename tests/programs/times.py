"""datetime64 and timedelta64 agree with NumPy across units, signs, leap years and NaT."""

import warnings

import numpy as np
from numba import cuda

NAT = np.iinfo(np.int64).min


@cuda.jit
def copy_each(outs, values):
    i = cuda.grid(1)
    if i < len(values):
        for out in outs:
            out[i] = values[i]


def check_conversions():
    units = ["Y", "M", "W", "D", "h", "s", "ms"]
    # Every day and month of more than a 400-year cycle, on both sides of 1970.
    for unit, counts in [
        ("D", np.arange(-80_000, 80_000)),
        ("M", np.arange(-30_000, 6000)),
        ("m", np.arange(-9, 9) ** 9),
    ]:
        values = np.append(counts, NAT).view(f"M8[{unit}]")
        outs = tuple(np.zeros(len(values), f"M8[{each}]") for each in units)
        copy_each[len(values) // 256 + 1, 256](outs, values)
        for out in outs:
            np.testing.assert_array_equal(
                out.view(np.int64), values.astype(out.dtype).view(np.int64), f"to {out.dtype}"
            )


def operations(x, y, n, scale):
    spans = x + y, x - y, x % y, -x, abs(y), x * n, x / n, x // n, scale * x, x / scale, x + n
    return spans, (x / y, x // y, x == y, x != y, x < y, x <= y, x > y, x >= y)


@cuda.jit
def operate(spans, numbers, xs, ys, ns, scales):
    i = cuda.grid(1)
    if i < len(xs):
        spans[i], numbers[i] = operations(xs[i], ys[i], ns[i], scales[i])


def check_arithmetic(random):
    count = 500
    for left, right in [("s", "s"), ("m", "ms"), ("M", "Y")]:
        xs, ys = (
            random.choice([NAT, 0, 1, -1, 7, -12, 60_000, -61], count).view(f"m8[{unit}]") for unit in (left, right)
        )
        ns = random.integers(-5, 6, count)
        scales = random.choice([0.0, 0.3, -2.5, np.nan, np.inf], count)
        wanted_spans, wanted_numbers = operations(xs, ys, ns, scales)
        spans = np.zeros((count, len(wanted_spans)), wanted_spans[0].dtype)
        numbers = np.zeros((count, len(wanted_numbers)))
        operate[count // 64 + 1, 64](spans, numbers, xs, ys, ns, scales)
        for column, wanted in enumerate(wanted_spans):
            np.testing.assert_array_equal(spans[:, column], wanted, f"operation {column} on {left} and {right}")
        np.testing.assert_array_equal(numbers.T, np.array(wanted_numbers, float))


def main():
    warnings.simplefilter("ignore")
    check_conversions()
    check_arithmetic(np.random.default_rng(4))


if __name__ == "__main__":
    main()

"""Each function whose name starts with `case_` takes an array of 4 by 3 floats from 0 to 1."""

import numpy as np
from recording import run  # noqa: F401

AXIS = np.array([0.0, 0.6, 0.8])
TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
WIDE = np.sqrt(2)
BOTH = (WIDE, 0.1)
PREPARED = (np.cross(AXIS, (1, 2, 3)) / np.linalg.norm(TURN), np.diag(TURN[0]), np.linalg.norm(AXIS * 1j + 1))
ROWS = [[1.0, 2.0], [3.0, 4.0]]


def case_making(x):
    return (
        (np.zeros(3), np.ones((2, 1), np.int32), np.full(2, x[0, 0]), np.full((1, 2), 7), np.eye(2), np.identity(2)),
        (np.zeros_like(x[0]), np.ones_like(x[:2], dtype=np.float32), np.full_like(TURN[0], 2.5), np.eye(2, 3, 1)),
        (np.arange(3), np.arange(1, 2, 0.25), np.linspace(0, x[0, 1], 4), np.zeros(2, bool), np.zeros(2, complex)),
    )


def case_globals(x):
    return PREPARED


def case_array_of_sequences(x):
    nested = np.array([[x[0, 0], 1], (2, x[0, 1])])
    stacked = np.array((x[0], AXIS, [1, 2, 3]), dtype=np.float32)
    return nested, stacked, np.array([i * i for i in range(3)]), np.array(ROWS), np.asarray((True, False))


def case_arithmetic(x):
    a, b = x[0], x[1]
    return a + b, a - 1, 2 * a / b, a**2, 2**a, a**b, -a, +a, abs(a - b), (10 * a) // b, (10 * a) % b, a * AXIS


def case_broadcasting(x):
    return x + x[0], x[:, :1] * x[1], x[0][:, None] - x[1][None, :], x[0] + np.ones((2, 1, 1)), x[0] * (1, 2, 3)


def case_promotion(x):
    single, whole, byte = x[0].astype(np.float32), (x[0] * 100).astype(np.int32), (x[1] * 255).astype(np.uint8)
    return (
        (single * 2.5, single + 1, single * x[1], single * whole, single * np.float64(2), single * 1j),
        (whole + 1, whole / 2, whole * 0.5, whole // 7, whole + byte, byte + byte, byte * 3, -byte, whole**2),
        (byte >> 1, whole & 12, ~whole, (byte > 99) + (whole > 50), (byte > 99) * 2, np.sqrt(whole), np.sqrt(single)),
    )


def case_numpys_constants_keep_their_width(x):
    single = x[0].astype(np.float32)
    return (
        single * WIDE,
        single * -(WIDE / 3),
        single * BOTH[0],
        single * BOTH[1],
        single * np.ones(2)[0],
        single * (1 / 3),
    )


def case_sums_that_start_at_zero(x):
    total, count = 0, 0
    for i in range(len(x)):
        for j in range(i):
            if x[j, 0] < x[i, 0] + 0.9:
                total += x[i] - x[j]
                count += 1
    return total / count, sum(row * row for row in x)


def case_comparisons(x):
    a, b = x[0], x[1]
    return a < b, a == a[0], (a > 0.2) & (b < 0.9), ~(a >= b), (a < b).any(), np.all(a != b), np.array_equal(a + 0, a)


def case_ufuncs(x):
    a, b = x[0] - 0.5, x[1]
    return (
        (np.sqrt(b), np.exp(a), np.sin(a), np.abs(a), np.sign(a), np.floor(10 * a), np.arctan2(a, b), np.hypot(a, 1)),
        (np.minimum(a, 0), np.maximum(a, b), np.clip(a, -0.1, 0.1), np.where(a > 0, a, b), np.isnan(a), np.round(a, 1)),
        (np.square(a), np.power(b, 3), np.isclose(a, a + 1e-12), a.clip(0, None), np.add(a, b), np.logical_not(a > 0)),
    )


def case_ufuncs_of_tuples(x):
    return np.add((1, 2), (3, x[0, 0])), np.multiply(2, (3, 4)), np.less((1, 5), (2, 3))


def case_reductions(x):
    m = x * 1
    return (
        (m.sum(), m.prod(), m.mean(), m.min(), m.max(), m.argmin(), m.argmax(), m.std(), m.var(), np.ptp(m)),
        (m.sum(axis=0), x.mean(axis=1), np.max(m, axis=-1), m.argmin(axis=0), (m > 0.5).any(1), (m > 0.5).sum(0)),
        (m.sum(axis=1, keepdims=True), np.cumsum(m[0]), m.cumprod(axis=0), np.diff(m[0]), np.count_nonzero(m > 0.5)),
        (sum(m[0]), max(m[1]), min(x[1] - x[0]), sum(m), len(m), m.size, m.ndim),
    )


def case_products(x):
    a, b, m = x[0], x[1], x[1:]
    return (
        (a @ b, m @ a, a @ m, m @ m.T, x @ TURN, np.dot(a + 1, b), a.dot(m), np.inner(a, b), np.vdot(a * 1j, b)),
        (np.cross(a, b), np.cross(a, AXIS), np.outer(a, b[:2]), np.trace(m), np.matmul(TURN, TURN)),
    )


def case_norms(x):
    a = x[0] - x[1]
    norm = np.linalg.norm
    return norm(a), norm(x[0]), norm(x), norm(a, 1), norm(a, np.inf), norm(a, 3), norm(x, axis=1), norm(a * 1j + 1)


def case_systems(x):
    m, two, four = x[:3], x[:2, 1:], x @ x.T + np.eye(4)
    return (
        (np.linalg.det(m), np.linalg.det(two), np.linalg.det(four), np.linalg.det(TURN)),
        (np.linalg.inv(m), np.linalg.inv(two), np.linalg.inv(four), np.linalg.inv(TURN)),
        (np.linalg.solve(m, x[3]), np.linalg.solve(four, x), np.linalg.solve(TURN, AXIS)),
    )


def case_indexing(x):
    m, i = x * 2, int(x[0, 0] * 3)
    return m[i], m[-1, i], m[:, i], m[1:3, ::-1], m[..., 0], m[i][i], m[None, 0], m[0][[2, 0]], x[np.array((3, 1))]


def case_rearranging(x):
    m = x + 0
    return (
        (m.T, m.reshape(2, -1), m.ravel(), x.T.flatten(), np.diag(m[0]), m.diagonal(), np.flip(m[0]), np.roll(m[0], 1)),
        (np.concatenate((m[0], x[1])), np.stack((m[0], m[1]), axis=1), np.vstack((m[0], AXIS)), np.append(m[0], 1)),
        (np.sort(m[0]), np.argsort(x[1]), np.hstack((m[:1], m[1:2])), np.column_stack((m[0], m[1]))),
    )


def case_changing_elements(x):
    v, m, i = np.zeros(3), np.eye(3), int(x[0, 0] * 3)
    v[0] = 1
    v[i] += x[1, 1]
    v[1:] *= 3
    m[i] = v
    m[:, 0] -= 1
    m[2][1] = 5
    m[m < 0] = -7
    whole = np.zeros(2, np.int64)
    whole[0] = 2.75
    return v, m, whole


def case_updates_in_place_keep_the_dtype(x):
    v = np.ones(3, np.float32)
    for row in x:
        v += row
        v /= 2
    return v


def case_new_values_leave_the_old(x):
    before = now = x[0] * 1
    steps = np.zeros(3)
    for i in range(1, 4):
        now = now + x[i]
        steps += now - before
        before = now
    kept = steps.copy()
    steps *= 2
    return kept, steps, before


def case_a_view_sees_later_stores(x):
    row, copy = x[0], x[0].copy()
    x[0] = x[1] * 2 + x[0]
    x[2] += x[3] / 2
    x[1], x[3] = x[3].copy(), x[1].copy()
    return row, copy, x


def case_a_view_or_a_new_array(x):
    v = x[0]
    for i in range(1, 4):
        if x[i, 0] > 0.6:
            v = v + x[i]
    w = x[1] if x[0, 0] > 0 else x[1] * 2
    x[1, 0] = 9
    return v, w


def accumulate(total, row):
    total += row * row


def normalized(v):
    v = v.copy()
    v /= np.linalg.norm(v)
    return v


def case_functions(x):
    total = np.zeros(3)
    for row in x:
        accumulate(total, row)
    unit = normalized(total)
    unit[0] = 2
    return total, unit


def case_loops_and_unpacking(x):
    a, b, c = x[0] - x[1]
    total = 0.0
    for i, (p, q) in enumerate(zip(x[0] * 2, AXIS + 1, strict=True)):
        total += i * p * q
    for row in x * 3:
        total += row[0]
    return a, b, c, total, tuple(x[0] + 1), max(*(x[2] - 1))


def case_sizes_from_extents(x):
    rows, columns = x.shape
    sums = np.zeros(columns)
    for i in range(rows):
        sums += x[i]
    return sums / rows, np.eye(len(x[0]))[1], x[1:3] * 2


def case_complex(x):
    z = x[0] + 1j * x[1]
    return z * z, z.real, z.imag, np.conj(z), abs(z), z.sum(), z @ z


def case_index_arrays(x):
    rows, m = np.array((int(x[0, 0] * 4), 3)), x.reshape(2, 2, 3) * 1
    picked = x[rows, :2], x[:, rows - 1], x[rows, [0, 2]], x[rows[:, None], [1, 2]], x[1, [[0], [2]]]
    return picked, m[0, :, [2, 1]], m[:, 1, [0]], m[..., [1, 0]], m[[1, 0], None, :, [0, 2]], m[None, [1]]


def case_stores_through_index_arrays(x):
    rows, m = np.array((int(x[0, 0] * 4), 3)), x * 2
    x[rows] += np.ones(3)
    x[[0, 2]] = x[[2, 0]]
    x[:, [0, 0]] = x[:, 1:] * 3
    x[1][x[1] > 0.5] = -1
    m[rows, 1] -= (5, 7)
    m[[1, 2], :] = m[[2, 1], :]
    return x, m


def length_of(v):
    return np.sqrt((v * v).sum())


def case_windows(x):
    flat, i, k = x.ravel(), 1 + int(x[0, 0] * 2), np.zeros((4, 4))
    for j in range(3):
        k[j : j + 2, j : j + 2] += np.eye(2) * x[j, 0]
    return flat[3 * i : 3 * i + 3] * 2, x[i - 1 : i + 2, 0] @ AXIS, length_of(flat[i : 2 + i]), k, k[i : i + 1]


def case_views_of_memory_stay_views(x):
    either = x if x[0, 0] >= 0 else x * 2
    views = x.diagonal(), np.diag(x), x[0].conj(), either[1], either.T, np.flip(either), np.asarray(either)
    total = 0.0
    for row in either:
        x *= 2
        total += row[0]
    return views, total


def case_a_sum_from_zero_keeps_the_dtype(x):
    single = narrow = 0
    for row in x:
        single += row.astype(np.float32)
        narrow = narrow + (row * 255).astype(np.uint8)
    return single, narrow, sum(x.astype(np.float32))


def stepped(place, speed):
    speed = speed - place / 10
    return place + speed, speed


def case_results_and_swapped_arrays_can_be_changed(x):
    place, speed = x[0].copy(), np.ones(3)
    for row in x:
        place, speed = stepped(place, speed)
        speed *= row
        place, speed = speed, place
        speed[0] = 1
    return place, speed


def case_lists_beside_arrays(x):
    return x[0] - [1, 2, 3], x @ [1, 2, x[0, 0]], [[1], [2]] * x[0]

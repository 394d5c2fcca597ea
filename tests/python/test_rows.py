"""kukri.apply gives what the same function gives row by row in plain Python."""

import math
import random

import kukri
import numpy as np
import pytest
from kukri import NA
from support import ROOT

pa = pytest.importorskip("pyarrow")

PIECES = ["", "a", "b", "ab", " ", "\t", "é", "日本", "😀", "\u3000", "\x85", "\0", "a long piece of text"]
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"]


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(6)))


COLUMNS = {
    **{name: (pa.type_for_alias(name), lambda rng: rng.randrange(100)) for name in INTEGERS},
    "i": (pa.int64(), lambda rng: rng.randint(-7, 7)),
    "x": (pa.float64(), lambda rng: rng.uniform(-9, 9)),
    "y": (pa.float32(), lambda rng: rng.uniform(1, 2)),
    "flag": (pa.bool_(), lambda rng: rng.random() < 0.5),
    "s": (pa.string(), random_text),
    "large": (pa.large_string(), lambda rng: rng.choice(PIECES)),
    "view": (pa.string_view(), random_text),
    "when": (pa.timestamp("ms"), lambda rng: rng.randint(-(10**12), 10**12)),
    "wait": (pa.duration("s"), lambda rng: rng.randint(-(10**6), 10**6)),
    "other": (pa.list_(pa.int8()), lambda rng: [1]),
}


def random_table(seed):
    """Each column of each chunk has an offset of its own, and may have no nulls, and so no bitmap."""
    rng = random.Random(seed)

    def column(kind, make, length):
        skipped, nulls = rng.randrange(20), rng.choice([0, 0.2, 0.2, 0.6])
        return pa.array([None if rng.random() < nulls else make(rng) for _ in range(skipped + length)], kind)[skipped:]

    lengths = rng.sample([0, 1, 3, 31, 32, 33, 257, 1100], 8)
    return pa.Table.from_batches(
        pa.record_batch({name: column(kind, make, length) for name, (kind, make) in COLUMNS.items()})
        for length in lengths
    )


class Row:
    def __init__(self, values):
        vars(self).update(values)

    def __getitem__(self, name):
        return vars(self)[name]


def values_of(column):
    if pa.types.is_temporal(column.type):
        make = np.datetime64 if pa.types.is_timestamp(column.type) else np.timedelta64
        return [each if each is NA else make(each, column.type.unit) for each in values_of(column.cast(pa.int64()))]
    return [NA if each is None else each for each in column.to_pylist()]


def assert_gives(column, expected):
    array = pa.array(column.to_host())
    array.validate(full=True)
    given = values_of(array)
    assert [each is NA for each in given] == [each is NA or each is None for each in expected]
    present = [each for each in expected if each is not NA and each is not None]
    wanted = pytest.approx(present, rel=1e-6, abs=1e-6) if pa.types.is_floating(array.type) else present
    assert [each for each in given if each is not NA] == wanted


def in_python(function, table, *args):
    columns = [values_of(column) for column in table.columns]
    return [function(Row(zip(table.column_names, row, strict=True)), *args) for row in zip(*columns, strict=True)]


def arithmetic(row, scale):
    total = row["x"] * scale - row.i // 3 + abs(-row.y) ** 2
    total += row.i % 4
    return total


def integers(row):
    if row.flag:
        return row.int8 + row.uint8 * row.int16
    return (row.uint16 << 2 | row.int32) - row.uint32 + ~row.int64


def choices(row, fallback=-1):
    if row.x is NA:
        return fallback
    if not row.flag and row.i is not NA:
        total = 0
        for k in range(row.i):
            total += k * row.y
        return total
    if row.i == 0:
        return None
    return math.sqrt(row.x) if row.x > 0 else NA


def logic(row):
    return (-3 < row.i <= row.x) or (row.flag and row.y != 1.5)


def later(row):
    return row.when + row.wait if row.wait > np.timedelta64(0, "s") else row.when - np.timedelta64(1, "D")


def span(row, origin):
    return row.when - origin + 2 * row.wait


def comparisons(row, wanted):
    s, t = row.s, "é" if row.large is NA else row.large
    if s is NA:
        return NA
    tests = (s == t, s != t, s < t, s <= t, s > "b", s >= wanted, t in s, "日" not in s, s in ("a", "ab"), t in "ab é")
    others = (s.startswith(t), s.endswith(t), s.startswith(("a", "😀")), bool(s), s == "", isinstance(s, str))
    bits = 0
    for test in tests + others:
        bits = bits * 2 + test
    return bits


def searches(row):
    if row.view is NA or row.large is NA:
        return NA
    return len(row.view) * 100_000 + row.view.find(row.large) * 1000 + row.view.count(row.large)


def digest(text):
    return len(text) * 7 + text.find("a") * 3 + text.count("é") + 5 * text.endswith("😀")


def views(row):
    s, i = row.s, row.i
    if s is NA or i is NA:
        return NA
    ends = (s.strip(), s.lstrip(), s.rstrip(), s.strip("a😀 "), s[i] if -len(s) <= i < len(s) else s)
    total = 0
    for part in ends + (s[i:], s[:i], s[1:i], s[i:-1], s[:]):
        total = total * 31 + digest(part)
    return total


CASES = [
    (arithmetic, (0.5,)),
    (integers, ()),
    (choices, ()),
    (logic, ()),
    (later, ()),
    (span, (np.datetime64("2001-02-03"),)),
    (comparisons, ("ab",)),
    (searches, ()),
    (views, ()),
]


@pytest.fixture(scope="module")
def tables():
    first = random_table(1)
    return [first, first.slice(45, 1201), first.slice(0, 0), random_table(2)]


@pytest.mark.parametrize(("function", "args"), CASES, ids=[case[0].__name__ for case in CASES])
def test_random_tables(target, tables, function, args):
    for table in tables:
        assert_gives(kukri.apply(function, table, *args), in_python(function, table, *args))


def test_data_on_a_gpu_gives_a_column_there(gpu, tables, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools" / "benchmarks")
    from arrow_on_gpu import DEVICE_CUDA, OnGpu, contents

    batch = max(tables[0].drop_columns("other").to_batches(), key=len)
    resident = OnGpu(batch)
    for function, args in CASES:
        assert_gives(kukri.apply(function, resident, *args), in_python(function, batch, *args))
    column = kukri.apply(arithmetic, resident, 0.5)
    _, capsule = column.__arrow_c_device_array__()
    assert contents(capsule).device_type == DEVICE_CUDA
    kukri.apply(arithmetic, resident, 9.0)
    assert_gives(kukri.apply(lambda x: x + 1, column), [x + 1 for x in in_python(arithmetic, batch, 0.5)])


def test_functions_and_methods_give_null_for_null(target):
    def measure(row):
        return max(math.floor(row.x), len(row.s.strip()[row.i :]), float(row.s.startswith("a")))

    table = pa.table({"x": [9.5, None, 0.5, 0.5, 0.5], "s": ["a", "a", None, " abc ", "a"], "i": [0, 0, 0, 1, None]})
    assert_gives(kukri.apply(measure, table), [9.0, NA, NA, 2.0, NA])


def test_columns_structs_and_results_as_input(target):
    numbers = pa.chunked_array([[1, None], [], [3]], pa.int16())
    assert_gives(kukri.apply(lambda x: x * 2, kukri.apply(lambda x, y: x is y, numbers, NA)), [0, 2, 0])
    rows = pa.array([{"a": 1}, {"a": 2}, None, {"a": None}])[1:]
    assert_gives(kukri.apply(lambda row: row.a or 7, rows), [2, NA, 7])
    unaligned = pa.Array.from_buffers(pa.int64(), 1, [None, pa.py_buffer(b"\0\5" + bytes(7))[1:]])
    assert_gives(kukri.apply(lambda x: x, unaligned), [5])


def test_a_wide_table_costs_only_the_columns_that_are_read(target):
    table = pa.table({f"c{i}": [i, None] for i in range(1500)})
    assert_gives(kukri.apply(lambda row: row.c3 + row.c1499, table), [1502, NA])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_data_frames(library):
    engine = pytest.importorskip(library)
    frame = engine.DataFrame({"n": [1.5, None, 3.0], "s": ["é", "b", "more than twelve bytes"]})
    column = kukri.apply(lambda row: row.n + len(row.s), frame)
    assert_gives(column, [2.5, NA, 25.0])
    assert_gives(kukri.apply(lambda n: n > 2, frame["n"]), [False, NA, True])
    series = engine.Series(column) if library == "polars" else engine.Series.from_arrow(column)
    assert series.sum() == 27.5


def test_result_types():
    def type_of(function, kind):
        return pa.field(kukri.rows.result_type(function, kind)).type

    zoned = pa.timestamp("us", "Europe/Paris")
    assert type_of(lambda x: x + x, pa.float32()) == pa.float32()
    assert type_of(lambda x: x is NA, pa.string()) == pa.bool_()
    assert type_of(lambda x: x + np.timedelta64(1, "h"), zoned) == zoned
    assert type_of(lambda x: np.timedelta64(x, "D"), pa.int32()) == pa.duration("s")
    assert type_of(lambda row: row.when - row.when, pa.schema({"when": zoned, "id": pa.uuid()})) == pa.duration("us")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda row: row.id, "the column 'id' has the extension type 'arrow.uuid'"),
        (lambda row: row.kind, "the column 'kind' has a dictionary type"),
        (lambda row: row["nmae"], "the row has no column 'nmae'"),
        (lambda row: row.twice, "the row has 2 columns named 'twice'"),
        (lambda row: len(row), "row has no length and cannot be looped over"),
        (lambda row: sum(row.name), "has no length and cannot be looped over"),
        (lambda row: row[0], "a row is indexed with a column's name"),
        (lambda row: row.name, r"returns Nullable\(str\), which cannot be a result column"),
        (lambda row: NA, "returns NA, which cannot be a result column"),
        (lambda row: row.name.lower() == "a", "'lower' in a row function, which cannot make new strings"),
        (lambda row: row.name + 1, "'\\+' is not defined for str and int64"),
        (lambda row: row.name == 1, "int64 cannot be converted to str"),
        (lambda row: len(row.name[::2]), "cannot have a step"),
    ],
)
def test_diagnostics(function, message):
    kinds = [("name", pa.string()), ("id", pa.uuid()), ("kind", pa.dictionary(pa.int8(), pa.string()))]
    with pytest.raises(kukri.TypingError, match=message):
        kukri.rows.result_type(function, pa.schema([*kinds, ("twice", pa.int8()), ("twice", pa.int8())]))


def test_errors_while_applying(target):
    with pytest.raises(IndexError, match="string index out of range"):
        kukri.apply(lambda s: s[1] == "b", pa.array(["ab", None, "é"]))
    with pytest.raises(TypeError, match="expected int64, got NA"):
        kukri.apply(lambda n: len(range(n)), pa.array([1, None]))
    with pytest.raises(TypeError, match="list has no Arrow PyCapsule interface"):
        kukri.apply(logic, [1])
    with pytest.raises(TypeError, match="the Arrow format 'z'"):
        kukri.apply(logic, pa.array([b""]))
    with pytest.raises(TypeError, match="missing"):
        kukri.apply(arithmetic, pa.array([1]))


def test_a_rebound_variable_is_read_again():
    def shifted(x):
        return x + offset()

    def offset():
        return amount

    for value in (1, 2):
        amount = value
        assert_gives(kukri.apply(shifted, pa.array([10])), [10 + value])


def test_the_example(python):
    assert python(ROOT / "examples" / "rows.py").stdout == "[0.0, 8.5, None, None]\n"

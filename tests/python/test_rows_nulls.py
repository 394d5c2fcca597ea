"""A row function finds nulls however it asks for them, and its result keeps pandas' index."""

import math
import operator

import kukri
import numpy as np
import pytest
from kukri import NA
from test_rows import assert_gives

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")

MISSING = [None, -1.0]
MASKED = np.ma.masked
NOT_A_TIME = np.datetime64("NaT", "s")


def by_match(x):
    match x:
        case None:
            return True
    return False


def through_optional(x):
    value = None if x == 99 else x
    return value is None


# Each with the null for which plain Python gives the expected values.
SPELLINGS = {
    "is None": (lambda x: x is None, None),
    "is not None": (lambda x: None is not x, None),
    "== None": (lambda x: x == None, None),  # noqa: E711
    "!= None": (lambda x: x != None, None),  # noqa: E711
    "operator": (lambda x: operator.is_(x, None) + 2 * operator.eq(x, None), None),
    "in a tuple": (lambda x: x in (None, 2.0), None),
    "not in a list": (lambda x: x not in MISSING, None),
    "None in": (lambda x: None in (x, 1.0), None),
    "NA in": (lambda x: NA in (x,), NA),
    "match": (by_match, None),
    "optional": (through_optional, None),
    "pd.NA": (lambda x: x is pd.NA, pd.NA),
    "pd.NaT": (lambda x: x is pd.NaT, pd.NaT),
    "pd.isna": (lambda x: pd.isna(x) + 2 * pd.isnull(x), pd.NA),
    "pd.notna": (lambda x: pd.notna(x) + 2 * pd.notnull(x), None),
    "math.isnan": (lambda x: math.isnan(2 * x), math.nan),
    "np.isnan": (lambda x: ~np.isnan(x), math.nan),
    "isfinite": (lambda x: math.isfinite(x) + 2 * ~np.isfinite(x), math.nan),
    "np.where": (lambda x: float(np.where(np.not_equal(x, x), 7, x)), math.nan),
    "isinstance": (lambda x: isinstance(x, type(None)), None),
    "is np.nan": (lambda x: x is np.nan, np.nan),
    "is np.ma.masked": (lambda x: x is np.ma.masked, np.ma.masked),
    "is not masked": (lambda x: x + 1 is not MASKED, np.ma.masked),
    "x != x": (lambda x: x != x, math.nan),
    "x == x": (lambda x: x == x, math.nan),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_finds_a_null(target, name):
    function, null = SPELLINGS[name]
    column = kukri.apply(function, pa.array([1.0, None, 2.0]))
    assert_gives(column, [function(each) for each in (1.0, null, 2.0)])


def test_strings_times_and_a_nan_that_is_no_null(target):
    table = pa.table({"s": ["a", None, ""], "t": pa.array([1, 2, None], pa.timestamp("s")), "x": [math.nan, 1, None]})
    assert_gives(kukri.apply(lambda row: row.s is None or row.s in (None, ""), table), [False, True, True])
    assert_gives(kukri.apply(lambda row: pd.isna(row.s) + 2 * pd.isna(row.t), table), [0, 1, 2])
    assert_gives(kukri.apply(lambda row: np.isnat(row.t) and row.t is NOT_A_TIME, table), [False, False, True])
    assert_gives(kukri.apply(lambda row: pd.isna(row.x) and row.x != row.x, table), [True, False, True])
    assert_gives(kukri.apply(lambda row: row.x is None, table), [False, False, True])
    assert_gives(kukri.apply(lambda row, null: pd.NA if row.s is null else 1, table, pd.NA), [1, NA, 1])


@pytest.mark.parametrize("function", [lambda x: x == NA, lambda x: 0 if pd.NA != x else 1])
def test_equality_with_na_is_refused(function):
    with pytest.raises(kukri.TypingError, match="test for a null with `is NA`"):
        kukri.apply(function, pa.array([1.0]))


def test_the_type_of_a_nullable_is_refused():
    with pytest.raises(kukri.TypingError, match="depends on whether it is null"):
        kukri.apply(lambda x: type(x) is float, pa.array([1.0]))


def test_where_is_null_only_for_what_it_chooses(target):
    assert_gives(kukri.apply(lambda x: np.where(x > 1, NA, x), pa.array([1, None, 2])), [1, NA, NA])


def test_whether_a_null_is_a_float_is_refused(target):
    values = pa.array([1.0, None])
    assert_gives(kukri.apply(lambda x: x is None or isinstance(x, float) and math.isnan(x), values), [False, True])
    with pytest.raises(TypeError, match="a null is a float in pandas"):
        kukri.apply(lambda x: isinstance(x, float) and math.isnan(x), values)


def test_the_result_keeps_the_index(target):
    frame = pd.DataFrame({"a": [3.0, 1.0, 2.0, 0.0]})
    for part in (frame, frame.sort_values("a"), frame[frame.a < 3], frame.set_axis(list("wxyz"))):
        column = kukri.apply(lambda row: row.a * 2, part)
        pd.testing.assert_series_equal(column.to_pandas(), part.a * 2, check_names=False)
        again = kukri.apply(lambda x: x + 1, kukri.apply(lambda x: x, part.a).to_host())
        pd.testing.assert_series_equal(again.to_pandas(), part.a + 1, check_names=False)
        assert pa.array(column).to_pylist() == (part.a * 2).tolist()


def test_integers_beside_a_null_reach_pandas_whole():
    assert kukri.apply(lambda n: n + 1, pa.array([2**60, None])).to_pandas().tolist() == [2**60 + 1, pd.NA]


def test_pandas_cannot_take_a_result_for_the_wrong_rows():
    frame = pd.DataFrame({"a": [3.0, 1.0]}).sort_values("a")
    column = kukri.apply(lambda row: row.a, frame)
    with pytest.raises(ValueError, match="call to_pandas"):
        frame["b"] = pd.Series.from_arrow(column)
    with pytest.raises(TypeError, match="call to_pandas"):
        frame["b"] = column


def test_a_timestamp_keeps_a_time_zone():
    def later(row):
        return max(row.a, row.b)

    def type_for(a, b):
        schema = pa.schema({"a": pa.timestamp("s", a), "b": pa.timestamp("s", b)})
        return pa.field(kukri.rows.result_type(later, schema)).type

    assert type_for("Europe/Paris", "Asia/Tokyo") == pa.timestamp("s", "UTC")
    with pytest.raises(TypeError, match="with and without a time zone"):
        type_for("Europe/Paris", None)

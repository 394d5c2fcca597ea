"""datetime64 and timedelta64."""

# rules: times.units, times.arithmetic, times.nat, times.make
# run: -k dates --grid 1 --block 1 'out=np.zeros(6, "M8[m]")' 'month=np.zeros(2, "M8[M]")' 'day=np.datetime64("1969-12-31")' --print out --print month
# prints: out = [datetime.datetime(1969, 12, 31, 1, 30), datetime.datetime(1972, 11, 30, 23, 0), datetime.datetime(2024, 2, 28, 12, 29), datetime.datetime(1969, 12, 31, 23, 58), datetime.datetime(1969, 12, 25, 0, 0), datetime.datetime(1969, 12, 31, 0, 0)]
# prints: month = [datetime.date(1969, 12, 1), datetime.date(1972, 12, 1)]
# run: -k dates --grid 1 --block 1 'out=np.zeros(6, "M8[m]")' 'month=np.zeros(2, "M8[M]")' 'day=np.datetime64("NaT", "D")' --print out --print month
# prints: out = [None, None, None, datetime.datetime(1969, 12, 31, 23, 58), None, None]
# prints: month = [None, None]
# run: -k spans --grid 1 --block 1 'out=np.zeros(11, "m8[ms]")' 'numbers=np.zeros(7)' 'x=np.timedelta64(-7, "s")' 'y=np.timedelta64(1500, "ms")' --print out --print numbers
# prints: out = [datetime.timedelta(days=-1, seconds=86394, microseconds=500000), datetime.timedelta(days=-1, seconds=86391, microseconds=500000), datetime.timedelta(seconds=7), datetime.timedelta(seconds=7), datetime.timedelta(microseconds=500000), None, datetime.timedelta(days=-1, seconds=86379), datetime.timedelta(days=-1, seconds=86397), datetime.timedelta(days=-1, seconds=86397), datetime.timedelta(days=-1, seconds=86397), datetime.timedelta(days=-1, seconds=86377)]
# prints: numbers = [-4.666666666666667, -5.0, 1.0, 0.0, 1.0, 0.0, 1500000000.0]
# run: -k spans --grid 1 --block 1 'out=np.zeros(11, "m8[ms]")' 'numbers=np.zeros(7)' 'x=np.timedelta64("NaT", "s")' 'y=np.timedelta64(1500, "ms")' --print out --print numbers
# prints: out = [None, None, None, None, None, None, None, None, None, None, None]
# prints: numbers = [nan, 0.0, 0.0, 0.0, 0.0, 1.0, 1500000000.0]
# run: -k declared --grid 1 --block 1 'out=np.zeros(1, "M8[s]")' 'start=np.datetime64("2024-03")' --print out
# prints: out = [datetime.datetime(2024, 3, 1, 0, 0)]
# run: -k log --grid 1 --block 1 'events=np.array([("2024-02-28T23:59:59.25", 2), ("NaT", 1)], [("at", "M8[ms]"), ("days", "u1")])' --print events
# prints: events = [(datetime.datetime(2024, 3, 1, 23, 59, 59, 250000), 2), (None, 1)]
import numpy as np
from numba import cuda, from_dtype

LEAP_DAY = np.datetime64("2024-02-29T12:30")
SECONDS = from_dtype(np.dtype("M8[s]"))


@cuda.jit
def dates(out, month, day):
    month[0] = day
    month[1] = month[0] + np.timedelta64(3, "Y")
    out[0] = day + np.timedelta64(90, "m")
    out[1] = month[1] - np.timedelta64(1, "h")
    out[2] = LEAP_DAY + (day - np.datetime64("1970")) - 1
    out[3] = np.datetime64(-61, "s")
    out[4] = day.astype("M8[W]")
    out[5] = day if np.isnat(day) or day < LEAP_DAY else LEAP_DAY


@cuda.jit
def spans(out, numbers, x, y):
    out[:6] = x + y, x - y, -x, abs(x), x % y, x / 0
    out[6:] = x * 3, 0.5 * x, x / 2, x // 2, x / 0.3
    numbers[:] = x / y, x // y, x < y, x >= y, x == x, x != x, int(y.astype("m8[ns]"))


@cuda.jit((SECONDS[::1], SECONDS))
def declared(out, start):
    out[0] = start


@cuda.jit
def log(events):
    for event in events:
        event["at"] += np.timedelta64(int(event["days"]), "D")

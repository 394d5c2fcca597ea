"""What cannot be done with records, named tuples, enums, vectors, times and strings."""

# rules: types.convert, records.field, records.copy, records.outside, tuples.named, tuples.index, enums.member
# rules: vectors.make, vectors.lanes, times.units, times.make, strings.fixed
# check: -s '(float64[::1], int64)'
from collections import namedtuple
from enum import Enum

import numpy as np
from numba import cuda

BODY = np.dtype([("mass", "f4"), ("id", "i2")])
BODIES = np.zeros(2, BODY)
Point = namedtuple("Point", "left top")
Color = Enum("Color", "RED GREEN")


@cuda.jit
def records(a, n):
    body = cuda.local.array(1, BODY)[0]
    a[0] = body.mas
#          ^ error: record(mass: float32, id: int16) has no field 'mas' [attribute]
#   note: did you mean 'mass'?
    a[0] = body["ids"]
#          ^ error: record(mass: float32, id: int16) has no field 'ids' [attribute]
#   note: did you mean 'id'?
    a[0] = body[2]
#          ^ error: this index is out of range for a record of 2 fields [index]
    a[0] = body["mass" if n else "id"]
#          ^ error: a field's name must be a string that is known at compile time [not-constant]
#   note: to go through several fields, write 'for name in literal_unroll(names)'
    a[0] = body
#   ^ error: record(mass: float32, id: int16) cannot be converted to float64 [conversion]
#   note: take one of its fields
    cuda.local.array(1, BODY)[0] = 1, 2, 3
#   ^ error: (int64, int64, int64) cannot be stored in record(mass: float32, id: int16) [conversion]
#   note: give a record of the same dtype or a tuple of 2 values, or assign the fields one by one
    BODIES[0].mass = 1
#   ^ error: this record, readonly record(mass: float32, id: int16), cannot be written to [readonly]
#   note: a global array is frozen into the kernel; to change an array, pass a writable one as an argument
    BODIES["id"][0] = 1
#   ^ error: this array, readonly int16[2], cannot be written to [readonly]
#   note: a global array is frozen into the kernel; to change an array, pass a writable one as an argument


@cuda.jit
def named_tuples(a, n):
    point = Point(n, 0.5)
    a[0] = Point(1).left
#          ^ error: Point(left, top) is missing the argument 'top' [arguments]
    a[0] = Point(1, tpo=2).left
#          ^ error: Point(left, top) has no field 'tpo' [arguments]
#   note: did you mean 'top'?
    a[0] = point.lef
#          ^ error: Point(int64, float64) has no attribute 'lef' [attribute]
#   note: did you mean 'left'?
    a[0] = point[n]
#          ^ error: the members of Point(int64, float64) differ in type, so its index must be known at compile time [not-constant]
#   note: convert the members to one type, or loop over the tuple
    point.top = 1
#   ^ error: the attribute 'top' of Point(int64, float64) cannot be assigned [readonly]
#   note: make a changed copy with ._replace(top=...)


@cuda.jit
def enums(a, n):
    a[0] = Color.RED
#   ^ error: Color cannot be converted to float64 [conversion]
#   note: take its .value, or derive the class from IntEnum
    a[0] = Color.GREN.value
#          ^ error: the enum 'Color' has no attribute 'GREN' [attribute]
#   note: did you mean 'GREEN'?
    a[0] = Color.RED == n
#          ^ error: Color and int64 cannot be compared: a member of an Enum is not a number [operands]
#   note: compare its .value, or derive the class from IntEnum
    a[Color.RED] = 0
#   ^ error: an array cannot be indexed with Color [index]
#   note: take its .value, or derive the class from IntEnum


@cuda.jit
def vectors(a, n):
    v = cuda.float2(n, n)
    a[0] = cuda.float4(v, 1).x
#          ^ error: float32x4 has 4 lanes, but is given 3 [arguments]
#   note: give one number for each lane, singly or in shorter vectors
    a[0] = v.z
#          ^ error: float32x2 has no attribute 'z' [attribute]
#   note: its lanes are x, y
    a[0] = v[0]
#          ^ error: float32x2 cannot be indexed [index]
#   note: its lanes are .x, .y, .z and .w
    a[0] = (v + v).x
#           ^ error: '+' is not defined for float32x2 and float32x2 [operands]
    v.x = 1
#   ^ error: the attribute 'x' of float32x2 cannot be assigned [readonly]
#   note: make a new vector with cuda.float32x2(...)


@cuda.jit
def times(a, n):
    day = np.datetime64(n, "D")
    a[0] = day
#   ^ error: datetime64[D] cannot be converted to float64 [conversion]
#   note: int64(x) gives its count of units
    a[0] = day + day > day
#          ^ error: '+' is not defined for datetime64[D] and datetime64[D] [operands]
    a[0] = day + np.timedelta64(n, "M") > day
#          ^ error: datetime64[D] and timedelta64[M] have no unit in common [operands]
#   note: a month or a year is no fixed length of time; add it to a datetime64 in months or years
    a[0] = np.timedelta64(n, "sec") > 0
#          ^ error: numpy.timedelta64() cannot take (int64, the string 'sec'): it takes a value, and one of the units Y, M, W, D, h, m, s, ms, us, ns, ps, fs and as [arguments]
    a[0] = np.datetime64("2023-02-29") > day
#          ^ error: the value of 'np.datetime64("2023-02-29")' is not known at compile time: '2023-02-29' is not a date such as '2024-02-29' or '2024-02-29T12:30:05' [unknown-value]
    cuda.local.array(1, "m8[s]")[0] = n
#   ^ error: int64 cannot be converted to timedelta64[s] [conversion]
#   note: give it a unit, as in np.timedelta64(x, 's')


@cuda.jit
def strings(a, n):
    codes = cuda.local.array(2, "S4")
    a[0] = codes[0] == "AB"
#          ^ error: S4 and the string 'AB' cannot be compared: one is bytes and the other is text [operands]
#   note: compare an S string with a bytes literal, such as b"abc", and a U string with a plain one
    codes[0] = "né"
#   ^ error: the string 'n\xe9' cannot be converted to S4 [conversion]
#   note: an S string holds bytes and a U string text; only a literal that is all ASCII suits both
    codes[0][0] = 65
#   ^ error: a string cannot be changed in a kernel [readonly]
#   note: assign a whole string, or view its array as uint8 or uint32
    a[0] = len(cuda.local.array(1, "U300")[0])
#              ^ error: a string of 300 characters is past the limit of 256 [limit]
#   note: view its array as uint8 or uint32, and work on those

"""Each function whose name starts with `case_` takes an array of 4 by 3 floats from 0 to 1."""

import abc
import dataclasses
import functools
import math
from collections import namedtuple
from dataclasses import InitVar, dataclass, field, replace
from functools import partial
from typing import ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from recording import run  # noqa: F401


@dataclass(frozen=True)
class Vec:
    x: float
    y: float = 0.0
    AXES: ClassVar[int] = 2

    def __add__(self, other):
        if not isinstance(other, Vec):
            return NotImplemented
        return Vec(self.x + other.x, self.y + other.y)

    def __radd__(self, other):
        return Vec(self.x + other, self.y + other)

    def __sub__(self, other):
        return self + -other

    def __mul__(self, factor):
        return type(self)(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor):
        return self * (1 / divisor)

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __neg__(self):
        return self.__class__(-self.x, -self.y)

    def __abs__(self):
        return math.sqrt(self @ self)

    def __bool__(self):
        return bool(self.x > 0.5)

    def __len__(self):
        return self.AXES

    def __getitem__(self, i):
        return (self.x, self.y)[i]

    def __iter__(self):
        yield self.x
        yield self.y

    @property
    def unit(self):
        return self / abs(self)

    @staticmethod
    def mean(a, b):
        return (a + b) * 0.5

    @classmethod
    def of(cls, row):
        return cls(row[0], row[1])


ORIGIN = Vec(0.25, -1.0)


def case_operators(x):
    a, b = Vec.of(x[0]), Vec(y=x[1, 1], x=x[1, 0])
    c = 2 * (a - b) / 3 + ORIGIN + -b * x[2, 2]
    return c.x, c.y, a @ b, abs(c), len(c), c[0], c[int(x[0, 0] > 2) - 1], bool(a), not b, Vec.AXES


def case_augmented_assignment_rebinds(x):
    a = before = Vec.of(x[0])
    for row in x:
        a += Vec.of(row)
    return a.x, before.x


def case_properties_and_static_methods(x):
    m = Vec.mean(Vec.of(x[0]), ORIGIN.unit).unit
    return m.x, m.y, m.mean(m, ORIGIN).y, ORIGIN.of(x[1]).x, Vec(x[0, 0]).y


def case_iteration_and_sum(x):
    p, q = Vec.of(x[0])
    total = sum((Vec.of(row) for row in x), ORIGIN) + sum((ORIGIN, Vec.of(x[1])))
    return p, q, total.x, max(*total), sum(each * each for each in total), x[0, 1] in Vec.of(x[0]), tuple(ORIGIN)


def case_equality(x):
    a = Vec.of(x[0])
    return a == Vec.of(x[0]), a != Vec.of(x[1]), a == ORIGIN, Vec(0.25, -1) == ORIGIN, a == (a.x, a.y), a is None


def case_replace_and_astuple(x):
    return dataclasses.astuple(replace(Vec.of(x[0]), y=3)), replace(ORIGIN, x=x[1, 1]).y


@dataclass(order=True)
class Hit:
    distance: float
    index: int = field(default=-1, compare=False)


def case_order(x):
    a, b, c = Hit(x[0, 0], 0), Hit(x[1, 0], 1), Hit(x[2, 0], 2)
    return a < b, a >= c, a == Hit(a.distance), min(a, b, c).index, max((a, b, c)).index, sorted((a, b, c))[1].index


def nearest(x, limit):
    best = None
    for i in range(len(x)):
        if x[i, 0] < limit and (best is None or x[i, 0] < best.distance):
            best = Hit(x[i, 0], i)
    return best


def case_optional_instances(x):
    return nearest(x, 2.0).index, nearest(x, -1.0) is None, 1 if nearest(x, 2.0) else 0


def case_a_sole_holder_is_changed(x):
    hit = Hit(9.0)
    for i in range(len(x)):
        if x[i, 1] < hit.distance:
            hit.distance = x[i, 1]
            hit.index = i
    hit.index += 10
    return hit.distance, hit.index


class Tally:
    """No dataclass."""

    def __init__(self, start=0.0):
        self.total, self.__count = start, 0

    def add(self, value):
        self.total += value
        self.__count += 1

    def __iadd__(self, value):
        self.add(value)
        return self

    @property
    def mean(self):
        return self.total / self.__count

    @property
    def doubled(self):
        return 2 * self.total

    @doubled.setter
    def doubled(self, value):
        self.total = value / 2


def add_row(tally, row):
    for value in row:
        tally.add(value)


def case_methods_change_their_object(x):
    tally = Tally()
    for row in x:
        add_row(tally, row)
    tally += 5
    mean = tally.mean
    tally.doubled = 3.0
    return mean, tally.total


@dataclass
class Box:
    low: Vec
    size: InitVar[float]
    high: Vec = field(init=False)
    weights: tuple = field(default_factory=lambda: (1, 2))
    flipped: bool = field(default=False, kw_only=True)

    def __post_init__(self, size):
        self.high = self.low + Vec(size, size)


@dataclass(frozen=True)
class Direction:
    x: float
    y: float

    def __post_init__(self):
        length = math.hypot(self.x, self.y)
        object.__setattr__(self, "x", self.x / length)
        object.__setattr__(self, "y", self.y / length)


BOX = Box(ORIGIN, 2.0)


def case_post_init(x):
    box, way = Box(Vec.of(x[0]), x[1, 0], flipped=True), Direction(x[0, 0], x[0, 1])
    return box.high.y, box.weights, box.flipped, way.x, replace(way, x=3.0).y, BOX.high.x


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...

    def scaled(self, factor):
        return self.area() * factor


@dataclass(frozen=True)
class Disc(Shape):
    radius: float

    def area(self):
        return math.pi * self.radius**2


@dataclass(frozen=True)
class Ring(Disc):
    hole: float = 0.1

    def area(self):
        return super().area() - Disc(self.hole).area()


class Square(Shape):
    def __init__(self, side):
        super().__init__()
        self.side = side

    def area(self):
        return self.side * self.side


class Tile(Square):
    def __init__(self, side, *, gap):
        super().__init__(side - gap)

    def scaled(self, factor):
        return 1 + Square.scaled(self, factor)


SHAPES = (Disc(1.0), Ring(2.0), Tile(3.0, gap=0.5))


def case_inheritance(x):
    ring, tile = Ring(x[0, 0], 0.05), Tile(x[0, 1], gap=0.01)
    kinds = isinstance(ring, Disc), isinstance(ring, Square), isinstance(tile, (Ring, Shape)), type(ring) is Disc
    return ring.scaled(2), tile.scaled(3), kinds, ring == Disc(ring.radius)


def case_choice_among_global_objects(x):
    total = 0.0
    for shape in SHAPES:
        total += shape.area()
    for value in x.flat:
        total += SHAPES[int(value * 3)].scaled(value)
    return total


def describe(shape):
    match shape:
        case Ring(radius, hole=hole):
            return radius - hole
        case Disc(radius) if radius > 0.5:
            return radius
        case Square(side=side):
            return -side
    return 0.0


def case_choice_among_classes(x):
    total = 0.0
    for value in x.flat:
        shape = Disc(value) if value < 0.7 else Ring(value) if value < 0.85 else Square(value)
        total += shape.area() + 10 * describe(shape) + 100 * isinstance(shape, Disc)
    return total, (Disc(x[0, 0]), Square(x[0, 1]))[int(x[0, 2] * 2)].area()


class Pair(NamedTuple):
    a: float
    b: float = 2.0

    def __add__(self, other):
        return Pair(self.a + other.a, self.b + other.b)

    def swapped(self):
        return self._replace(a=self.b, b=self.a)

    @property
    def gap(self):
        return self[1] - self[0]

    @classmethod
    def twice(cls, value):
        return cls(value, value)


class Span(namedtuple("Span", "low high")):
    __slots__ = ()

    def __new__(cls, a, b):
        return super().__new__(cls, min(a, b), max(a, b))

    def __contains__(self, value):
        return self.low <= value <= self.high


START = Pair(1.0)


def case_named_tuples(x):
    pair = (Pair(x[0, 0]) + START + Pair.twice(x[0, 1])).swapped()
    span = Span(x[1, 0], x[1, 1])
    low, high = span
    return pair, pair.gap, START.gap, low, high, 0.5 in span, pair < START, Pair._make((1, 2)).gap


@dataclass(frozen=True)
class Polynomial:
    coefficients: np.ndarray
    after: object = math.sqrt

    def __call__(self, t, offset=0.0):
        total = 0.0
        for each in self.coefficients:
            total = total * t + each
        return self.after(total) + offset


def affine(t, slope, offset=1.0):
    return slope * t + offset


CURVE = Polynomial(np.array([1.0, 2.0, 3.0]))
STEPS = (CURVE, partial(affine, slope=3.0), ORIGIN.__getitem__, math.cos, partial(CURVE, offset=2.0))


def case_callable_objects(x):
    own = Polynomial(x[0], math.log1p)
    bound = own.__call__
    each = 0.0
    for step in STEPS:
        each += step(1)
    return own(2.0), bound(3.0, offset=1), CURVE(x[1, 1]), each, STEPS[int(x[2, 2] * 5)](0)


def twice(f, t):
    return f(f(t))


def case_partial_calls(x):
    line = partial(affine, slope=x[0, 0])
    return twice(line, 2.0), line(1.0, slope=5, offset=0), partial(line, 4.0)(), twice(partial(max, x[0, 1]), 0.5)


def halved(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords) / 2

    return wrapper


@halved
@halved
def quarter(a, b=1.0, *, c=0.0):
    return a + 10 * b + 100 * c


def options(**given):
    total = len(given) + given.get("missing", 0.5) + ("scale" in given)
    for name in given:
        total += given[name]
    return total


DEFAULTS = {"b": 4.0, "c": 0.25}


def case_wrappers(x):
    return quarter(x[0, 0]), quarter(1, c=x[0, 1], b=3), quarter(1, **DEFAULTS), options(scale=x[0, 2], shift=2)


@dataclass(slots=True)
class Body:
    place: np.ndarray
    mass: float

    def moved(self, step):
        return Body(self.place + step, self.mass)


def case_arrays_as_fields(x):
    body = Body(x[0], 2.0).moved(x[1] * 0.5)
    view = Body(x[2], 1.0)
    view.place[0] = 7.0
    return body.place, body.moved(1).place, x[2]


def case_attributes_by_name(x):
    a = Vec.of(x[0])
    return hasattr(a, "unit"), hasattr(a, "z"), getattr(a, "z", 4), sum(getattr(a, name) for name in ("x", "y"))


def size_of(shape):
    if isinstance(shape, Square):
        return shape.side
    return shape.hole if isinstance(shape, Ring) and shape.radius > 0.5 else shape.radius


def case_a_test_of_the_class_narrows(x):
    total = 0.0
    for value in x.flat:
        known, made = SHAPES[int(value * 3)], (Ring(value), Square(value), Disc(value))[int(value * 30) % 3]
        total += size_of(known) + 3 * size_of(made) + 5 * describe(known)
        match made:
            case Square():
                total += made.side
    return total


def case_extremes_by_key(x):
    hits = Hit(x[0, 0], 0), Hit(x[1, 0], 1), Hit(x[2, 0], 2)
    return (
        min(hits, key=lambda hit: -hit.distance).index,
        max(x[0] - 0.5, key=abs),
        max(Disc(1), Ring(1), key=Disc.area).area(),
    )


Item = TypeVar("Item")


@dataclass(frozen=True)
class Holder(Generic[Item]):
    item: Item


HELD, NORTH_EAST = Holder(3), Direction(1.0, 1.0)


def case_generic_and_frozen_globals(x):
    return HELD.item, Holder(x[0]).item, NORTH_EAST.x


class Table:
    def __init__(self, rows):
        self.rows = rows

    def __getitem__(self, i):
        return self.rows[i] * 2

    def __setitem__(self, i, row):
        self.rows[i] = row / 2


def case_an_update_of_an_item_is_stored_back(x):
    Table(x)[1] += 1
    return x

"""A random kernel over tiles, with its arguments and what NumPy makes of them.

Elements are small whole numbers and every value's bound is known, so each result is exact in any order.
"""

import math
import random
from dataclasses import dataclass

import numpy as np

DTYPES = ["float16", "float32", "float32", "float64", "int8", "uint8", "int16", "int32", "int64"]
BLOCKS = 2
HELPERS = """
def either(a, b):
    return a if a > b + 1 else b

def latest(a, b):
    return b if b != 0 else a

def kernel({parameters}):
    i = cuda.blockIdx.x
"""


@dataclass
class Tile:
    name: str
    value: np.ndarray  # Its first axis is the block.

    @property
    def shape(self):
        return self.value.shape[1:]

    @property
    def bound(self):
        return float(np.abs(self.value.astype(float)).max())


def exact_limit(dtype):
    dtype = np.dtype(dtype)
    return (
        1 if dtype.kind == "b" else 2 ** np.finfo(dtype).nmant if dtype.kind == "f" else min(np.iinfo(dtype).max, 2**50)
    )


def overlap(array_shape, starts, shape):
    """The slices of an array and of a tile that coincide."""
    lows = [min(max(start, 0), extent) for start, extent in zip(starts, array_shape, strict=True)]
    highs = [
        max(min(s + size, extent), low) for s, size, extent, low in zip(starts, shape, array_shape, lows, strict=True)
    ]
    inside = [
        slice(low - s, high - s) if high > low else slice(0) for low, high, s in zip(lows, highs, starts, strict=True)
    ]
    return tuple(map(slice, lows, highs)), tuple(inside)


def loaded(array, starts, shape, padding):
    result = np.full(shape, padding, array.dtype)
    outer, inner = overlap(array.shape, starts, shape)
    result[inner] = array[outer]
    return result


class Program:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.tiles = [], []
        self.arrays = {}  # Each name's whole array, and how to cut the argument from it.
        self.expected = {}
        self.block = self.random.choice([32, 64, 96, 128, 128, 128, 160, 256, 256, 256, 512, (16, 8), (8, 4, 2)])
        self.threads = math.prod(self.block) if isinstance(self.block, tuple) else self.block
        self.largest = min(8192, 64 * self.threads)
        self.has_product = seed % 2 == 0
        if seed % 10 == 0:
            self.two_products()
        else:
            self.product() if self.has_product else self.load(self.shape())
        steps = [self.binary] * 4 + [self.reduce, self.view] * 2
        steps += [self.scan, self.convert, self.mask, self.loop, self.choice, self.threads_own, self.chain]
        for _ in range(self.random.randint(0 if self.has_product else 1, 5)):
            self.random.choice(steps)(self.tiles[-1])
        self.store(self.tiles[-1])
        if self.random.random() < 0.3:
            self.store(self.random.choice(self.tiles))

    def __str__(self):
        return HELPERS.format(parameters=", ".join(self.arrays)) + "".join(f"    {line}\n" for line in self.lines)

    def define(self, expression, value):
        self.tiles.append(Tile(f"t{len(self.tiles)}", np.ascontiguousarray(value)))
        self.lines.append(f"{self.tiles[-1].name} = {expression}")
        return self.tiles[-1]

    def shape(self):
        while True:
            shape = tuple(
                2 ** self.random.randint(0, 11 // rank + 1)
                for rank in [self.random.choice([1, 2, 2, 2, 3])]
                for _ in range(rank)
            )
            if math.prod(shape) <= self.largest:
                return shape

    def array(self, shape, dtype, spread=3):
        """An argument with about that shape, in some layout."""
        is_ragged = self.random.random() < 0.6
        shape = [max(each + is_ragged * self.random.choice([0, -1, 3, -8, 8, -each // 2]), 1) for each in shape]
        style = self.random.choice(["plain"] * 4 + ["turned", "turned", "stepped", "shifted", "reversed"])
        by = self.random.choice([1, 8])
        cut = {
            "turned": lambda whole: whole.T,
            "stepped": lambda whole: whole[..., ::2],
            "shifted": lambda whole: whole[..., by : by + shape[-1]],
            "reversed": lambda whole: whole[::-1],
        }.get(style, lambda whole: whole)
        last = {"stepped": 2 * shape[-1], "shifted": shape[-1] + 8}.get(style, shape[-1])
        size = shape[::-1] if style == "turned" else [*shape[:-1], last]
        whole = self.numbers.integers(0 if dtype == "uint8" else -spread, spread + 1, size).astype(dtype)
        name = f"a{len(self.arrays)}"
        self.arrays[name] = whole, cut
        return name, cut(whole)

    def place(self, shape, may_shift=True):
        """The words that place a tile, and each block's starts."""
        offset = [self.random.choice([0, 0, 1, -3, 8, -8]) * may_shift for _ in shape]
        words = f"({', '.join(['i'] + ['0'] * (len(shape) - 1))},)"
        starts = [[block * shape[0] + offset[0], *offset[1:]] for block in range(BLOCKS)]
        return words, f", offset={tuple(offset)}" if any(offset) else "", starts

    def load(self, shape, dtype=None, padding=None):
        name, array = self.array((BLOCKS * shape[0], *shape[1:]), dtype or self.random.choice(DTYPES))
        index, offset, starts = self.place(shape, self.random.random() < 0.3)
        padding = self.random.choice([0, 0, 2]) if padding is None else padding
        value = [loaded(array, each, shape, padding) for each in starts]
        return self.define(f"tile.load({name}, {index}, {shape}, padding={padding}{offset})", value)

    def store(self, tile):
        adds = tile.value.dtype.itemsize >= 4 and tile.bound < 2**20 and self.random.random() < 0.2
        dtype = "uint8" if tile.value.dtype == bool else tile.value.dtype.name
        name, array = self.array((BLOCKS * tile.shape[0], *tile.shape[1:]), dtype)
        index, offset, starts = self.place(tile.shape, self.random.random() < 0.3)
        self.lines.append(f"tile.{'atomic_add' if adds else 'store'}({name}, {index}, {tile.name}{offset})")
        whole, cut = self.arrays[name]
        after = self.expected[name] = whole.copy()
        for value, start in zip(tile.value, starts, strict=True):
            outer, inner = overlap(array.shape, start, tile.shape)
            cut(after)[outer] = value[inner] + (array[outer] if adds else 0)

    def roomy(self, tile, bound):
        """The tile in a type that holds that much exactly."""
        if tile.value.dtype != bool and exact_limit(tile.value.dtype) >= bound and tile.value.dtype.kind != "u":
            return tile
        dtype = self.random.choice(
            [each for each in ("float32", "int32", "float64", "int64") if exact_limit(each) >= bound]
        )
        return self.define(f"{tile.name}.astype(np.{dtype})", tile.value.astype(dtype))

    def tamed(self, tile):
        if tile.bound <= 40:
            return tile
        return self.define(f"np.clip({tile.name}, 0, 40)", np.clip(tile.value, 0, 40))

    def binary(self, tile):
        tile = self.roomy(self.tamed(tile), 2000)
        alike = [each for each in self.tiles if each.value.ndim == tile.value.ndim and each.bound <= 40]
        alike = [each for each in alike if all(a in (b, 1) for a, b in zip(each.shape, tile.shape, strict=True))]
        shape = tuple(self.random.choice([extent, extent, 1]) for extent in tile.shape)
        other = self.random.choice(alike) if self.random.random() < 0.5 else self.load(shape)
        form = self.random.choice(
            ["{} + {}", "{} - {}", "{} * {}", "np.maximum({}, {})", "{} < {}", "np.where({0} > 0, {0}, {1})", ""]
        )
        a, b = tile.value, other.value
        if form:
            return self.define(
                form.format(tile.name, other.name), eval(form.format("a", "b"), {"np": np, "a": a, "b": b})
            )
        b = b.astype(a.dtype)
        expression = f"tile.map(either, {tile.name}, {other.name}.astype(np.{a.dtype})).astype(np.{a.dtype})"
        return self.define(expression, np.where(a > b + 1, a, b))

    def reduce(self, tile):
        axis = self.random.choice([None, *range(len(tile.shape))])
        axes = tuple(range(1, tile.value.ndim)) if axis is None else axis + 1
        keeps = axis is None or len(tile.shape) == 1 or self.random.random() < 0.6
        method = self.random.choice(["sum", "sum", "max", "min", "any", "latest"])
        if method == "sum":
            tile = self.tamed(tile)
            tile = self.roomy(tile, 40 * tile.value.size)
        if method == "latest":
            axis = axis or 0
            value = np.take(self.running_latest(tile, axis), [-1], axis + 1)
            return self.define(f"tile.reduce(latest, {tile.name}, {axis}, True)", value)
        value = getattr(tile.value, method)(axis=axes, keepdims=keeps)
        if axis is not None:
            return self.define(f"{tile.name}.{method}(axis={axis}, keepdims={keeps})", value)
        return self.define(f"tile.full({tile.shape}, {tile.name}.{method}())", np.broadcast_to(value, tile.value.shape))

    @staticmethod
    def running_latest(tile, axis):
        positions = np.arange(tile.shape[axis]).reshape([-1 if each == axis else 1 for each in range(len(tile.shape))])
        return np.take_along_axis(tile.value, np.maximum.accumulate(positions * (tile.value != 0), axis + 1), axis + 1)

    def scan(self, tile):
        axis = self.random.randrange(len(tile.shape))
        if self.random.random() < 0.4:
            return self.define(f"tile.scan(latest, {tile.name}, {axis})", self.running_latest(tile, axis))
        tile = self.tamed(tile)
        tile = self.roomy(tile, 40 * tile.shape[axis])
        return self.define(f"{tile.name}.cumsum({axis})", tile.value.cumsum(axis + 1))

    def view(self, tile):
        size, rank = math.prod(tile.shape), len(tile.shape)
        kind = self.random.random()
        if kind < 0.5:
            axes = self.random.sample(range(rank), rank)
            return self.define(f"{tile.name}.transpose({tuple(axes)})", tile.value.transpose(0, *np.add(axes, 1)))
        if kind < 0.75 or rank == 3 or 4 * size > self.largest:
            first = 2 ** self.random.randint(0, size.bit_length() - 1)
            return self.define(f"{tile.name}.reshape({first}, -1)", tile.value.reshape(BLOCKS, first, -1))
        axis = self.random.randint(0, rank)
        shape = (*tile.shape[:axis], 4, *tile.shape[axis:])
        value = np.broadcast_to(np.expand_dims(tile.value, axis + 1), (BLOCKS, *shape))
        return self.define(f"np.broadcast_to({tile.name}[{':, ' * axis}None], {shape})", value)

    def convert(self, tile):
        fits = [
            each for each in DTYPES if exact_limit(each) >= tile.bound and (each != "uint8" or tile.value.min() >= 0)
        ]
        dtype = self.random.choice(fits)
        return self.define(f"{tile.name}.astype(np.{dtype})", tile.value.astype(dtype))

    def mask(self, tile):
        tile, axis = self.roomy(tile, tile.bound), self.random.randrange(len(tile.shape))
        index = ", ".join(":" if each == axis else "None" for each in range(len(tile.shape)))
        limit = self.random.randint(0, tile.shape[axis])
        positions = eval(f"np.arange({tile.shape[axis]})[{index}]")
        value = [np.where(positions + block < limit, each, 1) for block, each in enumerate(tile.value)]
        return self.define(f"np.where(tile.arange({tile.shape[axis]})[{index}] + i < {limit}, {tile.name}, 1)", value)

    def loop(self, tile):
        tile = self.roomy(self.tamed(tile), 2000)
        turn = ".T" if tile.shape == tile.shape[::-1] else ""
        values = []
        for block, start in enumerate(tile.value):
            a, b = start, -start
            for _ in range(2 + block):
                a, b = (b.T if turn else b) + start, a
            values.append(a)
        self.lines += [
            f"a, b = {tile.name}, -{tile.name}",
            "for _ in range(2 + i):",
            f"    a, b = b{turn} + {tile.name}, a",
        ]
        self.define("a", values)

    def choice(self, tile):
        other = self.load(tile.shape, "uint8" if tile.value.dtype == bool else tile.value.dtype.name)
        self.define(
            f"{tile.name}.astype(np.{other.value.dtype}) if i == 0 else {other.name}",
            [tile.value[0].astype(other.value.dtype), other.value[1]],
        )

    def threads_own(self, tile):
        if math.prod(tile.shape) != self.threads:
            return self.view(tile)
        tile = self.roomy(self.tamed(tile), 2000)
        value = tile.value.astype("float64") + np.arange(self.threads).reshape(tile.shape) % 32
        return self.define(
            f"tile.from_threads(np.float64(tile.to_threads({tile.name})) + cuda.laneid).reshape({tile.shape})", value
        )

    def product(self):
        dtypes = self.random.choice(
            [["float16"] * 2] * 6 + [["int8", "int8"], ["uint8", "int8"], ["float32"] * 2, ["int32", "float64"]]
        )
        while True:
            sizes = [2, 16, 32, 64, 64, 64, 128, 128] if "16" in dtypes[0] or "8" in dtypes[0] else [1, 4, 16, 32, 64]
            rows, columns, depth = (self.random.choice(sizes) for _ in range(3))
            if rows * columns <= 2 * self.largest and max(rows, columns) * depth <= self.largest:
                break
        passes = self.random.choice([0, 1, 1, 2, 3, 6])
        total = {"8": "int32", "6": "float32"}.get(dtypes[0][-1], dtypes[1])
        first, a = self.operand((BLOCKS * rows, max(passes, 1) * depth), (rows, depth), ("i", "k"), dtypes[0])
        second, b = self.operand((max(passes, 1) * depth, columns), (depth, columns), ("k", "0"), dtypes[1])
        value = np.zeros((BLOCKS, rows, columns))
        for block, k in np.ndindex(BLOCKS, passes):
            value[block] += loaded(a, (block * rows, k * depth), (rows, depth), 0).astype(float) @ loaded(
                b, (k * depth, 0), (depth, columns), 0
            )
        if passes == 1:
            self.lines.append("k = 0")
            return self.define(f"{first} @ {second}", value.astype(total))
        step = self.random.choice([f"tile.mma({first}, {second}, total)"] * 3 + [f"total + {first} @ {second}"])
        self.lines += [
            f"total = tile.zeros({(rows, columns)}, np.{total})",
            f"for k in range({passes} + i // {BLOCKS}):",
            f"    total = {step}",
        ]
        return self.define("total", value.astype(total))

    def two_products(self):
        """A loop in which one product feeds another."""
        rows = self.random.choice([32, 64, 128, 128] if self.threads >= 128 else [16, 32])
        keys, depth, columns = (self.random.choice([16, 32, 64]) for _ in range(3))
        passes = self.random.choice([0, 1, 2, 5, 7])
        queries = self.load((rows, depth), "float16", 0)
        first, a = self.operand((depth, max(passes, 1) * keys), (depth, keys), ("0", "k"), "float16")
        second, b = self.operand((max(passes, 1) * keys, columns), (keys, columns), ("k", "0"), "float16")
        between = self.random.choice(["s", "s - s.max(axis=1, keepdims=True)", "s - s.max(axis=0, keepdims=True)"])
        value = np.zeros((BLOCKS, rows, columns))
        for block, k in np.ndindex(BLOCKS, passes):
            scores = queries.value[block].astype(float) @ loaded(a, (0, k * keys), (depth, keys), 0)
            value[block] += eval(between, {"s": scores}) @ loaded(b, (k * keys, 0), (keys, columns), 0)
        self.lines += [
            f"total = tile.zeros({(rows, columns)}, np.float32)",
            f"for k in range({passes} + i // {BLOCKS}):",
            f"    s = {queries.name} @ {first}",
            f"    total = tile.mma(({between}).astype(np.float16), {second}, total)",
        ]
        return self.define("total", value.astype("float32"))

    def operand(self, extents, shape, index, dtype):
        """The words that load it, and the matrix."""
        order = self.random.choice([1, 1, -1])
        is_batched = self.random.random() < 0.2
        name, array = self.array([3] * is_batched + list(extents[::order]), dtype, 2)
        name, array = (f"{name}[{name}.shape[0] - 1]", array[-1]) if is_batched else (name, array)
        words = f"tile.load({name}, ({', '.join(index[::order])}), {shape[::order]})"
        words = words if order == 1 else words + ".T"
        if self.random.random() < 0.15:
            words, array = f"abs({words})", np.abs(array)
        return words, array if order == 1 else array.T

    def chain(self, tile):
        """Multiplies what is in registers."""
        if len(tile.shape) != 2 or 16 * max(tile.shape) > self.largest or math.prod(tile.shape) > self.largest:
            return self.view(tile)
        tile = self.tamed(tile)
        tile = self.define(f"{tile.name}.astype(np.float16)", tile.value.astype("float16"))
        extent = min(self.random.choice([16, 32, 64]), 1 << (self.largest // max(tile.shape)).bit_length() >> 1)
        if self.random.random() < 0.6:
            pair = tile, self.load((tile.shape[1], extent), "float16", 0)
        else:
            pair = self.load((extent, tile.shape[0]), "float16", 0), tile
        return self.define(
            f"{pair[0].name} @ {pair[1].name}", (pair[0].value.astype(float) @ pair[1].value).astype("float32")
        )

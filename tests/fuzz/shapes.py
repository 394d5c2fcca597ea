"""Makes a kernel of the kind that can be regrouped, and launches for it, from a seed.

Each has one answer: threads never meet but in commuting atomics on whole numbers, or as the lanes of one warp.
"""

import random
from dataclasses import dataclass

import numpy as np

NAMES = "ijk"
HELPERS = """
def mix(v, w):
    return v * 3 - w if v > w else v + w


def pick(row, at):
    return row[at % row.shape[0]]


def put(array, at, value):
    array[at] = value

"""
PARAMETERS = "out a b p q table picks total rows bins kept wide n0 n1 n2 chunk".split()


@dataclass
class Launch:
    grid: tuple
    block: tuple
    arguments: dict
    written: tuple = ("out", "total", "rows", "bins", "kept", "wide")


class Shape:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        one = self.random.choice
        self.rank = one([1, 1, 2, 2, 2, 3])
        self.dtype = one(["f4", "f4", "f8", "i4", "i8", "u1"])
        self.tally = one(["i4", "i8", "f4", "f8", "u4"])
        self.layouts = {name: one("CCCFSR") for name in ("out", "a", "b", "p", "q", "bins", "wide")}
        self.is_flat = self.rank > 1 and self.chance(0.15)
        self.lines, self.depth, self.endings = [], 1, []
        self.hardware = {}  # For x, y and z: how it is used, and for which axes.
        self.serial = []  # The axes along which one thread takes every point.
        self.has_loops = False
        self.is_calm = self.chance(0.2)  # It has only what can go through shared memory.
        self.raises = self.chance(0.15) and not self.is_calm
        self.is_in_place = self.chance(0.08)
        self.is_one_warp = self.rank == 1 and self.chance(0.08)
        self.write_axes()
        self.write_body()

    def chance(self, share):
        return self.random.random() < share

    def add(self, text):
        self.lines += ["    " * self.depth + line for line in text.splitlines()]

    def enter(self, text):
        self.add(text)
        self.depth += 1

    def index_on(self, letter):
        thread, block, extent = (f"cuda.{name}.{letter}" for name in ("threadIdx", "blockIdx", "blockDim"))
        spellings = [f"{block} * {extent} + {thread}", f"{thread} + {extent} * {block}"]
        spellings += [f"cuda.grid(3)[{'xyz'.index(letter)}]", f"int32({block} * {extent} + {thread})"]
        return self.random.choice(spellings)

    def guard(self, name, extent):
        inside = self.random.choice(
            [f"{name} < {extent}"] * 4
            + [f"0 < {name} < {extent} - 1", f"{extent} > {name} + 1", f"{name} <= {extent} - 1 and 2 * {name} >= 5"]
        )
        if self.chance(0.5) or any("while" in line for line in self.lines):
            self.enter(f"if {inside}:")
        else:
            self.add(f"if not ({inside}):\n    {'continue' if self.has_loops else 'return'}")

    def loop(self, name, first, stop, step):
        self.has_loops = True
        if self.chance(0.75):
            return self.enter(f"for {name} in range({first}, {stop}, {step}):")
        self.enter(f"{name} = {first} + 0\nwhile {name} < {stop}:")
        self.endings.append((self.depth, f"{name} += {step}"))

    def write_axes(self):
        axes = self.random.sample(range(self.rank), self.rank)
        letters = list("xyz") if self.chance(0.8) else self.random.sample("xyz", 3)
        while axes:
            axis = axes.pop()
            name, extent = NAMES[axis], f"n{axis}"
            kinds = (
                ["grid"] * 5 + ["stride"] * 3 + ["chunk", "lone", "exact", "fours"] + ["loop"] * 3 * bool(self.hardware)
            )
            kind = "grid" if self.is_one_warp else self.random.choice(kinds + ["split", "divided"] * bool(axes))
            if kind == "loop":
                self.serial.append(axis)
                self.loop(name, self.random.choice("001"), extent, self.random.choice("1112"))
                continue
            letter = letters.pop(0)
            other = axes.pop() if kind in ("split", "divided") else None
            self.hardware[letter] = kind, axis, other
            index, threads = self.index_on(letter), f"cuda.gridDim.{letter} * cuda.blockDim.{letter}"
            if kind == "stride":
                self.loop(name, index + self.random.choice(["", "", " + 1"]), extent, threads)
            elif kind == "fours":
                self.loop(f"{name}4", f"4 * ({index})", extent, f"4 * {threads}")
                self.loop(name, f"{name}4", f"min({name}4 + 4, {extent})", 1)
            elif kind == "chunk":
                self.loop(name, f"({index}) * chunk", f"min((({index}) + 1) * chunk, {extent})", 1)
            elif kind == "divided":
                self.add(f"{name}, {NAMES[other]} = ({index}) // n{other}, ({index}) % n{other}")
                self.guard(name, extent)
            else:
                self.add(f"{name} = " + (f"cuda.blockIdx.{letter}" if kind in ("lone", "split") else index))
                if kind == "grid" or self.chance(0.3):
                    self.guard(name, extent)
                if kind == "split":
                    self.loop(NAMES[other], f"cuda.threadIdx.{letter}", f"n{other}", f"cuda.blockDim.{letter}")

    def near(self, axis):
        name, extent, by = NAMES[axis], f"n{axis}", self.random.choice([1, 1, 2])
        return self.random.choice(
            [name] * 5
            + [f"({name} + {by}) % {extent}", f"({name} - {by}) % {extent}", f"{name} - 1", f"{extent} - 1 - {name}"]
            + [f"min({name} + {by}, {extent} - 1)", f"max({name} - {by}, 0)", f"{name} // 2", "0"]
        )

    def own(self):
        if not self.is_flat:
            return ", ".join(NAMES[: self.rank])
        return "i * n1 + j" if self.rank == 2 else "(i * n1 + j) * n2 + k"

    def load(self):
        here = list(NAMES[: self.rank])
        at = here if self.is_in_place else [self.near(axis) for axis in range(self.rank)]
        forms = [f"a[{', '.join(at)}]"] * 3 + [
            f"b[{', '.join(reversed(at))}]",
            "a" + "".join(f"[{each}]" for each in at),
        ]
        forms += [f"table[picks[{', '.join(here)}] % 7]", f"pick(p[{at[0]}], {here[-1]})", f"p[i, 1:][{here[-1]} % 2]"]
        forms += [f"cuda.{self.random.choice(['threadIdx', 'blockIdx', 'blockDim', 'gridDim'])}.x", *here]
        return self.random.choice(forms)

    def condition(self):
        name = self.random.choice(NAMES[: self.rank])
        return self.random.choice(
            [f"{name} == 0", f"{name} > 3", f"{name} % 2 == 0", f"{self.load()} > 4", "v > 9", "chunk > 2"]
            + [f"i == 0 or {name} == n{NAMES.index(name)} - 1", f"{name} < 5 and {self.load()} < 7"]
        )

    def statement(self, depth):
        last, load = NAMES[self.rank - 1], self.load
        product = self.random.choice(
            [f"p[i, t] * q[t, {last}]", "p[i, t] * table[t % 7]", f"abs(p[i, t] - q.T[{last}, t])"]
        )
        passes = self.random.choice(["p.shape[1]"] * 3 + ["1, p.shape[1]", "3", "0, p.shape[1], 2", f"{last} % 3"])
        gathered = self.random.choice(
            [
                "table[int(p[i, t])]",
                "table[int(p[i, t]) - 1] * p[i, t - 1]",
                f"table[t + picks[{', '.join(NAMES[: self.rank])}] % 25]",
                f"table[picks[{', '.join(NAMES[: self.rank])}] // {2 if self.raises else 5} + t % 1]",
            ]
        )
        window = ", ".join(
            name if self.is_in_place else f"min(max({name} + t, 0), n{axis} - 1)"
            for axis, name in enumerate(NAMES[: self.rank])
        )
        simple = [f"v += {load()}", f"v = mix(v, {load()})", f"v -= {load()} * {load()}"]
        simple += [f"for t in range({passes}):\n    v += {product}"] * 3
        calm = simple[3:]
        simple += [
            f"for t in range({passes}):\n    if p[i, t] > 3:\n        v += q[t, {last}]\n    else:\n        v -= 1",
            f"for s in range(2):\n    for t in range({passes}):\n        v = max(v, {product}) + s",
            f"for t in range({passes}):\n    v += {product}\n    if v > 90:\n        break",
            f"for t in range(picks[{', '.join(NAMES[: self.rank])}] % 3, p.shape[1]):\n    v += {gathered}",
            f"for t in range(-1, 2):\n    for s in range(3, 0, -2):\n        v += a[{window}] * s",
            "low, high = 0, table.size\nwhile low < high:\n    middle = (low + high) // 2\n"
            f"    if table[middle] < {load()}:\n        low = middle + 1\n    else:\n        high = middle\nv += low",
            "cell = cuda.local.array(2, out.dtype)\ncell[:] = 0\nfor t in range(int32(p.shape[1])):\n"
            f"    for s in range(2):\n        cell[s] += {gathered}\nv += cell[1]",
            f"u = int(picks[{', '.join(NAMES[: self.rank])}]) % 9\nwhile u > 2:\n    u -= 2\n    v += u",
            f"cell = cuda.local.array(3, out.dtype)\ncell[:] = 1\ncell[{last} % 3] = {load()}\nv += cell[i % 3]",
        ]
        rows = [
            "v += p[i, t]\n    wide[i, t] = v",
            "v += 1\n    wide[i, t] *= v % 3",
            "v += wide[i, t]",
            "wide[i, t // 2] += p[i, t]",
        ]
        rows += [
            "if wide[i, t] > 4:\n        wide[i, t] = v\n    v += 1",
            "wide[i, t] = wide[i, t - 1] + v",
            "wide[i][p.shape[1] - 1 - t] = v\n    v += 2",
        ]
        if self.rank == 1:
            calm += [f"for t in range({passes}):\n    {each}" for each in rows]
        if self.is_calm:
            return self.add(self.random.choice(calm))
        simple += calm
        if depth == 0 or self.chance(0.7):
            return self.add(self.random.choice(simple))
        for opening in [f"if {self.condition()}:", "else:"][: self.random.randint(1, 2)]:
            self.enter(opening)
            self.statement(depth - 1)
            self.depth -= 1

    def update(self):
        is_real = self.tally[0] == "f"
        kinds = ["add", "add", "sub", "max", "min"] + (["nanmax", "nanmin"] if is_real else ["or_", "and_", "xor"])
        here = ", ".join(NAMES[: self.rank])
        array, at = self.random.choice(
            [("total", "0"), ("total", "1"), ("rows", "i"), ("rows", NAMES[self.rank - 1])]
            + [("bins", f"(picks[{here}] % 5, i % 2)"), ("bins", "(1, 0)")]
        )
        amount = self.random.choice([f"picks[{here}] % 11", "1"])
        kind = self.kinds.setdefault((array, at) if array == "total" else array, self.random.choice(kinds))
        return f"cuda.atomic.{kind}({array}, {at}, {amount})"

    def write_output(self):
        at, last = self.own(), NAMES[self.rank - 1]
        forms = [f"out[{at}] = v"] * 3 + [f"out[{at}] += v", f"put(out, ({at}), v)"]
        forms += [f"out[{at}] = v\nfor t in range(p.shape[1]):\n    out[{at}] += p[i, t] * q[t, {last}]"]
        if self.rank == 2 and not self.is_flat:
            forms += ["row = out[i]\nrow[j] = v", "out[:, j][i] = v", "out.T[j, i] = v", "out[i, j:][0] = v"]
        if self.is_one_warp:
            forms = ["out[i] = out[(i + 1) % n0] + v", "out[i] = v\nout[(i + 1) % n0] += 1"]
        for axis in self.serial if not self.is_flat else []:
            before = at.replace(NAMES[axis], f"{NAMES[axis]} - 1")
            first = at.replace(NAMES[axis], "0")
            forms += [f"out[{at}] = out[{before}] + v", f"kept[{first}] += v", f"kept[{first}] = v"]
        self.add(self.random.choice(forms))

    def write_body(self):
        self.kinds = {}
        self.add(f"v = {self.load()} + 0")
        for _ in range(self.random.randint(self.is_calm, 3 if self.rank == 1 else 2)):
            self.statement(2)
        here = ", ".join(NAMES[: self.rank])
        fault = self.random.choice(
            [f"v += table[picks[{here}]]"] * 2 + [f"if picks[{here}] > 99:\n    raise ValueError"]
        )
        steps = [self.write_output] * self.chance(0.9) + [lambda: self.add(fault)] * self.raises
        steps += [lambda: self.add(self.update())] * self.random.choice([0] if self.is_calm else [0, 0, 1, 1, 2])
        for step in self.random.sample(steps, len(steps)) or [self.write_output]:
            is_conditional = self.chance(0.25) and not self.is_one_warp
            if is_conditional:
                self.enter(f"if {self.condition()}:")
            step()
            self.depth -= is_conditional
        for depth, text in reversed(self.endings):
            self.depth = depth
            self.add(text)

    def __str__(self):
        return f"{HELPERS}\ndef kernel({', '.join(PARAMETERS)}):\n" + "\n".join(self.lines) + "\n"

    def launch(self, number):
        """It makes the arrays anew. Launch 1 has other sizes than launch 0, and launch 2 only other values."""
        sizes = random.Random(f"{self.seed} {number % 2}")
        values = np.random.default_rng([self.seed, number])
        longest = 32 if self.is_one_warp else {1: 300, 2: 48, 3: 14}[self.rank]
        extents = [
            sizes.choice([sizes.randint(3, longest), 4 * sizes.randint(1, longest // 4)]) for _ in range(self.rank)
        ]
        chunk, grid, block = sizes.randint(1, 6), [1, 1, 1], [1, 1, 1]
        for letter, (kind, axis, other) in self.hardware.items():
            count = extents[axis] * (extents[other] if kind == "divided" else 1)
            threads = 1 if kind == "lone" else sizes.choice([1, 2, 3, 4, 8] + [16, 32] * (len(self.hardware) < 3))
            if kind == "exact":
                threads = next(each for each in range(threads, 0, -1) if count % each == 0)
            blocks = count if kind == "split" else -(-count // (threads * (chunk if kind == "chunk" else 1)))
            if kind in ("stride", "fours"):
                blocks = sizes.choice([1, 2, blocks, blocks + 1])
            elif kind in ("grid", "chunk", "divided"):
                blocks = max(blocks + sizes.choice([0, 0, 0, -1, 2]), 1)
            grid["xyz".index(letter)], block["xyz".index(letter)] = (1, 32) if self.is_one_warp else (blocks, threads)

        def array(name, shape, dtype):
            whole = values.uniform(0, 10, [2 * each for each in shape])
            whole = (whole.round() if name in ("total", "rows", "bins") else whole).astype(dtype)
            layout, steps = self.layouts.get(name, "C"), [slice(None, None, 2)] * len(shape)
            if layout in "SR":
                return whole[tuple(steps)] if layout == "S" else whole[tuple(slice(each) for each in shape)]
            return np.array(whole[tuple(steps)], order=layout)

        inner, flat = sizes.choice([3, 4, 8, 9, 21]), [int(np.prod(extents))]
        shapes = {"out": flat if self.is_flat else extents, "a": extents, "b": extents[::-1], "kept": extents}
        shapes |= {"p": [extents[0], inner], "q": [inner, extents[-1]], "table": [50], "wide": [extents[0], inner]}
        arguments = {name: array(name, shape, self.dtype) for name, shape in shapes.items()}
        tallies = {"total": [2], "rows": [max(extents)], "bins": [5, 2]}
        arguments |= {name: array(name, shape, self.tally) for name, shape in tallies.items()}
        arguments["picks"] = values.integers(0, 50, extents, "i4")
        if number != 2:
            arguments["picks"][tuple(values.integers(0, extents))] = 100
        if self.is_in_place and not self.is_flat and not self.serial and not self.is_one_warp:
            arguments["a"] = arguments["out"]
        arguments |= dict(zip(["n0", "n1", "n2"], extents + [1, 1], strict=False)) | {"chunk": chunk}
        return Launch(tuple(grid), tuple(block), arguments)

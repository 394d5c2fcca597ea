"""Makes a program from a seed. It stays a tree of forms, so that the reducer can cut it and keep it well defined."""

import functools
import random
import re
from dataclasses import dataclass
from textwrap import indent

from grammar import DEVICE_START, FIXED_FUNCTIONS, FORMS, KERNEL_START, LEAVES, TOPICS

# Each is what some reference can run: the Python model, Numba, any target, or one target alone.
DIALECTS = {
    "python": {"kukri"},
    "numba": {"typed"},
    "kukri": {"kukri", "typed"},
    "math": {"kukri", "typed", "math", "floats"},
}
PARAMETERS = ("out", "own", "real", "sums", "line", "curve", "x", "y", "q", "r", "z", "d", "n", "m", "h", "w")
EXPRESSION_DEPTH = 2
STATEMENT_KINDS = ("block", "statement", "simple statement", "together")


@dataclass(frozen=True)
class Node:
    kind: str
    parts: tuple  # Text and nodes.

    def __str__(self):
        if self.kind == "block":
            return indent("\n".join(filter(None, map(str, self.parts))) or "pass", "    ")
        text = ""
        for part in self.parts:
            margin = re.search(r"\n( +)\Z", text) if isinstance(part, Node) and part.kind in STATEMENT_KINDS else None
            text += str(part).replace("\n", "\n" + margin[1]) if margin else str(part)
        return text


def names_in(text):
    return set(re.findall(r"(?<![.\w])[a-z]\w*", text))


def started(body, start):
    """The body, after the lines that give its variables their first values."""
    for name, line in reversed(start.items()):
        if name in names_in(body):
            body = indent(line, "    ") + "\n" + body
    return body


@dataclass(frozen=True)
class Program:
    seed: int
    dialect: str
    tags: frozenset
    tree: Node  # The blocks of the kernel, of `first` and of `second`, and then what a streaming kernel stores.

    def kernel_body(self):
        body, _, _, *stored = map(str, self.tree.parts)
        used = names_in(body)
        result = (
            " + ".join(f"{name} * {3 + 2 * i}" for i, name in enumerate(("total", *"abcuv")) if name in used) or "0"
        )
        if "rows" in self.tags:
            ends = [f"real[i, {2 + i}] = {name}" for i, name in enumerate("fgp") if name in used]
            return started(body + indent("\n".join(["", f"out[i, 4] = {result}", *ends]), "    "), KERNEL_START)
        ends = [f"line[i] = {result} + {stored[0]}", *(f"curve[i] = {each}" for each in stored[1:])]
        start = KERNEL_START | {"i": "i = cuda.grid(1)\nif i >= line.size:\n    return"}
        return started(body + indent("\n".join(["", *ends]), "    "), start)

    def __str__(self):
        body = self.kernel_body()
        used = names_in(body + str(self.tree))
        functions = FIXED_FUNCTIONS | {
            name: f"def {name}(a, b):\n" + started(f"{block}\n    return a + b + c + total", DEVICE_START)
            for name, block in zip(("first", "second"), self.tree.parts[1:], strict=False)
        }
        kernel = f"def kernel({', '.join(name for name in PARAMETERS if name in used)}):\n{body}\n"
        return "".join(f"{text}\n\n\n" for name, text in functions.items() if name in used) + kernel


@functools.cache
def parse(form):
    """The tags that a form needs, and its text and holes in turn."""
    needs, text = re.fullmatch(r"(?:\[([a-z ]+)\] )?(.*)", form, re.DOTALL).groups("")
    parts = re.split(r"\{(.*?)\}", text)
    for i in range(1, len(parts), 2):
        added, removed = (frozenset(re.findall(rf" \{sign}(\w+)", parts[i])) for sign in "+-")
        parts[i] = re.split(r" [+-]", parts[i])[0], added, removed
    return frozenset(needs.split()), parts


@functools.lru_cache(maxsize=4096)
def forms_for(kind, tags):
    return [parts for needs, parts in map(parse, FORMS[kind]) if needs <= tags]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def block(self, tags, depth, fewest=1, most=2):
        count = self.random.randint(fewest, most)
        return Node("block", tuple(self.fill("statement", tags, depth) for _ in range(count)))

    def fill(self, kind, tags, depth):
        if kind == "block":
            return self.block(tags, depth)
        is_leaf = kind in LEAVES and (depth <= 0 or self.random.random() < (0.5 if kind == "statement" else 0.15))
        parts = []
        for part in self.random.choice(forms_for(LEAVES[kind] if is_leaf else kind, tags)):
            if isinstance(part, str):
                parts.append(part)
                continue
            hole, added, removed = part
            if kind in STATEMENT_KINDS and hole not in STATEMENT_KINDS:
                below = self.random.randint(1, EXPRESSION_DEPTH)
            else:
                below = depth if kind == "K" or hole == "together" else depth - 1
            parts.append(self.fill(hole, (tags | added) - removed, below))
        return Node(kind, tuple(parts))

    def tags(self, dialect):
        tags = DIALECTS[dialect] | {topic for topic in TOPICS if self.random.random() < 0.45}
        if "typed" not in tags:
            tags -= {"unsigned", "floats"}
        if self.random.random() < 0.25:
            return frozenset(tags - {"sync", "atomics"} | {"stream"})
        return frozenset(tags | {"rows"} | ({"whole"} if "sync" in tags and "exits" not in tags else set()))


def generate(seed, size):
    """`size` is how deeply statements nest. It also bounds how many the kernel has."""
    dialect = list(DIALECTS)[seed % len(DIALECTS)]
    writer = Writer(seed)
    tags = writer.tags(dialect)
    kernel = tags | {"kernel", "top", "uniform", "assigns"}
    device = tags - {"calls", "unsigned", "floats", "typed"} | {"inner", "assigns"}
    body = (
        writer.block(kernel, size - 1, size - 1, size)
        if "stream" in tags
        else writer.block(kernel, size, size, 2 * size)
    )
    parts = [body, writer.block(device, size - 1, 1, size), writer.block(device, 0, 1, size)]
    if "stream" in tags:
        parts += [writer.fill(kind, kernel, EXPRESSION_DEPTH) for kind in ("SF" if "floats" in tags else "S")]
    return Program(seed, dialect, tags, Node("program", tuple(parts)))

"""Generates modules, and checks that each value that kukri's evaluator gives for one is CPython's."""

import argparse
import collections
import contextlib
import ctypes
import importlib.abc
import importlib.machinery
import importlib.util
import io
import os
import random
import re
import sys
import types
from collections.abc import Iterator
from pathlib import Path

import module_grammar as grammar
from module_grammar import OBSERVED

DIALECTS = {
    "known": [grammar.KNOWN],
    "ordinary": [grammar.KNOWN, grammar.ORDINARY],
    "unknown": [grammar.KNOWN, grammar.UNKNOWN],
}
CHECK = "a failing assert"
HOLE = re.compile(r"<(\w+)>")
DEEPEST = 4
MOST_LINES_RUN = 20_000


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.dialect = ("known", "ordinary", "unknown", "unknown", "unknown")[seed % 5]
        self.forms: dict[str, list[str]] = collections.defaultdict(list)
        for table in DIALECTS[self.dialect]:
            for kind, forms in table.items():
                self.forms[kind] += forms

    def expand(self, kind: str, depth: int) -> str:
        if kind == "globals":
            return grammar.GLOBALS
        if kind == "block":
            return "\n".join(self.expand("statement", depth) for _ in range(self.random.randint(1, 2)))
        # The deeper it is, the more forms it draws to take the shortest.
        draws = 1 if depth < DEEPEST - 2 else 2 if depth < DEEPEST else 8
        form = min((self.random.choice(self.forms[kind]) for _ in range(draws)), key=lambda each: each.count("<"))

        def fill(hole: re.Match[str]) -> str:
            text = self.expand(hole[1], depth + 1)
            line = form[form.rfind("\n", 0, hole.start()) + 1 : hole.start()]
            indent = line[: len(line) - len(line.lstrip(" "))]
            return text if hole[1] == "exit" else text.replace("\n", "\n" + indent)

        return HOLE.sub(fill, form)

    def statements(self) -> list[str]:
        return [self.expand("top", 0) for _ in range(self.random.randint(3, 10))]


class Supplied(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the modules of the grammar."""

    CODE = {name: compile(text, name, "exec") for name, text in (grammar.MODULES | {"host": grammar.HOST}).items()}

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self.CODE else None

    def exec_module(self, module: types.ModuleType) -> None:
        exec(self.CODE[module.__name__], vars(module))


class TooLong(BaseException):
    pass


def run_in_python(source: str) -> list[int | None] | None:
    """What is observed, with None for each that raises; None if the module does."""
    module = sys.modules["generated"] = types.ModuleType("generated")
    for name in Supplied.CODE:
        sys.modules.pop(name, None)
    lines = 0

    def count(frame: types.FrameType, event: str, _: object) -> object:
        nonlocal lines
        if frame.f_globals is not vars(module):
            return None
        lines += 1
        if lines > MOST_LINES_RUN:
            raise TooLong
        return count

    def observe(text: str) -> int | None:
        try:
            return int(eval(text, vars(module)))
        except Exception:
            return None

    try:
        code = compile(source, "generated", "exec")
        with contextlib.redirect_stdout(io.StringIO()):
            sys.settrace(count)  # type: ignore[arg-type]
            exec(code, vars(module))
            values = [observe(text) for text in OBSERVED]
        return values if lines <= MOST_LINES_RUN else None
    except (Exception, TooLong):
        return None
    finally:
        sys.settrace(None)


class Option(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_int32), ("name", ctypes.c_char_p), ("text", ctypes.c_char_p)]


class Error(ctypes.Structure):
    _fields_ = [("status", ctypes.c_int32), ("message", ctypes.c_char_p)]


class Kukri:
    """The evaluator, through the C API."""

    OPTION_MODULE = 6

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.kukri_module_from_source.restype = ctypes.c_void_p
        self.library.kukri_module_evaluate.restype = ctypes.c_void_p
        options = [Option(self.OPTION_MODULE, name.encode(), text.encode()) for name, text in grammar.MODULES.items()]
        self.options = (Option * len(options))(*options)

    def message(self, error: int | None) -> str:
        if not error:
            return ""
        text: bytes = Error.from_address(error).message
        self.library.kukri_error_free(ctypes.c_void_p(error))
        return text.decode()

    @contextlib.contextmanager
    def module(self, source: str) -> Iterator[ctypes.c_void_p]:
        """Null if the module is refused."""
        text, module = source.encode(), ctypes.c_void_p()
        sizes = ctypes.c_size_t(len(text)), ctypes.c_size_t(len(self.options))
        self.message(
            self.library.kukri_module_from_source(
                text, sizes[0], b"generated.py", self.options, sizes[1], ctypes.byref(module)
            )
        )
        yield module
        self.library.kukri_module_free(module)

    def error_of(self, module: ctypes.c_void_p, text: str) -> str:
        value = ctypes.c_void_p()
        error = self.message(self.library.kukri_module_evaluate(module, text.encode(), ctypes.byref(value)))
        self.library.kukri_value_free(value)
        return error

    def verdict(self, module: ctypes.c_void_p, text: str, expected: int | None) -> str:
        """Says "right", "wrong" or "refused". The C API shows no values, so a wrong one is made a missing key."""
        # The first test only saves time, and would use up an item of an iterator.
        if not module or (not text.startswith("next") and self.error_of(module, text)):
            return "refused"
        error = self.error_of(module, f"{{'right': 0}}['right' if ({text}) == {expected} else 'wr' + 'ong']")
        return "wrong" if "'wrong'" in error else "refused" if error else "right"


def source_of(statements: list[str]) -> str:
    text = "\n".join(statements) + "\n"
    return grammar.START + (grammar.MANAGED if "managed(" in text else "") + text


def generate(seed: int) -> tuple[str, list[str]]:
    """A dialect, and statements that CPython runs to the end."""
    generator = Generator(seed)
    drawn = generator.statements()
    if run_in_python(source_of(drawn)) is not None:
        return generator.dialect, drawn
    statements: list[str] = []
    for statement in drawn:
        if run_in_python(source_of([*statements, statement])) is not None:
            statements.append(statement)
    return generator.dialect, statements


def verdicts(kukri: Kukri, statements: list[str]) -> dict[str, str]:
    source = source_of(statements)
    expected = run_in_python(source)
    if expected is None:
        return {}
    with kukri.module(source) as module:
        found = {text: kukri.verdict(module, text, value) for text, value in zip(OBSERVED, expected, strict=True)}
    # What raises in CPython is no value to count.
    for text, value in zip(OBSERVED, expected, strict=True):
        if value is None and found[text] == "refused":
            del found[text]
    # A check that fails in CPython must have the module refused, unless what it checks is unknown.
    text, value = random.Random(source).choice(list(zip(OBSERVED[:-1], expected, strict=False)))
    if found.get(text) == "right":
        with kukri.module(f"{source}assert {text} != {value}\n") as module:
            found[CHECK] = "wrong" if module else "right"
    return found


def is_wrong(kukri: Kukri, statements: list[str], text: str) -> bool:
    return verdicts(kukri, statements).get(text) == "wrong"


def reduced(kukri: Kukri, statements: list[str], text: str) -> list[str]:
    """Without the lines that the fault does not need."""
    lines = "\n".join(statements).split("\n")
    for length in (8, 4, 3, 2, 1, 2, 1):
        for start in reversed(range(len(lines))):
            shorter = lines[:start] + lines[start + length :]
            if is_wrong(kukri, shorter, text):
                lines = shorter
    return lines


def main() -> None:
    build = Path(os.environ.get("KUKRI_BUILD", Path(__file__).resolve().parents[2] / "build"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="without it, the one seed is reduced and printed")
    parser.add_argument("--library", type=Path, default=build / "lib" / "libkukri.so")
    options = parser.parse_args()
    sys.meta_path.insert(0, Supplied())
    kukri = Kukri(options.library)
    counts: dict[str, collections.Counter[str]] = {dialect: collections.Counter() for dialect in DIALECTS}
    findings = wrong_values = 0
    for seed in range(options.first, options.first + (options.count or 1)):
        dialect, statements = generate(seed)
        found = verdicts(kukri, statements)
        if not found:
            sys.exit(f"seed {seed}: CPython does not run the module")
        counts[dialect].update(found[text] for text in OBSERVED if text in found)
        wrong = [text for text, verdict in found.items() if verdict == "wrong"]
        findings += bool(wrong)
        wrong_values += bool(set(wrong) - {CHECK})
        if wrong:
            print(f"seed {seed}: wrong: {'; '.join(wrong)}", flush=True)
        if options.count is None:
            print(*(reduced(kukri, statements, wrong[0]) if wrong else statements), sep="\n")
            print("refused:", "; ".join(text for text, verdict in found.items() if verdict == "refused"))
    for dialect, count in counts.items():
        if count:
            print(f"{dialect}: {count.total()} values, {100 * count['refused'] / count.total():.1f}% refused")
    print(f"{options.count or 1} modules, {findings} findings, {wrong_values} with a wrong value")
    sys.exit(findings > 0)


if __name__ == "__main__":
    main()

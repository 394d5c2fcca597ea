"""Compares kukri's parser with the `ast` module of the Python that runs this script.

    python3.14 tests/parser/compare.py build/bin/dump_trees

takes every file of the standard library, mutations of their statements, and the cases in corners.txt with mutations
of those. Both parsers must give the same tree, or both refuse. Another Python than 3.14 judges only the sources that
avoid what its grammar and 3.14's differ in.
"""

import argparse
import ast
import collections
import os
import random
import re
import subprocess
import sys
import sysconfig
import textwrap
import warnings
from pathlib import Path

from mutations import mutate

IS_REFERENCE = sys.version_info[:2] == (3, 14)
# f-strings and t-strings, type parameters and aliases, 'except A, B', and character names.
VARIES_BY_VERSION = re.compile(
    rb"""(?i:(?<![a-z_])r?[ft]r?)['"]|\b(def|class)[\s\\]+[^\s(:]+[\s\\]*\[|\btype[\s\\]+\S+[\s\\]*[=\[]"""
    rb"|\bexcept\b[^:(]*,|\\N\{"
)
# Releases differ among themselves over an f-string field that ends in '=', where it holds a '#' or a backslash
# or lies in a format specification. A disagreement there is counted apart.
UNSETTLED_ECHO = re.compile(rb"""[fFtT][rR]?['"].*\{[^}]*(?:[#\\]|:[^}]*\{)[^}]*=\s*[}!:]""", re.DOTALL)
# Earlier versions accept these, and so does kukri: a line break in a format specification, and a name whose normal
# form is a constant's.
ONCE_ACCEPTED = re.compile(rb"""[fFtT][rR]?['"].*\{[^}]*:[^}]*\n|\xef\xbc""", re.DOTALL)
# Releases of 3.14 differ over whether an interpolation's text keeps the space at its end.
TEXT_ENDS = re.compile(rb"""(?:\s|\\[nt]|\\x0c)+(?=['"], conversion=)""")
LONGEST_MUTATED_LINES = 12
SHOWN = 25


def python_answer(source):
    """The module's tree and its dump; neither if Python refuses it."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return None, None
    if b"{" in source:
        drop_empty_format_text(tree)
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    options = {"show_empty": True} if sys.version_info >= (3, 13) else {}
    text = "".join(ast.dump(statement, **options) + "\n" for statement in tree.body)
    sys.set_int_max_str_digits(digits)
    return tree, text.encode("ascii", "backslashreplace")


def drop_empty_format_text(tree):
    """Early releases of 3.12 leave empty constants in a format specification. 3.11 and later releases do not."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FormattedValue) and isinstance(node.format_spec, ast.JoinedStr):
            node.format_spec.values = [part for part in node.format_spec.values if getattr(part, "value", None) != ""]


def first_difference(ours, theirs):
    if theirs is None:
        return f"Python refuses it; kukri gives {ours[:300]!r}"
    if ours.startswith(b"!"):
        return f"Python accepts it; kukri says {ours[1:300].decode(errors='replace')}"
    start = max(0, len(os.path.commonprefix([ours, theirs])) - 80)
    return f"kukri:  {ours[start : start + 200]!r}\n  Python: {theirs[start : start + 200]!r}"


class Comparison:
    def __init__(self, server):
        self.server = server
        self.counts = collections.defaultdict(collections.Counter)
        self.disagreements = 0

    def judge(self, group, source, label=None):
        """Counts the outcome, and returns Python's tree."""
        self.server.stdin.write(b"%d\n%s" % (len(source), source))
        self.server.stdin.flush()
        tree, theirs = python_answer(source)
        length = self.server.stdout.readline()
        if not length:
            sys.exit(f"the parser died on {label or source!r}")
        ours = self.server.stdout.read(int(length))
        if sys.version_info < (3, 12) and theirs is not None:
            ours, theirs = (text.replace(b", type_params=[]", b"") for text in (ours, theirs))
        if not IS_REFERENCE and VARIES_BY_VERSION.search(source):
            outcome = "left out"
        elif theirs is not None and TEXT_ENDS.sub(b"", ours) == TEXT_ENDS.sub(b"", theirs):
            outcome = "same tree"
        elif theirs is None and ours.startswith(b"!"):
            outcome = "both refuse"
        elif theirs is None and ONCE_ACCEPTED.search(source):
            outcome = "accepted as before 3.14"
        elif label is None and UNSETTLED_ECHO.search(source):
            outcome = "differ over an unsettled f-string"
        else:
            outcome = "DISAGREE"
            self.disagreements += 1
            if self.disagreements <= SHOWN:
                print(f"{label or source!r}\n  {first_difference(ours, theirs)}")
        self.counts[group][outcome] += 1
        return tree


def library_files():
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(path for path in root.rglob("*.py") if "site-packages" not in path.relative_to(root).parts)


def short_statements(tree, source, count, chooser):
    """The text of some statements, at any depth. Mutating these, rather than whole files, keeps each parse short."""
    lines = source.splitlines(keepends=True)
    statements = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and node.end_lineno - node.lineno < LONGEST_MUTATED_LINES
    ]
    for node in chooser.choices(statements, k=count) if statements else []:
        yield textwrap.dedent(b"".join(lines[node.lineno - 1 : node.end_lineno]).decode(errors="replace"))


def corner_cases():
    lines = (Path(__file__).parent / "corners.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n").replace("⇥", "\t").replace("↡", "\f") + "\n" for line in lines[1:] if line]


def compare_all(comparison, flags):
    chooser = random.Random(flags.seed)
    for text in corner_cases():
        comparison.judge("corners", text.encode())
        for _ in range(flags.mutations):
            comparison.judge("mutated corners", mutate(text, chooser).encode())
    files = library_files()
    for path in files if flags.files is None else chooser.sample(files, flags.files):
        source = path.read_bytes()
        tree = comparison.judge("library files", source, str(path))
        for text in short_statements(tree, source, flags.mutations, chooser) if tree else []:
            comparison.judge("mutated statements", mutate(text, chooser).encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dump_trees", help="the program of that name, from kukri's build")
    parser.add_argument("--files", type=int, help="take a sample of this many library files")
    parser.add_argument("--mutations", type=int, default=100, help="for each file and each corner case")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)
    with subprocess.Popen([flags.dump_trees], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        comparison = Comparison(server)
        compare_all(comparison, flags)
    print(f"Python {sys.version.split()[0]}")
    for group, counts in comparison.counts.items():
        print(f"{group}: " + ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    return 1 if comparison.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())

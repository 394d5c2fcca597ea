"""Reads the comments through which a corpus file states its expectations."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent
DIRECTIVE = re.compile(r"# (rules|run|prints|fails|check|only):\s?(.*)")
DIAGNOSTIC = re.compile(r"(\s*#\s*\^|#<) (error|warning): (.*) \[([\w-]+)\]")
NOTE = re.compile(r"\s*#\s+note: (.*)")


@dataclass
class Run:
    words: list
    prints: list = field(default_factory=list)
    fails: list = field(default_factory=list)


@dataclass
class Diagnostic:
    line: int
    column: int
    severity: str
    text: str
    code: str
    notes: list = field(default_factory=list)


class Case:
    def __init__(self, path):
        self.path = path
        self.name = path.relative_to(FOLDER).with_suffix("").as_posix()
        self.rules, self.runs, self.checks, self.diagnostics = [], [], [], []
        self.targets = ["cpu", "cuda"]
        text = path.read_text(encoding="utf-8")
        self.has_main = '\nif __name__ == "__main__":\n    main()' in text
        code_line = 0
        for number, line in enumerate(text.splitlines(), 1):
            if match := DIRECTIVE.fullmatch(line):
                self.read_directive(*match.groups())
            elif match := DIAGNOSTIC.fullmatch(line):
                column = 1 if match[1] == "#<" else len(match[1])
                self.diagnostics.append(Diagnostic(code_line, column, *match.groups()[1:]))
            elif match := NOTE.fullmatch(line):
                self.diagnostics[-1].notes.append(match[1])
            elif line.strip() and not line.lstrip().startswith("#"):
                code_line = number

    def read_directive(self, name, value):
        if name == "rules":
            self.rules += value.replace(",", " ").split()
        elif name == "run":
            self.runs.append(Run(shlex.split(value)))
        elif name == "check":
            self.checks.append(shlex.split(value))
        elif name == "only":
            self.targets = [value]
        else:
            getattr(self.runs[-1], name).append(value)


# A file or folder whose name starts with an underscore is a module that cases import.
CASES = [
    Case(path)
    for path in sorted(FOLDER.glob("*/**/*.py"))
    if not any(part.startswith("_") for part in path.relative_to(FOLDER).parts)
]

"""Holds lang-spec/ and the corpus to each other."""

import collections
import importlib.util
import re

import pytest
from support import ROOT

source = importlib.util.spec_from_file_location("spec", ROOT / "tools" / "spec.py")
spec = importlib.util.module_from_spec(source)
source.loader.exec_module(spec)

# What the corpus runner takes for cases: it leaves out what starts with an underscore.
CASES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8-sig", errors="replace")
    for path in (ROOT / "tests" / "corpus").rglob("*.py")
    if "/_" not in str(path.relative_to(ROOT))
}
RULES = collections.Counter(rule.name for rule in spec.rules())
CITED = {
    name: path
    for path, text in CASES.items()
    for line in re.findall(r"^\s*# rules:(.*)", text, re.M)
    for name in line.replace(",", " ").split()
}


@pytest.mark.parametrize("page", spec.GENERATED)
def test_generated_page_is_current(page):
    is_current = spec.read(spec.SPEC / page) == spec.generate(page)
    assert is_current, "run: python3 tools/spec.py"


def test_rule_names_are_unique():
    assert RULES["flow.loop-else"] == 1
    assert [name for name, count in RULES.items() if count > 1] == []


def test_every_rule_has_a_case():
    assert sorted(RULES.keys() - CITED.keys()) == []


def test_every_cited_rule_exists():
    assert {name: path for name, path in CITED.items() if name not in RULES} == {}


def test_every_code_has_a_case_that_checks_its_place_and_text():
    codes = {code.name for code in spec.codes()}
    assert len(codes) == spec.read(ROOT / "compiler" / "source" / "codes.def").count("\nKUKRI_CODE(")
    expectation = r"^\s*#\s*(?:[<^]|fails: \S+:\d+:\d+:) (?:error|warning): .+ \[(\S+)\]$"
    shown = set(re.findall(expectation, "\n".join(CASES.values()), re.M))
    # A case is a file that can be read, so test_check.py has this one.
    assert codes - shown == {"unreadable"}


def test_links_lead_to_files():
    links = {link for page in spec.SPEC.glob("*.md") for link in re.findall(r"\]\(([\w./-]+\.md)", spec.read(page))}
    assert sorted(link for link in links if not (spec.SPEC / link).exists()) == []

"""The manual's links, paths and lists agree with the tree."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest

from catalog.audit.findings import FindingKind

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = "ingest|queries|audit|scanner|resolve|upstream|formats|sources|domain"
# The contributor's page has its reader make this file.
EXAMPLES = {"fixtures/features/acme+kernels.json"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    """Return a page's text without its blocks of code."""
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(name, heading):
    """Return the text from a heading to the next one."""
    return prose(ROOT / "docs" / name).partition(f"# {heading}\n")[2].partition("\n#")[0]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def is_module(dotted):
    path = ROOT.joinpath(*dotted.split("."))
    return path.is_dir() or path.with_suffix(".py").exists()


def labels(sample):
    with (ROOT / "tests/benchmarks/samples" / sample).open(newline="") as file:
        return Counter(row["label"] for row in csv.DictReader(file))


@each_page
def test_every_relative_link_leads_to_a_file_and_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@each_page
def test_every_named_path_exists(page):
    paths = set(re.findall(r"`((?:catalog|tests|fixtures|templates|\.ci)/[a-z\d_./+-]*)`", prose(page)))
    assert {path for path in paths - EXAMPLES if not (ROOT / path).exists()} == set()


@each_page
def test_every_named_module_exists(page):
    inside = re.findall(rf"`(?:catalog\.)?((?:{LAYERS})(?:\.[a-z_]+)+)(?<!\.py)(?<!\.json)`", prose(page))
    commands = re.findall(r"python -m (tests[\w.]+)", page.read_text())
    assert [
        name for name in [*(f"catalog.{each}" for each in inside), *commands] if not is_module(name)
    ] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", prose(ROOT / "README.md"), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_every_scanner_rule_stands_beside_its_idiom():
    rules = {path.name for path in (ROOT / "catalog/scanner/rules").glob("[a-z]*.py")}
    assert set(re.findall(r"`(\w+\.py)`", section("scanner.md", "What counts as a patch"))) == rules


def test_every_kind_of_finding_is_explained():
    kinds = re.findall(r"^\| `([a-z-]+)` \|", section("audit.md", "Findings"), re.MULTILINE)
    assert set(kinds) == set(FindingKind)


def test_the_stated_counts_are_those_of_the_labelled_samples():
    scanner, features, audit = labels("scanner.csv"), labels("features.csv"), labels("audit.csv")
    assert f"| {scanner['right']} of {scanner.total()} |" in section("measurements.md", "Scanner")
    assert f"**{features['right']} of {features.total()}**" in section("measurements.md", "Features")
    alarms = rf"\| {audit['real']} \(\d+%\) \| {audit['hidden']} \| {audit['false']} \|"
    assert re.search(alarms, section("measurements.md", "Audit: alarms"))

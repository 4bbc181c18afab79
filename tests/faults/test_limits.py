import re
from pathlib import Path

import pytest

from catalog.domain import limits

ROOT = Path(__file__).parents[2]


def test_every_limit_is_documented_with_its_value():
    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)
    assert dict(rows) == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


def test_every_environment_variable_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "catalog").rglob("*.py"))
    read = set(re.findall(r'"(PATCHATLAS_[A-Z_]+|DATABASE_URL)"', source))
    table = "".join(re.findall(r"^\| `[A-Z].*?\|", (ROOT / "docs/deployment.md").read_text(), re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", table)) == read


@pytest.mark.parametrize(
    ("limit", "address"),
    [
        (limits.QUERY_LENGTH, lambda size: "/patches/?q=" + "x" * size),
        (limits.QUERY_WORDS, lambda size: "/patches/?q=" + "+".join(map(str, range(size)))),
        (limits.FILTER_VALUES, lambda size: "/export.csv?" + "&".join(spellings("repository", size))),
        (limits.MAX_PAGE_SIZE, lambda size: f"/api/v1/patches/?page_size={size}"),
    ],
)
def test_a_limit_may_be_reached_and_is_named_when_it_is_passed(sample, client, limit, address):
    assert client.get(address(limit)).status_code == 200
    refused = client.get(address(limit + 1))
    assert refused.status_code == 400
    assert re.search(rf"(most|than|equal to) {limit}\b", refused.content.decode())


def spellings(name, count):
    """As many different ways to write one repository's name, by letter case."""
    for number in range(count):
        letters = (each.upper() if number >> at & 1 else each for at, each in enumerate("kernels"))
        yield f"{name}=acme/{''.join(letters)}"

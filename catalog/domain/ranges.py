"""Ranges of versions: pip's specifiers, with Poetry's `||` between alternatives."""

import re
from functools import lru_cache
from itertools import product

from packaging.specifiers import InvalidSpecifier, SpecifierSet

OR = " || "
_POETRY_CLAUSE = re.compile(r"(\^|~=?|===?|[<>!]=|[<>=])?\s*v?(\d[\w.!+*]*)")
_MOST_ALTERNATIVES = 20


@lru_cache(maxsize=50_000)
def contains(wanted: str, version: str) -> bool:
    """Whether a version is in a range. An empty range, or one that cannot be read, excludes nothing."""
    return any(each.contains(version, prereleases=True) for each in alternatives(wanted))


@lru_cache(maxsize=2000)
def alternatives(wanted: str) -> tuple[SpecifierSet, ...]:
    """Return a specifier set for each alternative of a range. An unreadable range allows everything."""
    try:
        return tuple(map(SpecifierSet, wanted.split("||")))
    except InvalidSpecifier:
        return (SpecifierSet(),)


def pinned(wanted: str) -> list[str]:
    """Return the versions that a range names exactly."""
    clauses = (clause for each in alternatives(wanted) for clause in each)
    return [each.version for each in clauses if each.operator == "==" and "*" not in each.version]


def spelled(clauses: set[str]) -> str:
    """Return a range as people write it: the lower bound, the upper one, then what is excluded."""
    return ",".join(sorted(clauses, key=lambda clause: (clause[0] == "!", clause[0] == "<", clause)))


def both(first: str, second: str) -> str:
    """Return the range of the versions that are in two ranges."""
    pairs = list(product(alternatives(first), alternatives(second)))[:_MOST_ALTERNATIVES]
    return OR.join(spelled(set(map(str, ours & theirs))) for ours, theirs in pairs)


def from_poetry(text: str) -> str:
    """Return a constraint of Poetry's, such as `^4.50 || ~5.1`, as a range. `*` gives an empty one."""
    options = [
        ",".join(_pip_clauses(*clause) for clause in _POETRY_CLAUSE.findall(option))
        for option in re.split(r"\|\|?", text)
    ]
    return OR.join(options) if all(options) else ""


def _pip_clauses(operator: str, version: str) -> str:
    """Return one of Poetry's clauses in pip's notation: `>=4.50,<5` for `^4.50`."""
    if operator not in ("^", "~"):
        return ("==" if operator in ("", "=") else operator) + version
    numbers = [int(each) for each in re.findall(r"(?:^|\.)(\d{1,9})", version)][:3]
    # A caret keeps the first number that is not zero, and a tilde the minor version.
    kept = next((at for at, each in enumerate(numbers) if each), len(numbers) - 1)
    last = kept if operator == "^" else min(1, len(numbers) - 1)
    return f">={version},<{'.'.join(map(str, [*numbers[:last], numbers[last] + 1]))}"

"""Tests of a library's version, in the many ways that projects write them."""

import re
from functools import lru_cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from catalog.domain.conditions import ALWAYS, COMPARISONS, UNKNOWN, Condition, Kind, all_of, negate
from catalog.scanner.code.spelling import is_name_like
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.values import (
    MINOR,
    NONE,
    Choice,
    Const,
    InstalledVersion,
    Ref,
    Table,
    Test,
    Unknown,
    Value,
    options,
    parsed,
    pattern_of,
    text_of,
)

_PARSERS = re.compile(r"_?(\w*Version|parse|parse_version|version_parse|version_tuple|SpecifierSet)")
_PACKAGING_PARSERS = ("packaging.version.parse", "packaging.version.Version")
_NAMED = re.compile(r"(?:^|\.)_?([a-z]+)_version$")
_VERSION_TEXT = re.compile(r"\d[\w.+*-]{0,38}", re.ASCII)
_MAY_READ = re.compile("ersion|parse|Specifier|distribution")
_METADATA = re.compile(r"importlib[._]metadata\.|pkg_resources\.")
_READERS = ("version", "get_distribution", "distribution", "get_version", "package_version")
# The usual names of helpers that raise unless a requirement is met.
REQUIRING = ("require_version", "check_version")
_RELATIONS = {
    "greater_or_equal": ">=",
    "at_least": ">=",
    "less_or_equal": "<=",
    "higher_or_equal": ">=",
    "lower_or_equal": "<=",
    "higher": ">",
    "lower": "<",
    "greater": ">",
    "less": "<",
    "_gte": ">=",
    "_ge": ">=",
    "_gt": ">",
    "_le": "<=",
    "_lt": "<",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def compare(frame: Frame, left: Value, op: str, right: Value) -> Condition | None:
    """Return the condition for a comparison with a library's version. None where neither side is one."""
    left, right = _as_installed_version(frame, left), _as_installed_version(frame, right)
    if isinstance(right, InstalledVersion) and op in _MIRRORED:
        left, op, right = right, _MIRRORED[op], left
    if not isinstance(left, InstalledVersion):
        return None
    if op == "in":
        return _within(left.library, pattern_of(right))
    if right is NONE:
        return None
    if op not in COMPARISONS or left.width == MINOR:
        return UNKNOWN
    if not left.is_parsed and (by_text := _by_text(left, op, right)):
        return by_text
    wanted = _version_text(right)
    if wanted is None:
        return UNKNOWN
    width = left.width or (len(right.entries) if isinstance(right, Table) and op in ("<", ">=") else 0)
    if not width or len(Version(wanted).release) > width:
        return Condition(Kind.VERSION, left.library, op, wanted)
    return _by_prefix(left.library, op, wanted)


def starts_with(release: InstalledVersion, prefix: Value) -> Value:
    """Return the test for `version.startswith(prefix)`."""
    text, library = pattern_of(prefix), release.library
    wanted = _version_text(Const(text.rstrip(".")))
    if not wanted:
        return Test(UNKNOWN)
    leading, _, last = text.rpartition(".")
    if not (leading and re.fullmatch("[1-9]", last)):
        return Test(_by_prefix(library, "==", wanted))
    # "4.5" also begins 4.52.
    reached = Condition(Kind.VERSION, library, ">=", text, as_text=True)
    if last == "9":
        return Test(all_of([reached, _by_prefix(library, "<=", leading)]))
    return Test(all_of([reached, reached._replace(op="<", value=f"{leading}.{int(last) + 1}")]))


def from_requirement(value: Value) -> Condition:
    """Return the condition under which a text such as `transformers>=4.41.2,<=4.46.1` is met."""
    found = re.fullmatch(r"([a-z_]+)([<>=!].+)", text_of(value) or "")
    return _within(found[1], found[2]) if found else UNKNOWN


def from_call(frame: Frame, call: Call) -> Value | None:
    """Return the version that a call reads or parses, told by its name and arguments."""
    # A parser may be imported under any name.
    is_parser = type(call.callee) is Ref and call.callee.dotted in _PACKAGING_PARSERS
    if not (call.arguments and (is_parser or _may_read(call.name))):
        return None
    first = call.arguments[0]
    if is_parser or _PARSERS.fullmatch(call.name):
        known = [value for _, value in options(first) if isinstance(value, InstalledVersion | Const)]
        releases = [value for value in known if isinstance(value, InstalledVersion)]
        if releases or (known and call.name != "parse") or (known and _version_text(known[0])):
            return parsed(releases[0] if releases else first)
        if isinstance(first, Ref) and "." not in first.dotted:
            return InstalledVersion(first.dotted, is_parsed=True)
    if call.name.lstrip("_").endswith(_READERS) and len(call.arguments) == 1:
        library = text_of(first)
        is_metadata = isinstance(call.callee, Ref) and _METADATA.match(call.callee.dotted)
        if library and (frame.machine.knowledge.covers(library) or (is_metadata and is_name_like(library))):
            return InstalledVersion(library)
    return None


@lru_cache(maxsize=4096)
def _may_read(name: str) -> bool:
    return bool(_MAY_READ.search(name))


def from_name(frame: Frame, call: Call) -> Value | None:
    """Return the test that a helper's name and arguments spell: `is_transformers_version(">=", "4.50")`."""
    if call.name == "is_transformers_available" and not call.everything:
        # Left unknown, it would blur the version test beside it.
        return Test(ALWAYS)
    # Nearly every call passes here, and few have a string that begins like a version.
    for each in call.everything:
        if type(each) is Const and type(each.value) is str and each.value[:1].isdigit():
            break
    else:
        return None
    texts = list(filter(None, map(text_of, call.everything)))
    libraries = [
        word for word in (*call.name.split("_"), *texts) if word in frame.machine.knowledge.libraries
    ]
    libraries += [
        each.library
        for value in call.arguments
        for _, each in options(value)
        if isinstance(each, InstalledVersion)
    ]
    wanted = [version for version in map(_version_text, map(Const, texts)) if version]
    named = (op for word, op in _RELATIONS.items() if re.search(rf"{word}(_|$)", call.name))
    op = next((text for text in texts if text in COMPARISONS), None) or next(named, None)
    if libraries and op and len(wanted) == 1:
        return Test(Condition(Kind.VERSION, libraries[0], op, wanted[0]))
    return None


def _as_installed_version(frame: Frame, value: Value) -> Value:
    """Return the installed version that a value stands for, or else the value.

    `(major, minor)` is one version, and so is a version with a fallback for a missing library.
    """
    if type(value) is Const:
        return value
    if type(value) is Unknown:
        name = value.name.lower()
        named = name.endswith("_version") and _NAMED.search(name)
        if named and named[1] in frame.machine.knowledge.libraries:
            return InstalledVersion(named[1], is_parsed=named[1] == "torch")
        return value
    if isinstance(value, Table) and value.entries and isinstance(first := value.values[0], InstalledVersion):
        return InstalledVersion(
            first.library, len(value.entries) if value.complete else first.width, first.is_parsed
        )
    if isinstance(value, Choice):
        return next((each for _, each in value.options if isinstance(each, InstalledVersion)), value)
    return value


def _version_text(value: Value) -> str | None:
    """Return the version that a constant or a tuple spells, in its normal form."""
    parts = value.values if isinstance(value, Table) else [value]
    text = ".".join(map(pattern_of, parts))
    try:
        return str(Version(text)) if len(text) < 40 else None
    except InvalidVersion:
        return None


def _by_text(left: InstalledVersion, op: str, right: Value) -> Condition | None:
    """Return the comparison of two strings. None if they are not strings, or if numbers give the same."""
    parts = right.values if isinstance(right, Table) else [right]
    if not parts or any(type(part) is not Const or part.is_parsed or not text_of(part) for part in parts):
        return None
    text = ".".join(map(pattern_of, parts))
    if not _VERSION_TEXT.fullmatch(text):
        return None
    test = Condition(Kind.VERSION, left.library, op, text, as_text=True)
    count = text.count(".") + 1
    if op in ("==", "!="):
        return test if count < 3 and not left.width else None
    if count == 1 and left.width:
        return None
    if count > left.width or op in ("<", ">=") or not _version_text(right):
        return test
    # Only the leading numbers are compared, so all releases that begin with these are equal to them.
    passed = all_of([test._replace(op=">="), _by_prefix(left.library, "!=", text)])
    return passed if op == ">" else negate(passed)


def _by_prefix(library: str, op: str, prefix: str) -> Condition:
    """Return the condition for comparing only a version's leading numbers with `prefix`."""
    *leading, last = Version(prefix).release
    reached = Condition(Kind.VERSION, library, ">=", prefix)
    passed = Condition(Kind.VERSION, library, ">=", ".".join(map(str, [*leading, last + 1])))
    equal = all_of([reached, negate(passed)])
    return {
        ">=": reached,
        "<": negate(reached),
        ">": passed,
        "<=": negate(passed),
        "==": equal,
        "!=": negate(equal),
    }[op]


def _within(library: str, specifiers: str) -> Condition:
    """Return the condition that a library's version meets specifiers such as `>=4.41,<5`."""
    try:
        clauses = sorted(SpecifierSet(specifiers), key=str)
    except InvalidSpecifier:
        return UNKNOWN
    return all_of(
        Condition(Kind.VERSION, library, clause.operator, clause.version)
        if clause.operator in COMPARISONS and _version_text(Const(clause.version))
        else UNKNOWN
        for clause in clauses
    )

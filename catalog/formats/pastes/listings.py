"""Lines that each name one package: the listings and requirement files of pip, uv, conda and poetry."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from urllib.parse import unquote

from catalog.domain import ranges
from catalog.formats.pastes.facts import Mention, exact, package_name, repository_in, required

NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
EXTRAS = r"(?:\[[\w ,.-]{0,200}\])?"
VERSION = r"\d[\w.!+]{0,60}"
_CLAUSE = r"(?:===?|[<>~!]=|[<>])\s{0,3}v?\d[\w.!+*]{0,60}"
CLAUSES = rf"{_CLAUSE}(?:\s{{0,3}},\s{{0,3}}{_CLAUSE}){{0,30}}"

_LONGEST_LINE = 2000
_DECORATION = re.compile(r"^(?:[│├└─|`+*•\\\s\"']|-(?![A-Za-z]|-[a-z]))+")
_ARCHIVE = re.compile(
    rf"/({NAME}?)-(\d[\w.!+]{{0,60}}?)(?:-[\w.-]{{1,200}})?\.(?:whl|conda|tar\.bz2|tar\.gz)\b"
)
_RELEASE_TAG = re.compile(
    r"(?:@|/archive/)(?:refs/tags/)?v?(\d{1,9}\.\d[\w.]{0,40}?)(?:\.zip|\.tar\.gz)?(?:$|[#\s;\"'])"
)
_SHOWN = re.compile(r"(name|version)\s{0,20}:\s{1,20}(\S{1,100})$", re.IGNORECASE)

Reader = Callable[[re.Match[str]], Mention | None]


def _direct(found: re.Match[str]) -> Mention | None:
    """Read a package that is installed from a URL, with the version that its file or its tag gives."""
    built = _archive(found)
    name = package_name(found["name"])
    tag = _RELEASE_TAG.search(found.string)
    tagged = exact(name, tag[1], direct=True) if tag else None
    mention = built if built and built.name == name else tagged or required(name, "", direct=True)
    return mention and replace(mention, repository=repository_in(found.string))


def _archive(found: re.Match[str]) -> Mention | None:
    """Read a package from the file name of a wheel, an sdist or a conda archive."""
    file = _ARCHIVE.search(unquote(found.string))
    return exact(file[1], file[2]) if file else None


def _conda(found: re.Match[str]) -> Mention | None:
    """Read a package in conda's notation, where `=4.50` means any 4.50.x."""
    if found["build"] or (found["version"].count(".") > 1 and "*" not in found["version"]):
        return _exact(found)
    return required(found["name"], f"=={found['version'].rstrip('.*')}.*")


def _assigned(found: re.Match[str]) -> Mention | None:
    """Read a dependency in poetry's or pipenv's notation."""
    return required(found["name"], ranges.from_poetry(found["wanted"]))


def _exact(found: re.Match[str]) -> Mention | None:
    return exact(found["name"], found["version"])


def _ranged(found: re.Match[str]) -> Mention | None:
    return required(found["name"], found["clauses"])


_NAMED = rf"(?P<name>{NAME}){EXTRAS}"
_AT = rf"(?P<version>{VERSION})"
_FORMS: list[tuple[str, Reader]] = [
    (rf"{_NAMED}\s*\(?(?P<clauses>{CLAUSES})\)?(?:$|\s*[;#\\\"'`|]|,$|\s+--|\s+\()", _ranged),
    (rf"{_NAMED}\s*@\s*[\w+]+:", _direct),
    (rf"(?:-e\s|--editable\s|git\+|https?:).*[#&]egg=(?P<name>{NAME})", _direct),
    (rf"(?:-e\s+)?git\+\S*/(?P<name>{NAME}?)(?:\.git)?(?:@[\w./-]+)?$", _direct),
    (r"(?:https?:|file:|\.{0,2}/)\S+$", _archive),
    (rf"# Editable .*\((?P<name>{NAME})=={_AT}\)", _exact),
    (rf"Requirement already satisfied: {_NAMED}.*\({_AT}\)$", _exact),
    (rf"{_NAMED} \[required: [^\]]*installed: {_AT}\]", _exact),
    (rf"(?:[\w/-]+::)?{_NAMED}==?(?P<version>\d[\w.!+*]{{0,60}})(?P<build>=\S+)?(?:$|\s+#)", _conda),
    (rf"{_NAMED}\s*=\s*(?:\{{.*?version\s*=\s*)?[\"'](?P<wanted>[\d<>=~^!*][^\"']*)[\"']", _assigned),
    (
        rf"{_NAMED}[`\"]?[\s|│,;]+(?:\(!\)\s+)?[(`\"]?v?(?P<version>\d+\.[\w.!+]{{1,60}})(?:$|[\s|│,;)`\"])",
        _exact,
    ),
]
_COMPILED = [(re.compile(pattern), reader) for pattern, reader in _FORMS]
_NO_PACKAGES = frozenset({"version", "requires-python", "python-version", "lock-version"})


def read_line(line: str, known: Container[str]) -> Mention | None:
    """Return the package that a line lists. A name with nothing beside it counts only if it is known."""
    if len(line) > _LONGEST_LINE:
        return None
    line = " ".join(_DECORATION.sub("", line).split())
    for pattern, reader in _COMPILED:
        if (found := pattern.match(line)) and (mention := reader(found)):
            return None if mention.name in _NO_PACKAGES else mention
    bare = re.match(rf"{_NAMED}(?:$| ?[;#]|[\"'],?$)", line)
    name = package_name(bare["name"]) if bare else None
    return Mention(name) if name and name in known else None


def read_reports(lines: list[str]) -> Iterator[Mention | None]:
    """Yield the packages that `pip show`, `poetry show NAME` and the last line of `pip install` print."""
    name = None
    for line in lines:
        if line.startswith("Successfully installed "):
            yield from (exact(*word.rpartition("-")[::2]) for word in line.split()[2:])
        elif field := _SHOWN.match(line):
            if field[1].lower() == "version":
                yield exact(name, field[2])
            name = field[2] if field[1].lower() == "name" else None

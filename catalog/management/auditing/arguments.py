"""Tell pins, listings and local packages apart on the command line."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Mention, required
from catalog.formats.text import decode
from catalog.sources.wheels import parse_pin

_PACKAGE_FILES = (".py", ".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_INCLUDED = re.compile(r"^(?:(-r|--requirement)|-c|--constraint)[ =]*([^\s#]+)", re.MULTILINE)
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)(?:\[[\w ,.-]*\])?\s*([<>=!~].*)?")


@dataclass
class AuditArguments:
    """The words of the command line, sorted by what they are."""

    pins: list[Mention] = field(default_factory=list)
    local: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """The text of each file, by its name."""
    constraints: dict[str, str] = field(default_factory=dict)
    """The same for the files that those name with `-c`."""


def sort_arguments(words: list[str], known: Mapping[str, str]) -> AuditArguments:
    """Sort the words into pins, local packages and files, and read the files."""
    found = AuditArguments()
    for word in words:
        if word == "-":
            found.texts["standard input"] = _text(sys.stdin.buffer, "standard input")
        elif not word or "\0" in word or not os.access(word, os.F_OK):
            found.pins.append(_pin(word, known))
        elif Path(word).is_dir() or word.lower().endswith(_PACKAGE_FILES):
            found.local.append(word)
        else:
            _add_file(Path(word), found.texts, found.constraints)
    return found


def _pin(word: str, known: Mapping[str, str]) -> Mention:
    parts = _REQUIREMENT.fullmatch(word.strip())
    mention = required(parts[1], parts[2] or "") if parts else None
    if mention and mention.version:
        parse_pin(str(mention))
        return mention
    # A mistyped file name must not become a download.
    if mention and mention.name in known:
        return replace(mention, name=known[mention.name])
    raise InputError(f"{word!r} is neither a file, a folder nor NAME==VERSION.")


def _add_file(path: Path, texts: dict[str, str], constraints: dict[str, str]) -> None:
    """Read a file into `texts`, with the requirements and constraints that it includes."""
    if os.path.normpath(path) in texts:
        return
    try:
        with path.open("rb") as stream:
            text = texts[os.path.normpath(path)] = _text(stream, str(path))
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    for is_required, included in _INCLUDED.findall(text):
        if "://" in included:
            raise InputError(
                f"{path} includes a URL, which is not fetched. Save that file, and include it by path."
            )
        _add_file(path.parent / included, texts if is_required else constraints, constraints)


def _text(stream: BinaryIO, name: str) -> str:
    data = stream.read(limits.AUDITED_FILE_BYTES + 1)
    if len(data) > limits.AUDITED_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {limits.AUDITED_FILE_BYTES // 10**6} MB.")
    return decode(data, name)

"""The settings in a training config: YAML, command-line flags or Hydra's overrides, wherever they stand."""

import re
import textwrap
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Any

import yaml

from catalog.formats.pastes.cleaning import plain_text

UNTOLD = "$"
"""Stands for a value that is decided elsewhere, or that could not be read."""

_KEY = re.compile(r"""( *)["']?([A-Za-z_][\w.-]{0,200})["']? ?:(?: |$)""")
_WORD = r"""(?:"[^"\n]{0,500}"|'[^'\n]{0,500}'|[^\s"'\\]{1,500})"""
_FLAG = re.compile(
    rf"(?<!\S)--([A-Za-z][\w.-]{{0,200}})(?:=({_WORD})|((?:[ \t]+(?!--|[#|&;>]){_WORD}){{0,20}}))"
)
_ASSIGNMENT = re.compile(rf"(?<!\S)\+{{0,2}}([A-Za-z_][\w.]{{0,200}})=(?!=)({_WORD})")
_VARIABLE = re.compile(r"\$\{?(\w{1,100})(?::-([^{}]{0,500}))?\}?")
_COMMENT = re.compile(r"(?<!\S)#.*")
# YAML is slow to parse, above all deep brackets, and anyone may paste it.
_PARSED_LENGTH = 50_000
_DEEPEST_BRACKETS = 10


def key_of(name: str) -> str:
    """Return the spelling that a flag and a key of YAML share."""
    return name.lstrip("-").replace("-", "_")


def read_settings(text: str, wanted: Collection[str]) -> dict[str, list[str]]:
    """Return the values of the wanted keys, which are dotted where they are nested. Later ones win."""
    text = plain_text(text)
    tops = {key.partition(".")[0] for key in wanted}
    found: dict[str, list[str]] = {}
    room = _PARSED_LENGTH
    for top, entry in {top: entry for top, entry in _entries(text) if top in tops}.items():
        room -= len(entry)
        found.update(_yaml_settings(top, _parsed(entry) if room > 0 else None, wanted))
    found.update((key, values) for key, values in _arguments(_COMMENT.sub("", text)) if key in wanted)
    return found


def _entries(text: str) -> Iterator[tuple[str, str]]:
    """Yield each outermost key with its lines. One at a time, since other text may stand between them."""
    key, indent, lines = "", 0, list[str]()
    for line in text.expandtabs(2).splitlines():
        word = line.lstrip()
        depth = len(line) - len(word)
        if key and (depth > indent or not word or word.startswith(("#", "- "))):
            lines.append(line)
            continue
        if key:
            yield key, "\n".join(lines)
        start = _KEY.match(line)
        key, indent, lines = key_of(start[2]) if start else "", depth, [line.removesuffix(",")]
    if key:
        yield key, "\n".join(lines)


def _parsed(entry: str) -> Any:
    """Return an entry as text, lists and mappings, which are all that this loader builds."""
    depths = accumulate(1 if each in "[{" else -1 for each in re.findall(r"[][{}]", entry))
    if max(depths, default=0) > _DEEPEST_BRACKETS:
        return None
    try:
        return yaml.load(textwrap.dedent(entry), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None


def _yaml_settings(top: str, parsed: Any, wanted: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield the wanted keys under one outermost key, with their values.

    All are untold if it did not parse.
    """
    own = [key for key in wanted if f"{key}.".startswith(f"{top}.")]
    if parsed is None:
        yield from ((key, [UNTOLD]) for key in own)
        return
    for key in own:
        value: Any = parsed
        for part in key.split("."):
            inside = value.items() if isinstance(value, dict) else ()
            value = next((each for name, each in inside if key_of(str(name)) == part), None)
        if value is not None:
            yield key, _texts(value)


def _texts(value: Any) -> list[str]:
    """Return a value as texts. A mapping, or a list of them, says only that its key is set."""
    items = value if isinstance(value, list) else [value]
    return [each if isinstance(each, str) else str(bool(each)) for each in items]


def _arguments(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the `key=value` words and the `--flags` of a command, with the shell's variables filled in."""
    variables: dict[str, str] = {}

    def value_of(word: str) -> str:
        expanded = _VARIABLE.sub(lambda found: variables.get(found[1]) or found[2] or UNTOLD, word)
        return expanded.strip("\"'")[:500]  # variables that repeat each other would grow without bound

    for name, word in _ASSIGNMENT.findall(text):
        variables[name] = value_of(word)
        yield name, [variables[name]]
    for name, attached, following in _FLAG.findall(text):
        yield key_of(name), [value_of(word) for word in re.findall(_WORD, attached or following)] or ["true"]

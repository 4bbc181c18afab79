"""Versions in running text: environment reports, banners, commands and sentences.

Almost any word may stand before a number there, so only known names count.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from catalog.formats.pastes.facts import Mention, exact, package_name, required
from catalog.formats.pastes.hints import hints
from catalog.formats.pastes.listings import CLAUSES, EXTRAS

_NUMBER = r"\d{1,9}(?:\.\d{1,9}){1,4}(?:\.?(?:a|b|rc|dev|post)\d{1,9}){0,2}"
_LINK = r"""(?:\.__version__)?[`*'"]{0,3}
    (?:\s{0,3}(?:version|ver\.?|版本[是为]?)[`*'"]{0,3})?
    (?:\s{0,3}\([^()\d]{0,12}\))?
    (?:\s{1,3}(?:is|at|to))?
    [\s:=@|(`*'"-]{0,40}v?"""
_INSTALL = re.compile(r"\b(?:pip3?|conda|mamba) install |\b(?:uv|poetry|pdm) add ")
# `swift sft \`, `llamafactory-cli train --stage sft` and `python -m verl.trainer.main_ppo`
_PROGRAM = re.compile(r"^(?:\$ |\w+=\S* )*([a-z]+)(?:-cli)? [a-z]+ (?:\\$|--|\S+\.ya?ml)| -m ([a-z_]+)\.")
_BARE_WORD = re.compile(r"(?<![\w./-])(?<![Ss]entence )[A-Za-z][\w-]{1,60}(?![\w/-]|\.\w)")
_LONGEST_SENTENCE = 2000


def read_prose(lines: Iterable[str], known: Mapping[str, str]) -> Iterator[Mention | None]:
    """Yield the known packages that stand before a version or a range in running text."""
    spellings = sorted({*known, "pytorch", "transformer"}, key=len, reverse=True)
    names = "|".join(re.escape(name).replace(r"\-", "[-_ ]?") for name in spellings)
    pattern = rf"""(?<![\w./-])(?<!sentence\ )(?P<name>{names}){EXTRAS}
        (?:\s{{0,3}}(?P<clauses>{CLAUSES})|{_LINK}(?P<version>{_NUMBER})(?:(?P<any>\.[x*](?!\w))|(?!\.?[\dx*])))"""
    mentions = re.compile(pattern, re.VERBOSE | re.IGNORECASE | re.ASCII)
    by_letters = {letters(name): known.get(name) or package_name(name) for name in spellings}
    for line in lines:
        for found in mentions.finditer(line):
            name = by_letters[letters(found["name"])]
            clauses = f"=={found['version']}.*" if found["any"] else found["clauses"]
            yield required(name, clauses.rstrip(".!")) if clauses else exact(name, found["version"])


def read_bare_names(
    lines: Sequence[str], known: Mapping[str, str], *, in_sentences: bool
) -> Iterator[Mention]:
    """Yield the known names without a version in a command or a row of names, and perhaps in sentences."""
    by_letters = {letters(alias): name for alias, name in known.items()}
    for line in (line for line in lines if len(line) <= _LONGEST_SENTENCE):
        install, program = _INSTALL.search(line), _PROGRAM.search(line)
        words = _BARE_WORD.findall(line[install.end() :] if install else line)
        names = {word: by_letters[letters(word)] for word in words if letters(word) in by_letters}
        if install or (len(names) > 1 and len(names) == len(line.replace(",", " ").split())):
            # To pip, `swift` is not ms-swift.
            yield from (Mention(name) for word, name in names.items() if letters(word) == letters(name))
        elif program and letters(program[1] or program[2]) in by_letters:
            yield Mention(by_letters[letters(program[1] or program[2])])
        elif in_sentences:
            yield from (
                Mention(package)
                for word, package in names.items()
                if word.lower() not in hints().ambiguous_names
            )


def letters(name: str) -> str:
    """Return what all spellings of a name share: its lower case, without separators."""
    return re.sub(r"[-_ ]", "", name.lower())

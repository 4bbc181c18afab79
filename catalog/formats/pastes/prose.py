"""Versions in running text: environment reports, banners, commands and sentences.

Almost any word may stand before a number there, so only known names count.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from catalog.formats.pastes.facts import Mention, exact, package_name, required
from catalog.formats.pastes.listings import CLAUSES, EXTRAS

_NUMBER = r"\d{1,9}(?:\.\d{1,9}){1,4}(?:\.?(?:a|b|rc|dev|post)\d{1,9}){0,2}"
_LINK = r"""(?:\.__version__)?[`*'"]{0,3}
    (?:\s{0,3}(?:version|ver\.?|版本[是为]?)[`*'"]{0,3})?
    (?:\s{0,3}\([^()\d]{0,12}\))?
    (?:\s{1,3}(?:is|at|to))?
    [\s:=@|(`*'"-]{0,40}v?"""


def read_prose(lines: Iterable[str], known: Mapping[str, str]) -> Iterator[Mention | None]:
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


def letters(name: str) -> str:
    """What all spellings of a name share."""
    return re.sub(r"[-_ ]", "", name.lower())

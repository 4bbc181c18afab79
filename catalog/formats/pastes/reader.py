"""One reader for every kind of paste, since people mix them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from itertools import islice

from catalog.domain import ranges
from catalog.domain.grouping import grouped
from catalog.formats.pastes.cleaning import clean_lines
from catalog.formats.pastes.documents import read_documents
from catalog.formats.pastes.facts import Mention, Paste, required
from catalog.formats.pastes.listings import read_line, read_reports
from catalog.formats.pastes.outdated import without_outdated
from catalog.formats.pastes.prose import letters, read_bare_names, read_prose
from catalog.formats.pastes.tracebacks import read_errors, read_exception, read_frames, read_names

_MOST_RANGES = 30
_LINES_OF_A_QUESTION = 5


def read_paste(text: str, known: Mapping[str, str], libraries: Collection[str] = ("transformers",)) -> Paste:
    """Return the packages, errors, frames and model that a text names.

    `known` maps each normalised name that people use for a package to its distribution.
    """
    documents = read_documents("\n".join(clean_lines(text)))
    lines = without_outdated([line for line in documents.rest.splitlines() if line])
    rows = {line: read_line(line, known) for line in dict.fromkeys(lines)}
    prose = list(_prose(rows))
    listed = filter(None, [*documents.packages, *read_reports(lines), *rows.values()])
    errors, exception = tuple(dict.fromkeys(read_errors(lines))), read_exception(lines)
    # A longer text, or an error, names many packages that are not installed.
    is_question = len(lines) <= _LINES_OF_A_QUESTION and not (errors or exception)
    unlisted = [line for line, mention in rows.items() if not (mention or line.startswith("#"))]
    in_prose = [
        *filter(None, read_prose(prose, known)),
        *read_bare_names(unlisted, known, in_sentences=is_question),
    ]
    packages = _most_exact([_unaliased(each, known) for each in listed], in_prose)
    if not errors and not documents.model:
        errors = tuple(dict.fromkeys(read_names(prose, libraries)))
    return Paste(packages, errors, tuple(dict.fromkeys(read_frames(lines))), documents.model, exception)


def _prose(rows: Mapping[str, Mention | None]) -> Iterator[str]:
    """Yield what the lines say besides the packages that they list."""
    for line, mention in rows.items():
        if not line.startswith("#") and not (mention and mention.direct):
            words = line.partition(" # ")[0]
            # "unsloth 2025.3.3 with transformers 4.50.0" begins like a row of `pip list`, and says more.
            yield words.lstrip("-+* ").partition(" ")[2] if mention else words


def _unaliased(mention: Mention, known: Mapping[str, str]) -> Mention:
    """Return a mention under its distribution's name, if it is another spelling or a nightly build of that.

    Other aliases do not count in a listing: its `swift` is not ms-swift.
    """
    name = mention.name.removesuffix("-nightly")
    if name in known and letters(known[name]) == letters(name):
        return replace(mention, name=known[name], direct=mention.direct or name != mention.name)
    return mention


def _most_exact(listed: Iterable[Mention], in_prose: Iterable[Mention]) -> tuple[Mention, ...]:
    """Return each package's versions from the listings, else from the prose, else its one range."""
    ranked = [(_exactness(each), True, each) for each in listed]
    ranked += [(_exactness(each), False, each) for each in in_prose]
    found: list[Mention] = []
    for same in grouped(ranked, lambda each: each[2].name).values():
        best = max(each[:2] for each in same)
        by_version = grouped((each[2] for each in same if each[:2] == best), lambda each: each.version)
        found += map(_narrowest, by_version.values())
    return tuple(found)


def _exactness(mention: Mention) -> tuple[bool, bool]:
    return bool(mention.version), bool(mention.specifier or mention.direct)


def _narrowest(same: list[Mention]) -> Mention:
    """Return one mention for several of one package. Their ranges all hold."""
    first, wanted = same[0], dict.fromkeys(each.specifier for each in same if each.specifier)
    both = (
        required(first.name, reduce(ranges.both, islice(wanted, _MOST_RANGES))) if len(wanted) > 1 else None
    )
    return replace(first, specifier=both.specifier) if both else first

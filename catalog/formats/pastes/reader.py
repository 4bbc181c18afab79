"""One reader for every kind of paste, since people mix them."""

from collections.abc import Collection, Iterable, Mapping

from catalog.formats.pastes.cleaning import clean_lines
from catalog.formats.pastes.documents import read_documents
from catalog.formats.pastes.facts import Mention, Paste
from catalog.formats.pastes.listings import read_line, read_reports, without_replaced
from catalog.formats.pastes.prose import read_prose
from catalog.formats.pastes.tracebacks import read_errors, read_frames, read_names


def read_paste(text: str, known: Mapping[str, str], libraries: Collection[str] = ("transformers",)) -> Paste:
    """`known` maps each normalised name that people use for a package to its distribution."""
    documents = read_documents("\n".join(clean_lines(text)))
    lines = without_replaced([line for line in documents.rest.splitlines() if line])
    listed = [*documents.packages, *read_reports(lines)]
    other_lines = []
    for line in dict.fromkeys(lines):
        mention = read_line(line, known)
        listed.append(mention)
        if line.startswith("#") or (mention and (mention.direct or mention.name not in known)):
            continue
        # "unsloth 2025.3.3 with transformers 4.50.0" begins like a row of `pip list`, and says more.
        remainder = line.partition(" # ")[0]
        other_lines.append(remainder.lstrip("-+* ").partition(" ")[2] if mention else remainder)
    packages = _most_exact(listed, read_prose(other_lines, known))
    errors = tuple(dict.fromkeys(read_errors(lines)))
    frames = tuple(dict.fromkeys(read_frames(lines)))
    names = () if errors or documents.model else tuple(dict.fromkeys(read_names(other_lines, libraries)))
    return Paste(packages, errors or names, frames, documents.model)


def _most_exact(listed: Iterable[Mention | None], told: Iterable[Mention | None]) -> tuple[Mention, ...]:
    """For each package: every version that a listing gives, else that the prose gives, else one range."""
    best: dict[str, tuple[int, dict[str | None, Mention]]] = {}
    for trust, mentions in ((1, listed), (0, told)):
        for mention in filter(None, mentions):
            rank = 4 * bool(mention.version) + 2 * bool(mention.specifier or mention.direct) + trust
            if mention.name not in best or rank > best[mention.name][0]:
                best[mention.name] = (rank, {})
            if rank == best[mention.name][0]:
                best[mention.name][1].setdefault(mention.version, mention)
    return tuple(mention for _, versions in best.values() for mention in versions.values())

"""Finds parts of names, in any letter case, and ranks the exact ones first."""

import operator
from functools import reduce
from typing import Any, TypeVar

from django.db.models import Case, Model, Q, QuerySet, When
from rapidfuzz import fuzz, process

from catalog.domain.search import fold
from catalog.models import Architecture, Family, Repository, Target
from catalog.queries.revisions import per_revision
from catalog.queries.symbols import current_index
from catalog.resolve.targets import canonical_names

Row = TypeVar("Row", bound=Model)

_PASTED_PUNCTUATION = "\"'`“”‘’(),;:=?!"
_SUGGESTION_SCORE = 75
# The ranks of a match, best first. A name that ends a dotted path beats one inside it.
OWN_NAME = 0
WHOLE_NAME_ENDINGS = {1: "\n", 2: "."}
PART_OF_A_NAME = 3


def words(query: str) -> list[str]:
    """Return a search's distinct words, without the punctuation that is pasted along with names."""
    stripped = (word.strip(_PASTED_PUNCTUATION) for word in query.split())
    return [word for word in dict.fromkeys(stripped) if fold(word)]


def search(rows: QuerySet[Row], query: str) -> QuerySet[Row]:
    """Return the rows that hold every word. A dotted upstream path also finds what it is an alias of."""
    if not (found := words(query)):
        return rows.none()
    for word in found:
        rows = rows.filter(_holds_any(spellings_of(word)))
    return rows


def relevance(query: str, name_column: str | None = None) -> Any:
    """Return an SQL expression that ranks rows, the lowest first, or None if the search has no word.

    A word ranks best as the row's own name, then as a whole name in it, then as only part of one.
    """
    cases = []
    for spellings in map(spellings_of, words(query)):
        own = [When(Q(**{name_column: spellings[0]}), then=OWN_NAME)] if name_column else []
        whole = [
            When(_holds_any([part for each in spellings for part in as_whole_name(each, after)]), then=rank)
            for rank, after in WHOLE_NAME_ENDINGS.items()
        ]
        cases.append(Case(*own, *whole, default=PART_OF_A_NAME))
    return reduce(operator.add, cases) if cases else None


def _holds_any(parts: list[str]) -> Q:
    return reduce(operator.or_, (Q(search_text__contains=part) for part in parts))


def as_whole_name(text: str, after: str) -> list[str]:
    """Return the ways in which a search text can hold `text` as a whole name that `after` follows."""
    return [f"{before}{text}{after}" for before in "\n./"]


def spellings_of(word: str) -> list[str]:
    """Return a word in folded form, then the canonical names that it stands for if it is an upstream path."""
    names = [word]
    if "." in word and word.replace(".", "_").isidentifier():
        index = current_index()
        if word.partition(".")[0] in index.libraries():
            names += canonical_names(index, word)
    return list(dict.fromkeys(map(fold, names)))


def suggest_spelling(query: str) -> str | None:
    """Return the search with each unknown word replaced by the nearest known name, or None if none is."""
    vocabulary = _vocabulary()
    mended = []
    for word in words(query):
        parts = [_nearest(part, vocabulary) for part in word.split(".")] if len(word) < 200 else [word]
        mended.append(".".join(parts))
    return " ".join(mended) if mended != words(query) else None


def _nearest(word: str, vocabulary: dict[str, str]) -> str:
    """Return the known name that is most like a word, or the word if it is part of one or like none."""
    folded = fold(word)
    if len(folded) < 3 or any(folded in known for known in vocabulary):
        return word
    best = process.extractOne(folded, list(vocabulary), scorer=fuzz.ratio, score_cutoff=_SUGGESTION_SCORE)
    return vocabulary[best[0]] if best else word


@per_revision
def _vocabulary() -> dict[str, str]:
    """Return the names that a misspelt word may stand for, by their folded forms."""
    targets = Target.objects.filter(row_count__gt=0).values_list("name", flat=True)
    names = {part for name in targets for part in name.partition("[")[0].split(".")}
    families = set(Family.objects.values_list("name", flat=True))
    # `LlamaRMSNorm` also teaches `RMSNorm`.
    prefixes = {fold(family) for family in families}
    names |= {
        name[at:]
        for name in names
        for at in range(2, len(name) - 2)
        if name[at].isupper() and fold(name[:at]) in prefixes
    }
    names |= families | set(Architecture.objects.values_list("name", flat=True))
    for repository in Repository.objects.values_list("name", flat=True):
        names |= {repository.partition("/")[2], *repository.replace("/", "-").split("-")}
    return {fold(name): name for name in sorted(names)}

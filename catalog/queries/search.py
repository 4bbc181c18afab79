"""Finds parts of names, in any letter case, and ranks the exact ones first."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeVar

from django.db.models import Case, Model, Q, QuerySet, When
from rapidfuzz import fuzz, process

from catalog.domain.search import fold
from catalog.models import Architecture, Family, Repository, Target
from catalog.queries.reading import per_revision
from catalog.queries.symbols import current_index
from catalog.resolve.targets import canonical_names

Row = TypeVar("Row", bound=Model)

_PASTED_PUNCTUATION = "\"'`“”‘’(),;:=?!"
_SUGGESTION_SCORE = 75
_OWN_NAME, _LAST_NAME, _INNER_NAME, _PART_OF_A_NAME = range(4)


def words(query: str) -> list[str]:
    stripped = (word.strip(_PASTED_PUNCTUATION) for word in query.split())
    return [word for word in dict.fromkeys(stripped) if fold(word)]


def search(rows: QuerySet[Row], query: str) -> QuerySet[Row]:
    """The rows that hold every word. A dotted upstream path also finds what it is another name for."""
    if not (found := words(query)):
        return rows.none()
    for word in found:
        rows = rows.filter(_holds_any(_spellings(word)))
    return rows


def relevance(query: str, name_column: str | None = None) -> Any:
    """A rank to sort by: the word is the row's own name, then a whole name in it, then only part of one."""
    cases = []
    for spellings in map(_spellings, words(query)):
        own = [When(Q(**{name_column: spellings[0]}), then=_OWN_NAME)] if name_column else []
        whole = [When(_holds_any(parts), then=rank) for rank, parts in _whole_names(spellings)]
        cases.append(Case(*own, *whole, default=_PART_OF_A_NAME))
    return reduce(operator.add, cases) if cases else None


def ranks(query: str, texts: Sequence[str], own_names: Sequence[str] = ()) -> dict[int, int]:
    """`search` and `relevance` for rows that are in memory: each matching position, with its rank."""
    terms = [_spellings(word) for word in words(query)]
    found: Sequence[int] = range(len(texts)) if terms else ()
    for spellings in terms:
        found = sorted(_holding(texts, found, spellings))
    totals = dict.fromkeys(found, 0)
    for spellings in terms:
        best = dict.fromkeys(found, _PART_OF_A_NAME)
        for rank, parts in reversed(_whole_names(spellings)):
            best |= dict.fromkeys(_holding(texts, found, parts), rank)
        if own_names:
            best |= {at: _OWN_NAME for at in found if own_names[at] == spellings[0]}
        totals = dict(zip(found, map(operator.add, totals.values(), best.values()), strict=True))
    return totals


def _holding(texts: Sequence[str], among: Sequence[int], parts: list[str]) -> set[int]:
    return {at for part in parts for at in among if part in texts[at]}


def _holds_any(parts: list[str]) -> Q:
    return reduce(operator.or_, (Q(search_text__contains=part) for part in parts))


def _whole_names(spellings: list[str]) -> list[tuple[int, list[str]]]:
    """The word as it looks at the end of a dotted name or path, and inside one."""
    return [
        (rank, [f"{before}{each}{after}" for each in spellings for before in "\n./"])
        for rank, after in ((_LAST_NAME, "\n"), (_INNER_NAME, "."))
    ]


def _spellings(word: str) -> list[str]:
    names = [word]
    if "." in word and word.replace(".", "_").isidentifier():
        index = current_index()
        if word.partition(".")[0] in index.libraries():
            names += canonical_names(index, word)
    return list(dict.fromkeys(map(fold, names)))


def suggest_spelling(query: str) -> str | None:
    """The query with each word that matches nothing replaced by the nearest known name."""
    vocabulary = _vocabulary()
    mended = []
    for word in words(query):
        parts = [_nearest(part, vocabulary) for part in word.split(".")] if len(word) < 200 else [word]
        mended.append(".".join(parts))
    return " ".join(mended) if mended != words(query) else None


def _nearest(word: str, vocabulary: dict[str, str]) -> str:
    folded = fold(word)
    if len(folded) < 3 or any(folded in known for known in vocabulary):
        return word
    best = process.extractOne(folded, list(vocabulary), scorer=fuzz.ratio, score_cutoff=_SUGGESTION_SCORE)
    return vocabulary[best[0]] if best else word


@per_revision
def _vocabulary() -> dict[str, str]:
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

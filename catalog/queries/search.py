"""Finds parts of names, in any letter case, and ranks the exact ones first."""

import operator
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
_OFFERED = 5


def words(query: str) -> list[str]:
    stripped = (word.strip(_PASTED_PUNCTUATION) for word in query.split())
    return [word for word in dict.fromkeys(stripped) if fold(word)]


def search(rows: QuerySet[Row], query: str) -> QuerySet[Row]:
    """The rows that hold every word. A dotted upstream path also finds what it is another name for."""
    if not (found := words(query)):
        return rows.none()
    for word in found:
        rows = rows.filter(reduce(operator.or_, (Q(search_text__contains=each) for each in _spellings(word))))
    return rows


def relevance(query: str, name_column: str | None = None) -> Any:
    """A rank to sort by: the word is the row's own name, then a whole name in it, then only part of one."""
    ranks = []
    for word in words(query):
        spellings = _spellings(word)
        whole = [f"{before}{each}{after}" for each in spellings for before in "\n./" for after in "\n."]
        ends = reduce(operator.or_, (Q(search_text__contains=each) for each in whole if each.endswith("\n")))
        inside = reduce(operator.or_, (Q(search_text__contains=each) for each in whole if each.endswith(".")))
        own = [When(Q(**{name_column: spellings[0]}), then=0)] if name_column else []
        ranks.append(Case(*own, When(ends, then=1), When(inside, then=2), default=3))
    return reduce(operator.add, ranks) if ranks else None


def _spellings(word: str) -> list[str]:
    names = [word]
    if "." in word and word.replace(".", "_").isidentifier():
        index = current_index()
        if word.partition(".")[0] in index.libraries():
            names += canonical_names(index, word)
    return list(dict.fromkeys(map(fold, names)))


def offered_architectures(query: str) -> list[Architecture]:
    """To show above the rows. An exact name stands alone."""
    for word in words(query):
        if len(word) > 4 and (exact := list(Architecture.objects.filter(key=fold(word)))):
            return exact
    # In `liger llama`, the first word is the project's.
    families = [word for word in words(query) if Family.objects.filter(name=word.lower()).exists()]
    query = " ".join(families) or query
    prominent = search(Architecture.objects.filter(prominence__gt=0), query)
    rank = relevance(query)
    return list(prominent.order_by(*filter(None, [rank]), "-prominence", "name")[:_OFFERED])


def offered_repositories(query: str) -> list[Repository]:
    """Any one word will do: `liger llama` offers Liger-Kernel."""
    either = [Q(search_text__contains=fold(word)) for word in words(query) if len(word) > 2]
    found = Repository.objects.filter(reduce(operator.or_, either)) if either else Repository.objects.none()
    return list(found.order_by("-patch_count", "key")[:_OFFERED])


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

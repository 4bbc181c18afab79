"""The architectures, repositories and features that a search shows above its rows."""

from collections import Counter, defaultdict
from itertools import chain, combinations, islice
from urllib.parse import urlencode

from django.http import QueryDict

from catalog.domain.search import fold
from catalog.models import Architecture, Family, Feature, Repository
from catalog.queries import search
from catalog.queries.bits import to_positions
from catalog.queries.columns import current_texts
from catalog.queries.features import shown_features
from catalog.queries.filters.lists import FeatureFilter
from catalog.queries.filters.patches import IN_FORCE, PatchFilter
from catalog.queries.model_names import NamedModel, named_model
from catalog.queries.reading import per_revision
from catalog.queries.selection import Selection
from catalog.queries.texts import TextIndex

_OFFERED = 5


class _Offers:
    def __init__(self) -> None:
        self.families = set(map(fold, Family.objects.values_list("name", flat=True)))
        self.repositories = list(Repository.objects.order_by("-patch_count", "key"))
        architectures = list(Architecture.objects.defer("declared").order_by("-prominence", "name"))
        self.prominent = [each for each in architectures if each.prominence > 0]
        self.texts = TextIndex([each.search_text for each in self.prominent])
        self.spellings: dict[str, list[Architecture]] = defaultdict(list)
        for each in sorted(architectures, key=lambda each: each.name):
            self.spellings[each.key].append(each)


@per_revision
def _offers() -> _Offers:
    return _Offers()


def model_in_search(query: str) -> NamedModel | None:
    """Return the model that a search of the patches names.

    A repository's name is no Hub id, and a guess gives way to patches that hold the very words.
    """
    model = named_model(query)
    if model and model.checkpoint and any(each.key == model.typed.lower() for each in _offers().repositories):
        return None
    return None if model and model.guessed and current_texts().ranked(query) else model


def patchers_of(model: NamedModel) -> Counter[str]:
    """Return the number of a model's patches in force in each repository."""
    asked = QueryDict(urlencode({**IN_FORCE, "model": model.name}, doseq=True))
    return Selection(PatchFilter(asked)).facet("repository")


def offered_architectures(query: str) -> list[Architecture]:
    """An exact name stands alone."""
    offers, words = _offers(), search.words(query)
    for word in words:
        if len(word) > 4 and (exact := offers.spellings.get(fold(word))):
            return exact
    # In `liger llama`, the first word is the project's.
    family = _family_among(words, offers.families)
    ranked = chain.from_iterable(map(to_positions, offers.texts.ranked(family or query)))
    return [offers.prominent[at] for at in islice(ranked, _OFFERED)]


def _family_among(words: list[str], families: set[str]) -> str:
    """The longest that neighbouring words spell: `qwen3 moe` is `qwen3_moe`, and not `qwen3`."""
    runs = (fold("".join(words[start:end])) for start, end in combinations(range(len(words) + 1), 2))
    return max((run for run in runs if run in families), key=len, default="")


def offered_repositories(query: str) -> list[Repository]:
    """Any one word will do: `liger llama` offers Liger-Kernel."""
    words = [fold(word) for word in search.words(query) if len(word) > 2]
    found = (each for each in _offers().repositories if any(map(each.search_text.__contains__, words)))
    return list(islice(found, _OFFERED))


def offered_features(query: str) -> list[Feature]:
    """Return the features that match, first those whose title or switch holds the whole search."""

    def is_named(feature: Feature) -> bool:
        names = feature.title, *(switch["name"] for switch in feature.switches)
        return any(fold(query.replace(" ", "")) in fold(name.replace(" ", "")) for name in names)

    found = FeatureFilter(QueryDict(urlencode({"q": query}))).rows.values_list("id", flat=True)
    return sorted(map(shown_features().__getitem__, found), key=is_named, reverse=True)

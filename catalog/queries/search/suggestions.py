"""The architectures, repositories and features that a search shows above its rows."""

from collections import Counter, defaultdict
from itertools import chain, combinations, islice
from urllib.parse import urlencode

from django.http import QueryDict

from catalog.domain.search import fold
from catalog.models import Architecture, Family, Feature, Repository
from catalog.queries.features import shown_features
from catalog.queries.filters.patches import IN_FORCE, PatchFilter
from catalog.queries.revisions import per_revision
from catalog.queries.search import matching
from catalog.queries.search.bits import to_positions
from catalog.queries.search.columns import current_texts
from catalog.queries.search.model_names import NamedModel, named_model
from catalog.queries.search.selection import Selection
from catalog.queries.search.texts import TextIndex

_SUGGESTED = 5


class _Candidates:
    """The architectures and repositories that a search may suggest, the best known first."""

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
def _candidates() -> _Candidates:
    return _Candidates()


def model_in_search(query: str) -> NamedModel | None:
    """Return the model that a search of the patches names.

    A repository's name is no Hub id, and a guess gives way to patches that hold the very words.
    """
    model = named_model(query)
    if model is None:
        return None
    if model.checkpoint and any(each.key == model.typed.lower() for each in _candidates().repositories):
        return None
    return None if model.guessed and current_texts().ranked(query) else model


def patchers_of(model: NamedModel) -> Counter[str]:
    """Return the number of a model's patches in force in each repository."""
    asked = QueryDict(urlencode({**IN_FORCE, "model": model.name}, doseq=True))
    return Selection(PatchFilter(asked)).facet("repository")


def suggested_architectures(query: str) -> list[Architecture]:
    """Return the architectures that a search names exactly, or else the best few that match it."""
    candidates, words = _candidates(), matching.words(query)
    for word in words:
        if len(word) > 4 and (exact := candidates.spellings.get(fold(word))):
            return exact
    # In `liger llama`, the first word is the project's.
    family = _family_among(words, candidates.families)
    ranked = chain.from_iterable(map(to_positions, candidates.texts.ranked(family or query)))
    return [candidates.prominent[at] for at in islice(ranked, _SUGGESTED)]


def _family_among(words: list[str], families: set[str]) -> str:
    """Return the longest family that neighbouring words spell: `qwen3 moe` is `qwen3_moe`, not `qwen3`."""
    runs = (fold("".join(words[start:end])) for start, end in combinations(range(len(words) + 1), 2))
    return max((run for run in runs if run in families), key=len, default="")


def suggested_repositories(query: str) -> list[Repository]:
    """Return the repositories that match any one word: `liger llama` suggests Liger-Kernel."""
    words = [fold(word) for word in matching.words(query) if len(word) > 2]
    found = (each for each in _candidates().repositories if any(map(each.search_text.__contains__, words)))
    return list(islice(found, _SUGGESTED))


class _FeatureIndex:
    """The visible features in their list's order, with what a search compares of each."""

    def __init__(self) -> None:
        self.features = list(shown_features().values())
        rows = Feature.objects.visible().values("id", "search_text", "name_key")
        by_id = {row["id"]: row for row in rows}
        self.texts = TextIndex(
            [by_id[feature.id]["search_text"] for feature in self.features],
            [by_id[feature.id]["name_key"] for feature in self.features],
        )
        # Parted by NUL, which no search holds, so that a match lies within one name.
        self.titles_and_switches = [
            _run_together("\0".join([feature.title, *(switch["name"] for switch in feature.switches)]))
            for feature in self.features
        ]


@per_revision
def _feature_index() -> _FeatureIndex:
    return _FeatureIndex()


def suggested_features(query: str) -> list[Feature]:
    """Return the features that match, first those whose title or switch holds the whole search."""
    index, whole_search = _feature_index(), _run_together(query)
    found = list(chain.from_iterable(map(to_positions, index.texts.ranked(query))))
    found.sort(key=lambda position: whole_search not in index.titles_and_switches[position])
    return [index.features[position] for position in found]


def _run_together(text: str) -> str:
    return fold(text.replace(" ", ""))

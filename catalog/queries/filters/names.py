"""Recognises the values of filters: each function gives the stored spellings of one, or nothing."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import Q

from catalog.domain.search import spelling_key
from catalog.domain.vocabulary import KNOWN_REGISTRIES
from catalog.models import Architecture, Family, Feature, Patch, Registry, Repository, SourceFile, Target
from catalog.queries.families import current_families
from catalog.queries.filters.base import NONE
from catalog.queries.search.model_names import named_model
from catalog.queries.symbols import current_index
from catalog.resolve.targets import canonical_names


def repository(value: str) -> Iterable[str]:
    return Repository.objects.filter(key=value.lower()).values_list("name", flat=True)


def architecture(value: str) -> Iterable[str]:
    alike = list(Architecture.objects.filter(key=spelling_key(value)).values_list("name", flat=True))
    return [value] if value in alike else alike


def family(value: str) -> Iterable[str]:
    if value == NONE:
        return [NONE]
    spelt = current_families().distinct([value, value.lower()])
    return Family.objects.filter(name__in=spelt).values_list("name", flat=True)


def feature(value: str) -> Iterable[str]:
    if value == NONE:
        return [NONE]
    return Feature.objects.filter(id=value.lower(), hidden=False).values_list("id", flat=True)


def registry(value: str) -> Iterable[str]:
    known = {NONE, *KNOWN_REGISTRIES, *Registry.objects.values_list("name", flat=True)}
    return known & {value, value.lower()}


def library(value: str) -> Iterable[str]:
    known = (
        value in (NONE, *settings.PATCHED_LIBRARIES) or Patch.objects.visible().filter(library=value).exists()
    )
    return [value] if known else []


def target(value: str) -> Iterable[str]:
    if value == NONE or Target.objects.filter(name=value, row_count__gt=0).exists():
        return [value]
    index = current_index()
    return canonical_names(index, value) if index.ever_existed(value) else []


def path(value: str) -> Iterable[str]:
    files = SourceFile.objects.filter(row_count__gt=0)
    named = files.filter(Q(path=value) | Q(package_path=value)).exists()
    return [value] if named or Patch.objects.visible().filter(path=value).exists() else []


def model(value: str) -> Iterable[str]:
    """Return the model that a name certainly means. A filter cannot say that it guessed."""
    found = named_model(value)
    return [found.name] if found and not found.guessed else []


def likely_model(value: str) -> Iterable[str]:
    """Return the model that a name most likely means, for a page that says how it read the name."""
    found = named_model(value)
    return [found.name] if found else []

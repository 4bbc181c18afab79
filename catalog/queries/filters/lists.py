"""The filters of architectures, repositories, features, files and targets."""

from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.db.models import Case, Q, QuerySet, When
from django.http import QueryDict

from catalog.domain.vocabulary import Component, Upstream
from catalog.models import Architecture, Feature, Patch, Repository, SourceFile, Target
from catalog.queries.filters import names
from catalog.queries.filters.base import NONE, AnyOf, AnyWord, CatalogFilter
from catalog.queries.filters.patches import IN_FORCE, PatchFilter
from catalog.queries.search.model_names import NamedModel, named_model
from catalog.queries.search.selection import Selection

_YES_NO = {"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}


def _matching(model: NamedModel) -> list[Q]:
    """Return the conditions for a model's architecture and for its family, where it has them."""
    columns = {"name": model.architecture, "family": model.family}
    return [Q(**{column: value}) for column, value in columns.items() if value]


def _patched_filter(help_text: str) -> AnyOf:
    """Return the filter that asks whether a row has a patch in force."""

    def narrow(rows: QuerySet[Any], name: str, chosen: list[str]) -> QuerySet[Any]:
        if len(chosen) > 1:
            return rows
        return rows.filter(patch_count__gt=0) if chosen == ["true"] else rows.filter(patch_count=0)

    return AnyOf(
        lambda value: filter(None, [_YES_NO.get(value.lower())]),
        f"`true` or `false`: {help_text}",
        " Choose from true, false.",
        method=narrow,
    )


def _patchers(facet: str, name: str, chosen: list[str]) -> list[str]:
    """Return the repositories or features that have a patch in force which passes one filter."""
    asked = QueryDict(urlencode({**IN_FORCE, name: chosen}, doseq=True))
    return list(Selection(PatchFilter(asked)).facet(facet))


class ArchitectureFilter(CatalogFilter):
    orders = {
        "prominence": ("-prominence", "key", "name"),
        "name": ("key", "name"),
        "family": ("family_id",),
        "patches": ("-patch_count",),
    }
    name_column = "key"

    listed_by = AnyOf(names.registry, "A registry: vllm, tensorrt-llm, or `none`.", method="_listed_by")
    patched = _patched_filter("whether any project patches it.")
    repository = AnyOf(names.repository, "A repository that patches it.", method="_repository")
    family = AnyOf(names.family, "A family, by any spelling, or `none`.")

    @staticmethod
    def everything() -> QuerySet[Architecture]:
        return Architecture.objects.all()

    @cached_property
    def model(self) -> NamedModel | None:
        """The model that the search names, if it names one."""
        return named_model(self.query)

    def in_order(self, rows: QuerySet[Architecture]) -> QuerySet[Architecture]:
        """Sort the named architecture first, then its family, then the names that only hold the text."""
        ordered = super().in_order(rows)
        if self.order or not self.model:
            return ordered
        rank = Case(*(When(each, then=at) for at, each in enumerate(_matching(self.model))), default=2)
        return ordered.order_by(rank, *ordered.query.order_by)

    def _search(self, rows: QuerySet[Architecture], name: str, query: str) -> QuerySet[Architecture]:
        found = super()._search(rows, name, query)
        for condition in _matching(self.model) if self.model else ():
            found |= rows.filter(condition)
        return found

    def _listed_by(
        self, rows: QuerySet[Architecture], name: str, chosen: list[str]
    ) -> QuerySet[Architecture]:
        listings = Architecture.listed_by.through.objects.values("architecture")
        listed = Q(name__in=listings.filter(registry__in=chosen))
        return rows.filter(listed | ~Q(name__in=listings) if NONE in chosen else listed)

    def _repository(
        self, rows: QuerySet[Architecture], name: str, chosen: list[str]
    ) -> QuerySet[Architecture]:
        patches = Patch.objects.in_force().filter(repository__in=chosen)
        linked = patches.filter(architectures__isnull=False).values("architectures")
        return rows.filter(Q(family__in=patches.values("family_links")) | Q(name__in=linked))


class RepositoryFilter(CatalogFilter):
    orders = {
        "patches": ("-patch_count", "key"),
        "name": ("key",),
        "targets": ("-target_count",),
        "families": ("-family_count",),
        "files": ("-file_count",),
    }

    architecture = AnyOf(names.architecture, "An architecture that it patches.", method="_patching")
    family = AnyOf(names.family, "A family that it patches.", method="_patching")
    library = AnyOf(names.library, "A library that it patches.", method="_patching")
    component = AnyWord(Component, "A component that it patches.", method="_patching")

    @staticmethod
    def everything() -> QuerySet[Repository]:
        return Repository.objects.all()

    def _patching(self, rows: QuerySet[Repository], name: str, chosen: list[str]) -> QuerySet[Repository]:
        return rows.filter(name__in=_patchers("repository", name, chosen))


class FeatureFilter(CatalogFilter):
    orders = {
        "families": ("-family_count", "-patch_count", "id"),
        "patches": ("-patch_count",),
        "title": ("name_key",),
        "repository": ("repository__key",),
    }
    name_column = "name_key"

    repository = AnyOf(names.repository, "A repository, as owner/name.")
    architecture = AnyOf(names.architecture, "An architecture that it patches.", method="_patching")
    family = AnyOf(names.family, "A family that it patches, or `none` for shared code.", method="_patching")
    purpose = PatchFilter.base_filters["purpose"]
    hardware = PatchFilter.base_filters["hardware"]
    trigger = PatchFilter.base_filters["trigger"]

    @staticmethod
    def everything() -> QuerySet[Feature]:
        return Feature.objects.visible()

    def _patching(self, rows: QuerySet[Feature], name: str, chosen: list[str]) -> QuerySet[Feature]:
        return rows.filter(id__among=_patchers("feature", name, chosen))


class FileFilter(CatalogFilter):
    orders = {
        "patches": ("-patch_count", "repository_id", "path", "package_path"),
        "path": ("repository_id", "path"),
    }

    repository = AnyOf(names.repository, "A repository, as owner/name.")
    patched = _patched_filter("whether it holds a patch in force, and not only other writes.")

    @staticmethod
    def everything() -> QuerySet[SourceFile]:
        return SourceFile.objects.filter(row_count__gt=0)


class TargetFilter(CatalogFilter):
    orders = {
        "projects": ("-project_count", "-patch_count", "name"),
        "name": ("name",),
        "patches": ("-patch_count",),
        "family": ("family_id",),
        "component": ("component",),
    }

    repository = AnyOf(names.repository, "A repository that patches it.", method="_repository")
    family = AnyOf(names.family, "A family, by any spelling, or `none` for shared code.")
    library = AnyOf(names.library, "The target's top-level package.")
    component = AnyWord(Component, "The part of a model that it belongs to.")
    upstream = AnyWord(Upstream, "Its status in the newest indexed release.")
    patched = _patched_filter("whether it has a patch in force, and not only other writes.")

    @staticmethod
    def everything() -> QuerySet[Target]:
        return Target.objects.filter(row_count__gt=0)

    def _repository(self, rows: QuerySet[Target], name: str, chosen: list[str]) -> QuerySet[Target]:
        return rows.filter(name__in=Patch.objects.in_force().filter(repository__in=chosen).values("target"))

"""The API's lists and objects: patches, features, architectures, repositories, files and targets."""

from collections.abc import Iterator

from drf_spectacular.utils import extend_schema_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.api import serializers
from catalog.api.base import ListView, first_or_404, list_schema, object_schema, refuse_parameters
from catalog.domain.scan import Json
from catalog.models import Architecture, Feature, Patch, Repository
from catalog.queries.exports import objects
from catalog.queries.filters.base import CatalogFilter
from catalog.queries.filters.lists import (
    ArchitectureFilter,
    FeatureFilter,
    FileFilter,
    RepositoryFilter,
    TargetFilter,
)
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.pages.targets import look_up
from catalog.queries.search.model_names import named_model
from catalog.queries.search.selection import Selection


@extend_schema_view(get=list_schema("patches", serializers.PatchSerializer, PatchFilter))
class PatchList(ListView):
    """Every role and state, unless you filter: add `role=patch&state=current` for what the pages count."""

    filter_class = PatchFilter

    def rows(self, filters: CatalogFilter) -> Selection:
        return Selection(filters)

    def results(self, filters: CatalogFilter, rows: list[str]) -> Iterator[Json]:
        return objects.patch_objects(filters.in_order(Patch.objects.filter(id__in=rows))[: len(rows)])


_READ_AS = serializers.ModelNameSerializer(
    allow_null=True, help_text="How `q` was read, if it names a model."
)


@extend_schema_view(
    get=list_schema("architectures", serializers.ArchitectureSerializer, ArchitectureFilter, read_as=_READ_AS)
)
class ArchitectureList(ListView):
    """Every model class of transformers, and every name that a registry or a family has.

    `q` also takes a model's name, such as `Qwen/Qwen3-8B`. The best match comes first.
    """

    filter_class = ArchitectureFilter
    objects = objects.architecture_objects

    def about(self, filters: CatalogFilter) -> Json:
        model = named_model(filters.query)
        return {"read_as": model and objects.model_name_object(model)}


@extend_schema_view(get=list_schema("repositories", serializers.RepositorySerializer, RepositoryFilter))
class RepositoryList(ListView):
    """The projects that patch."""

    filter_class = RepositoryFilter
    objects = objects.repository_objects


@extend_schema_view(get=list_schema("features", serializers.FeatureSerializer, FeatureFilter))
class FeatureList(ListView):
    """What the projects do by patching, and how to switch it. `q` reads titles, summaries and switches."""

    filter_class = FeatureFilter
    objects = objects.feature_objects


@extend_schema_view(get=list_schema("files", serializers.FileSerializer, FileFilter))
class FileList(ListView):
    """The source files that hold patches."""

    filter_class = FileFilter
    objects = objects.file_objects


@extend_schema_view(get=list_schema("targets", serializers.TargetSerializer, TargetFilter))
class TargetList(ListView):
    """The upstream names that something writes to."""

    filter_class = TargetFilter
    objects = objects.target_objects


class PatchView(APIView):
    """A removed patch keeps its address."""

    @object_schema("patch", serializers.PatchSerializer)
    def get(self, request: Request, id: str) -> Response:
        found = objects.patch_objects(Patch.objects.visible().filter(id=id)[:1])
        return first_or_404(request, found, "No patch has this id.")


class FeatureView(APIView):
    """A retired feature keeps its address. `/api/v1/patches/?feature=` gives its patches."""

    @object_schema("feature", serializers.FeatureSerializer)
    def get(self, request: Request, id: str) -> Response:
        found = objects.feature_objects(Feature.objects.filter(id=id, hidden=False)[:1])
        return first_or_404(request, found, "No feature has this id.")


class ArchitectureView(APIView):
    """The name's letter case matters."""

    @object_schema("architecture", serializers.ArchitectureSerializer)
    def get(self, request: Request, name: str) -> Response:
        found = objects.architecture_objects(Architecture.objects.filter(name=name)[:1])
        return first_or_404(request, found, "No architecture has this name. Letter case matters.")


class RepositoryView(APIView):
    """The name's letter case does not matter."""

    @object_schema("repository", serializers.RepositorySerializer)
    def get(self, request: Request, owner: str, name: str) -> Response:
        repositories = Repository.objects.filter(key=f"{owner}/{name}".lower())
        return first_or_404(
            request, objects.repository_objects(repositories[:1]), "No repository has this name."
        )


class TargetView(APIView):
    """Any upstream name, patched or not, under any of its import paths."""

    @object_schema("target", serializers.TargetSerializer)
    def get(self, request: Request, name: str) -> Response:
        refuse_parameters(request)
        if (found := look_up(name)) is None:
            raise NotFound("Neither a patch nor an indexed release has this name.")
        record = {field: found.target.serializable_value(field) or None for field in objects.TARGET_FIELDS}
        writers = list(found.patches.in_force().values_list("repository", flat=True))
        return Response(
            record | {"repositories": sorted(set(writers), key=str.lower), "patch_count": len(writers)}
        )

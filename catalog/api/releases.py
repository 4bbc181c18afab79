"""The API's lists of a library's releases, and of what a step between two changes."""

from collections.abc import Sequence

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField, ListField
from rest_framework.views import APIView

from catalog.api.base import (
    BAD_REQUEST,
    NOT_FOUND,
    PAGING,
    ListedSerializer,
    PagingSerializer,
    checked_paging,
    listed,
)
from catalog.api.serializers import Shape
from catalog.domain.scan import Json
from catalog.queries.filters.base import unknown_parameters
from catalog.queries.releases import affected
from catalog.queries.symbols import current_index
from catalog.upstream.changes import NameChangeKind
from catalog.upstream.index import SymbolIndex


class ReleaseSerializer(Shape):
    version = CharField(help_text="As its wheel gives it.")
    previous = CharField(allow_null=True, help_text="The indexed release before it.")
    removed = IntegerField(help_text="The patched or imported names that it removed.")
    changed = IntegerField(help_text="The patched targets whose signature it changed.")
    project_count = IntegerField(help_text="The projects that patch or import one of those.")
    rewritten = IntegerField(help_text="The patched functions in which it changed only the body.")


class ReleasesSerializer(ListedSerializer):
    results = ReleaseSerializer(many=True)


class ParameterStepSerializer(Shape):
    release = CharField(help_text="A release on the way.")
    differences = ListField(child=CharField(), help_text="The differences that it made.")


class ImportingProjectSerializer(Shape):
    repository = CharField(help_text="As owner/name.")
    affected = ListField(child=CharField(), help_text="Its scanned releases that do. Empty: only its commit.")
    current = BooleanField(help_text="Whether its newest release does, or its commit if it has no release.")


class AffectedTargetSerializer(Shape):
    target = CharField(help_text="The dotted name.")
    change = ChoiceField([word.value for word in NameChangeKind], help_text="What the step does to it.")
    release = CharField(help_text="The release on the way that last changed it.")
    differences = ListField(child=CharField(), help_text="What happened to its parameters.")
    steps = ParameterStepSerializer(
        many=True, help_text="The same differences, by the release that made each."
    )
    import_paths = ListField(child=CharField(), help_text="The affected paths by which patches reach it.")
    project_count = IntegerField(help_text="The projects that patch or import it.")
    patch_count = IntegerField(help_text="Their patches.")
    repositories = ListField(child=CharField(), help_text="Their names.")
    patched_by = ListField(child=CharField(), help_text="Those of them that have a current patch on it.")
    imported_by = ListField(child=CharField(), help_text="Those whose patching code imports it, in any scan.")
    imports = ImportingProjectSerializer(many=True, help_text="Which scans of those import it.")


class AffectedProjectSerializer(Shape):
    repository = CharField(help_text="As owner/name.")
    removed = IntegerField(help_text="Its targets that are gone.")
    changed = IntegerField(help_text="Its targets with another signature.")


class ReleaseChangesSerializer(ListedSerializer):
    results = AffectedTargetSerializer(many=True)
    library = CharField(help_text="As asked.")
    old = CharField(help_text="The release given as `from`.")
    new = CharField(help_text="The release given as `to`.")
    projects = AffectedProjectSerializer(many=True, help_text="All of them, whatever the page.")
    checked = IntegerField(help_text="The library's targets that have a current, visible patch.")
    rewritten = IntegerField(help_text="The patched functions with only another body: see `change=body`.")
    unknown = ListField(child=CharField(), help_text="The targets that the index cannot judge.")


class ReleaseList(APIView):
    """A library's indexed releases, newest first, with what each did to patched targets."""

    @extend_schema(
        operation_id="releases_list",
        summary="List releases",
        parameters=[PagingSerializer],
        responses={200: ReleasesSerializer, 400: BAD_REQUEST, 404: NOT_FOUND},
    )
    def get(self, request: Request, library: str) -> Response:
        summaries = affected.release_summaries(_index_of(library), library)
        return Response(_page(request, summaries))


class ChangeList(APIView):
    """The patched or imported names that a step between releases removes or changes, by their projects."""

    @extend_schema(
        operation_id="release_changes_list",
        summary="List what a change of release affects",
        parameters=[
            OpenApiParameter("from", str, description="An indexed release. By default, the one before `to`."),
            OpenApiParameter("to", str, description="An indexed release. By default, the newest."),
            OpenApiParameter(
                "change",
                str,
                enum=[word.value for word in NameChangeKind],
                description="Only one kind. By default, `removed` and `signature`.",
            ),
            PagingSerializer,
        ],
        responses={200: ReleaseChangesSerializer, 400: BAD_REQUEST, 404: NOT_FOUND},
    )
    def get(self, request: Request, library: str) -> Response:
        index, asked = _index_of(library), request.query_params
        try:
            changes = affected.release_changes(index, library, asked.get("from"), asked.get("to"))
            targets = changes.of_kind(asked.get("change"))
        except affected.BadParameter as error:
            raise ValidationError(error.problems) from error
        page = _page(request, targets, "from", "to", "change")
        about = {name: getattr(changes, name) for name in ("library", "old", "new", "checked", "unknown")}
        about["rewritten"] = len(changes.rewritten)
        return Response(about | {"projects": [project._asdict() for project in changes.projects]} | page)


def _index_of(library: str) -> SymbolIndex:
    index = current_index()
    if library not in index.libraries():
        raise NotFound("This library is not indexed.")
    return index


def _page(
    request: Request, rows: Sequence[affected.ReleaseSummary | affected.AffectedTarget], *also_known: str
) -> Json:
    unknown = unknown_parameters(request.query_params, *PAGING, *also_known)
    page = checked_paging(request, unknown).page_of(rows)
    return listed(request, page, (row.to_json() for row in page))

"""What every list and object of the API shares. The objects themselves come from `queries.exports`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, TypeVar

from django.core.paginator import EmptyPage, Page, Paginator
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from catalog.domain import limits
from catalog.domain.scan import Json
from catalog.queries.filters.base import AnyOf, CatalogFilter, unknown_parameters

Method = TypeVar("Method", bound=Callable[..., Any])

BAD_REQUEST = OpenApiResponse(
    OpenApiTypes.OBJECT, "Each unknown parameter or value, with what is wrong with it."
)
NOT_FOUND = OpenApiResponse(OpenApiTypes.OBJECT, "There is no such object or page.")
PAGING = ("page", "page_size")


# DRF's own paginator falls back to its default on a bad `page_size`, where this API refuses the request.
class PagingSerializer(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, default=1, help_text="The page, counting from 1.")
    page_size = serializers.IntegerField(
        min_value=1, max_value=limits.MAX_PAGE_SIZE, default=limits.PAGE_SIZE, help_text="Results on a page."
    )

    def page_of(self, rows: Any) -> Page[Any]:
        """Return the page that was asked for, or answer 404."""
        paginator = Paginator(rows, self.validated_data["page_size"])
        try:
            return paginator.page(self.validated_data["page"])
        except EmptyPage:
            raise NotFound(f"The last page is {paginator.num_pages}.") from None


def checked_paging(request: Request, other_problems: dict[str, list[str]]) -> PagingSerializer:
    """Return a request's paging, or refuse it with all that is wrong with it."""
    paging = PagingSerializer(data=request.query_params)
    if not paging.is_valid() or other_problems:
        raise ValidationError(other_problems | dict(paging.errors))
    return paging


def listed(request: Request, page: Page[Any], results: Iterable[Json]) -> Json:
    """Return one page of results with its count and the addresses of its neighbours."""

    def address(number: int) -> str:
        return replace_query_param(request.build_absolute_uri(), "page", number)

    return {
        "count": page.paginator.count,
        "next": address(page.number + 1) if page.has_next() else None,
        "previous": address(page.number - 1) if page.has_previous() else None,
        "results": list(results),
    }


class ListedSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="The results on all pages.")
    next = serializers.URLField(allow_null=True, help_text="The next page.")
    previous = serializers.URLField(allow_null=True, help_text="The page before.")


class ListView(APIView):
    filter_class: ClassVar[type[CatalogFilter]]
    objects: ClassVar[Callable[[QuerySet[Any]], Iterator[Json]]]

    def get(self, request: Request) -> Response:
        filters = self.filter_class(request.query_params)
        paging = checked_paging(request, filters.unknown_parameters(*PAGING) | filters.problems())
        page = paging.page_of(self.rows(filters))
        return Response(listed(request, page, self.results(filters, page.object_list)) | self.about(filters))

    def about(self, filters: CatalogFilter) -> Json:
        """Return more fields for the list as a whole."""
        return {}

    def rows(self, filters: CatalogFilter) -> Any:
        return filters.rows

    def results(self, filters: CatalogFilter, rows: Any) -> Iterator[Json]:
        return type(self).objects(rows)


def first_or_404(request: Request, found: Iterator[Json], missing: str) -> Response:
    """Answer with the first record, or with 404 and the message `missing`."""
    refuse_parameters(request)
    for record in found:
        return Response(record)
    raise NotFound(missing)


def refuse_parameters(request: Request) -> None:
    """Answer 400 if a request has any parameter."""
    if problems := unknown_parameters(request.query_params):
        raise ValidationError(problems)


def filter_parameters(filter_class: type[CatalogFilter]) -> list[OpenApiParameter]:
    """Return the schema's parameters for a list's filters."""
    parameters = []
    for name, each in filter_class.base_filters.items():
        choices = list(getattr(each, "words", ()))
        if name == "sort":
            choices = [sign + order for order in filter_class.orders for sign in ("", "-")]
        many = isinstance(each, AnyOf)
        parameters.append(
            OpenApiParameter(name, str, description=each.extra["help_text"], enum=choices or None, many=many)
        )
    return parameters


def list_schema(
    name: str, item: type[serializers.Serializer[Any]], filter_class: type[CatalogFilter], **about: Any
) -> Any:
    """Return the decorator that describes a list. `about` holds the fields beside `results`."""
    list_name = item.__name__.removesuffix("Serializer") + "List"
    page = type(list_name, (ListedSerializer,), {"results": item(many=True), **about})
    return extend_schema(
        operation_id=f"{name}_list",
        summary=f"List {name}",
        parameters=[*filter_parameters(filter_class), PagingSerializer],
        responses={200: page, 400: BAD_REQUEST, 404: NOT_FOUND},
    )


def object_schema(name: str, item: type[serializers.Serializer[Any]]) -> Callable[[Method], Method]:
    """Return the decorator that describes the route of one object."""
    return extend_schema(
        operation_id=f"{name}_read",
        summary=f"Read one {name}",
        responses={200: item, 400: BAD_REQUEST, 404: NOT_FOUND},
    )

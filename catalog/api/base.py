"""What every list and object of the API shares. The objects themselves come from `queries.objects`."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from django.core.paginator import EmptyPage, Paginator
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from catalog.domain import limits
from catalog.domain.scan import Json
from catalog.queries.filters.base import AnyOf, CatalogFilter

Method = TypeVar("Method", bound=Callable[..., Any])

BAD_REQUEST = OpenApiResponse(
    OpenApiTypes.OBJECT, "Each unknown parameter or value, with what is wrong with it."
)
NOT_FOUND = OpenApiResponse(OpenApiTypes.OBJECT, "There is no such object or page.")


class Paging(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, default=1, help_text="The page, counting from 1.")
    page_size = serializers.IntegerField(
        min_value=1, max_value=limits.MAX_PAGE_SIZE, default=limits.PAGE_SIZE, help_text="Results on a page."
    )


class ListView(APIView):
    filter_class: ClassVar[type[CatalogFilter]]
    objects: ClassVar[Callable[[QuerySet[Any]], Iterator[Json]]]

    def get(self, request: Request) -> Response:
        filters, paging = self.filter_class(request.query_params), Paging(data=request.query_params)
        paging.is_valid()
        if problems := filters.unknown_parameters(*paging.fields) | filters.problems() | dict(paging.errors):
            raise ValidationError(problems)
        paginator = Paginator(self.rows(filters), paging.validated_data["page_size"])
        try:
            page = paginator.page(paging.validated_data["page"])
        except EmptyPage:
            raise NotFound(f"The last page is {paginator.num_pages}.") from None
        address = request.build_absolute_uri()
        return Response(
            {
                "count": paginator.count,
                "next": replace_query_param(address, "page", page.number + 1) if page.has_next() else None,
                "previous": replace_query_param(address, "page", page.number - 1)
                if page.has_previous()
                else None,
                "results": list(self.results(filters, page.object_list)),
            }
        )

    def rows(self, filters: CatalogFilter) -> Any:
        return filters.rows

    def results(self, filters: CatalogFilter, rows: Any) -> Iterator[Json]:
        return type(self).objects(rows)


def one(request: Request, found: Iterator[Json]) -> Json:
    refuse_parameters(request)
    for record in found:
        return record
    raise NotFound


def refuse_parameters(request: Request) -> None:
    if request.query_params:
        raise ValidationError({name[:70]: ["Unknown parameter."] for name in request.query_params})


def filter_parameters(filter_class: type[CatalogFilter]) -> list[OpenApiParameter]:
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


def list_schema(name: str, item: type[serializers.Serializer[Any]], filter_class: type[CatalogFilter]) -> Any:
    links = {side: serializers.URLField(allow_null=True) for side in ("next", "previous")}
    page = inline_serializer(
        f"{item.__name__}List", {"count": serializers.IntegerField(), **links, "results": item(many=True)}
    )
    return extend_schema(
        operation_id=f"{name}_list",
        summary=f"List {name}",
        parameters=[*filter_parameters(filter_class), Paging],
        responses={200: page, 400: BAD_REQUEST, 404: NOT_FOUND},
    )


def object_schema(name: str, item: type[serializers.Serializer[Any]]) -> Callable[[Method], Method]:
    return extend_schema(
        operation_id=f"{name}_read",
        summary=f"Read one {name}",
        responses={200: item, 400: BAD_REQUEST, 404: NOT_FOUND},
    )

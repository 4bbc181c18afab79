"""The API's manual, rendered from its schema so that it needs no script and cannot fall behind."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from catalog.domain.scan import Json


@require_safe
def docs_page(request: HttpRequest) -> HttpResponse:
    return render(
        request, "api/docs.html", _manual() | {"origin": request.build_absolute_uri("/").rstrip("/")}
    )


@cache
def _manual() -> Json:
    schema = SchemaGenerator().get_schema(request=None, public=True)  # type: ignore[no-untyped-call]
    shapes = schema["components"]["schemas"]
    operations = [
        {
            "method": method.upper(),
            "path": path,
            "id": operation["operationId"],
            "description": operation.get("description") or operation.get("summary", ""),
            "parameters": [
                _field(each["name"], each["schema"] | each, shapes)
                for each in operation.get("parameters", ())
                if each["in"] == "query"
            ],
            "returns": _reference(
                operation["responses"]["200"].get("content", {}).get("application/json", {}).get("schema", {})
            ),
        }
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]
    objects = {
        name: [_field(field, described, shapes) for field, described in shape["properties"].items()]
        for name, shape in shapes.items()
        if "properties" in shape
    }
    return {"operations": operations, "objects": objects.items()}


def _reference(schema: Json) -> str:
    return str(schema.get("allOf", [schema])[0].get("$ref", "")).rpartition("/")[2]


def _field(name: str, schema: Json, shapes: Json) -> dict[str, Any]:
    item: Json = schema.get("items", schema)
    shape: Json = shapes.get(_reference(item), item)
    kind = _reference(item) if "properties" in shape and _reference(item) else shape.get("type", "any")
    return {
        "name": name,
        "type": ("list of " if "items" in schema else "")
        + kind
        + (" or null" if schema.get("nullable") else ""),
        "description": schema.get("description", ""),
        "choices": shape.get("enum", ()),
    }

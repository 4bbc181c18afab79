"""The API's manual, rendered from its schema so that it needs no script and cannot fall behind."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from catalog.domain.scan import Json

_ENTRANCES = (
    "patches",
    "features",
    "architectures",
    "repositories",
    "files",
    "targets",
    "audit",
    "schema",
    "docs",
)


@require_safe
def docs_page(request: HttpRequest) -> HttpResponse:
    return render(
        request, "api/docs.html", _manual() | {"origin": request.build_absolute_uri("/").rstrip("/")}
    )


@require_safe
def root(request: HttpRequest) -> JsonResponse:
    """Answer with the API's routes, for a program that knows only its address."""
    routes = {name: reverse(f"api-{name}") for name in _ENTRANCES}
    return JsonResponse({name: request.build_absolute_uri(path) for name, path in routes.items()})


@cache
def _manual() -> Json:
    schema = SchemaGenerator().get_schema(request=None, public=True)  # type: ignore[no-untyped-call]
    shapes = schema["components"]["schemas"]
    operations = [
        _operation(method, path, operation, shapes)
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]
    objects = {
        name: [_field(field, described, shapes) for field, described in shape["properties"].items()]
        for name, shape in shapes.items()
        if "properties" in shape
    }
    return {"operations": operations, "objects": objects.items()}


def _operation(method: str, path: str, operation: Json, shapes: Json) -> Json:
    parameters = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
    return {
        "method": method.upper(),
        "path": path,
        "id": operation["operationId"],
        "summary": operation["summary"],
        "description": operation["description"],
        "parameters": [_field(each["name"], each["schema"] | each, shapes) for each in parameters],
        "takes": _body(operation.get("requestBody", {})),
        "returns": _body(operation["responses"]["200"]),
    }


def _body(message: Json) -> str:
    """Return the name of the object in a request or a response."""
    return _reference(message.get("content", {}).get("application/json", {}).get("schema", {}))


def _reference(schema: Json) -> str:
    """Return the name of the object that a schema refers to, or empty text."""
    return str(schema.get("allOf", [schema])[0].get("$ref", "")).rpartition("/")[2]


def _field(name: str, schema: Json, shapes: Json) -> dict[str, Any]:
    item: Json = schema.get("items", schema)
    shape: Json = shapes.get(_reference(item), item)
    is_object = "properties" in shape and bool(_reference(item))
    return {
        "name": name,
        "type": _reference(item) if is_object else shape.get("type", "any"),
        "is_object": is_object,
        "is_list": "items" in schema,
        "is_nullable": schema.get("nullable", False),
        "description": schema.get("description", ""),
        "choices": shape.get("enum", ()),
    }

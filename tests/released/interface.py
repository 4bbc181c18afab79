"""Everything that an outside program can name, one line for each."""

import dataclasses
import json

from django.core.management import BaseCommand, get_commands, load_command_class
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

from catalog.domain.scan import ScannedImport, ScannedPatch, SourceInfo
from catalog.queries.exports.objects import PATCH_FIELDS
from tests.released.functions import offered_members


def interface(backup):
    results = (f"result {owner}.{name}" for owner, name in offered_members())
    return {
        *_routes(get_resolver().url_patterns),
        *_flags(),
        *_api(),
        *_documents(json.loads(backup)),
        *results,
    }


def _routes(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver) and route != "/admin/":
            yield from _routes(pattern.url_patterns, route)
        else:
            yield f"route {route}"


def _flags():
    inherited = _options(BaseCommand())
    for name, app in get_commands().items():
        if app == "catalog":
            yield f"command {name}"
            yield from (
                f"command {name} {flag}" for flag in _options(load_command_class(app, name)) - inherited
            )


def _options(command):
    actions = command.create_parser("patchatlas", "any")._actions
    return {flag for action in actions for flag in action.option_strings}


def _api():
    schema = SchemaGenerator().get_schema(request=None, public=True)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield from (
                f"parameter {method} {path} {each['name']}" for each in operation.get("parameters", ())
            )
    for name, shape in schema["components"]["schemas"].items():
        yield from (f"field {name}.{field}" for field in shape.get("properties", ()))
        yield from (f"value {name}.{value}" for value in shape.get("enum", ()))


def _documents(backup):
    for section, records in backup.items():
        for record in records if isinstance(records, list) else ():
            yield from (f"export {section}.{field}" for field in record)
    yield from (f"csv {field}" for field in PATCH_FIELDS)
    for record in (SourceInfo, ScannedPatch, ScannedImport):
        yield from (f"scan {record.__name__}.{field.name}" for field in dataclasses.fields(record))

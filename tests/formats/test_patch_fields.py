"""A field that is declared is stored and shown everywhere, and nothing is stored that is not declared."""

import csv
import io
import json

import pytest

from catalog.admin.patch_forms import PatchForm
from catalog.domain.conditions import Condition, Kind
from catalog.formats.patch_fields import FIELDS, Storage, stored_in
from catalog.models import Patch
from catalog.queries.exports.objects import patch_objects
from tests.factories import curate, load_json

# What the catalog keeps for its own lists and joins.
INTERNAL = {"file", "family_links", "details", "search_text", "name_key", "place_key"}
PLACE = {"repository": "acme/kernels", "path": "k.py"}
SHAPED = {
    "source_url": "https://example.org/source",
    "upstream_url": "https://example.org/issue",
    "conditions": [Condition(Kind.VERSION, "transformers", ">=", "4.50").to_json()],
    "options": [{"name": "zebra", "kind": "argument", "default": None}],
}


def each_field(chosen):
    return pytest.mark.parametrize("field", list(filter(chosen, FIELDS)), ids=lambda field: field.name)


def unusual_value(field):
    """A valid value that nothing would derive."""
    if field.kind.words:
        return field.kind.words[-1]
    by_type = {bool: True, int: 77, str: "zebra", list: ["zebra"]}
    return SHAPED.get(field.name, by_type[field.kind.json_type])


def load_patch(**given):
    feature = {"id": "zebra", "repository": PLACE["repository"], "title": "Stripes"}
    load_json({"features": [feature], "patches": [PLACE | {"written": "thing.forward"} | given]})
    return Patch.objects.get()


def test_the_models_columns_are_the_declared_ones():
    stored = {column.name for column in [*Patch._meta.concrete_fields, *Patch._meta.many_to_many]}
    declared = {field.name for field in [*stored_in(Storage.COLUMN), *stored_in(Storage.LINKS)]}
    assert stored - INTERNAL == declared


def test_only_what_is_hidden_or_only_for_the_audit_is_kept_from_readers():
    private = [field.name for field in FIELDS if not field.public and field.storage is not Storage.SIGHTING]
    assert private == ["hidden"]


@each_field(lambda field: field.loaded and field.public)
def test_a_loaded_value_is_shown_by_the_api_and_both_exports(db, client, field):
    value = unusual_value(field)
    patch = load_patch(**{field.name: value})

    assert client.get(f"/api/v1/patches/{patch.id}/").json()[field.name] == value
    assert json.loads(client.get("/export.json").getvalue())["patches"][0][field.name] == value
    [row] = csv.DictReader(io.StringIO(client.get("/export.csv").getvalue().decode()))
    assert (row[field.name] if isinstance(value, str) else json.loads(row[field.name])) == value


@each_field(lambda field: field.curated)
def test_a_curated_field_is_on_the_form_and_its_value_takes_effect(db, field):
    patch = load_patch()
    curate(patch.id, **{field.name: unusual_value(field)})

    assert next(patch_objects(Patch.objects.all(), "hidden"))[field.name] == unusual_value(field)
    sections = PatchForm(instance=Patch.objects.get()).sections()
    [row] = [row for _, rows, _ in sections for row in rows if row.field.name == field.name]
    assert row.override.value == unusual_value(field)


@each_field(lambda field: field.searched and field.loaded)
def test_a_searched_field_is_found(db, client, field):
    load_patch(**{field.name: unusual_value(field)})
    assert client.get("/api/v1/patches/?q=zebra").json()["count"] == 1

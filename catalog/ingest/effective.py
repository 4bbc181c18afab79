"""A patch's effective values: local override, then shipped override, then newest scan, then list."""

from functools import lru_cache
from typing import Any

from catalog.domain import limits
from catalog.domain.families import family_fields, led_by
from catalog.domain.membership import feature_facts
from catalog.domain.names import library_of
from catalog.domain.scan import Json
from catalog.domain.search import fold, search_text
from catalog.domain.vocabulary import SERVING_ENGINES
from catalog.formats.patch_fields import FIELDS, Storage, stored_in
from catalog.ingest.write import Write
from catalog.models import Patch
from catalog.models.patches import DETAILS


def _column(name: str) -> tuple[str, str, object]:
    """Return a field's name, its column's name, and what that column holds for None."""
    column: Any = Patch._meta.get_field(name)
    return name, column.attname, None if column.null else ""


_COLUMNS = [_column(field.name) for field in stored_in(Storage.COLUMN)]
_SEARCHED_TEXTS = [field.name for field in FIELDS if field.searched and field.kind.json_type is str]
_SEARCHED_LISTS = [field.name for field in FIELDS if field.searched and field.kind.json_type is list]
_UNRESOLVED_LAST = "~"


def effective_values(write: Write, derived: Json, curated: Json) -> Json:
    """Return a patch's derived values with the curated ones on top, and its families and feature."""
    values = derived | curated
    if "target" in curated:
        following = write.resolver.target_facts(curated["target"], values["written"])
        if curated["target"] != derived["target"]:
            values |= following | curated
    if "replacement" in curated:
        values["replacement_cut"] = False
    if values["target"] and not values["library"]:
        values["library"] = library_of(values["target"])
    values |= family_fields(_families(write, derived, curated))
    if "feature" in curated:
        feature = write.features.named(curated["feature"], values["repository"])
    else:
        feature = write.features.of(values)
    values |= feature_facts(feature, values)
    return values


def _families(write: Write, derived: Json, curated: Json) -> list[str]:
    """Return a patch's families. A curated target moves them, and curated families replace them."""
    known, target = write.families, curated.get("target", derived["target"])
    families = known.distinct(derived["families"])
    if target != derived["target"]:
        own = known.of_path(target) if target else None
        # Families that were known without a target do not depend on it.
        families = led_by(own, families) if own or derived["target"] else families
    elif not families and target and library_of(target) in SERVING_ENGINES:
        families = led_by(known.of_path(target), [])
    if "families" in curated:
        families = known.distinct(curated["families"])
    if "family" in curated:
        families = led_by(curated["family"] and known.canonical(curated["family"]), families)
    return families


def patch_columns(write: Write, patch_id: str, repository: str, values: Json) -> Json:
    """Return the patch's effective column values, except for its file."""
    target = values["target"]
    values = {**values, "id": patch_id, "repository": repository, **write.upstream_status(target)}
    place = f"{repository.lower()} {values['path']}"[: limits.NAME_LENGTH]
    listed = (each for name in _SEARCHED_LISTS for each in values[name])
    feature = write.features.by_id.get(values["feature"])
    described = (feature["title"], feature["summary"]) if feature else ()
    return {
        **{column: empty if values[name] is None else values[name] for name, column, empty in _COLUMNS},
        "details": {key: values[key] for key, unsaid in DETAILS.items() if values.get(key, unsaid) != unsaid},
        "search_text": search_text(*map(values.get, _SEARCHED_TEXTS), *listed, *described),
        "name_key": _name_key(target or values["written"], bool(target)),
        "place_key": f"{place} {values['line'] or 0:08}",
    }


@lru_cache(maxsize=8192)
def _name_key(name: str, is_resolved: bool) -> str:
    """Return the key that sorts a patch by name: `LlamaMLP` beside `LlamaMLP.forward`, not by module."""
    short_name = ".".join(name.partition("[")[0].split(".")[-2:])
    owner, _, attribute = short_name.rpartition(".")
    key = fold(attribute if owner.islower() else short_name)
    return (key if is_resolved else _UNRESOLVED_LAST + key)[: limits.NAME_LENGTH]

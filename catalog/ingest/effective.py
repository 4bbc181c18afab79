"""A patch's effective values: local override, then shipped override, then newest scan, then list."""

from functools import lru_cache

from catalog.domain import limits
from catalog.domain.names import library_of
from catalog.domain.scan import Json
from catalog.domain.search import fold, search_text
from catalog.ingest.write import Write
from catalog.models.patches import DETAILS

_TEXT_COLUMNS = (
    *("path", "commit", "release", "source_url", "statement", "written", "replacement", "library"),
    *("component", "role", "scope", "evidence", "state", "note", "reason", "upstream_url", "unneeded_since"),
)
_SEARCHED = (
    "written",
    "target",
    "import_path",
    "replacement",
    "statement",
    "path",
    "family",
    "function",
    "note",
)
_UNRESOLVED_LAST = "~"


def effective_values(write: Write, derived: Json, curated: Json) -> Json:
    values = derived | curated
    if "target" in curated:
        following = write.resolver.target_facts(curated["target"], values["written"])
        if curated["target"] != derived["target"]:
            values |= following | curated
    if "replacement" in curated:
        values["replacement_cut"] = False
    if values["target"] and not values["library"]:
        values["library"] = library_of(values["target"])
    return values


def patch_columns(write: Write, patch_id: str, repository: str, values: Json) -> Json:
    """All but its file."""
    target = values["target"]
    place = f"{repository.lower()} {values['path']}"[: limits.NAME_LENGTH]
    return {
        **{column: values[column] or "" for column in _TEXT_COLUMNS},
        "id": patch_id,
        "repository_id": repository,
        "target_id": target,
        "family_id": values["family"],
        "line": values["line"],
        "replacement_cut": values["replacement_cut"],
        "verified": values["verified"],
        "hidden": values["hidden"],
        "details": {key: values[key] for key, unsaid in DETAILS.items() if values.get(key, unsaid) != unsaid},
        **write.standing(target),
        "search_text": search_text(repository, *map(values.get, _SEARCHED)),
        "name_key": _name_key(target or values["written"], bool(target)),
        "place_key": f"{place} {values['line'] or 0:08}",
    }


@lru_cache(maxsize=8192)
def _name_key(name: str, is_resolved: bool) -> str:
    """`LlamaMLP` sorts beside `LlamaMLP.forward`, not under its module."""
    short_name = ".".join(name.partition("[")[0].split(".")[-2:])
    owner, _, attribute = short_name.rpartition(".")
    key = fold(attribute if owner.islower() else short_name)
    return (key if is_resolved else _UNRESOLVED_LAST + key)[: limits.NAME_LENGTH]

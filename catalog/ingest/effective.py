"""A patch's effective values: local override, then shipped override, then newest scan, then list."""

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


def patch_columns(write: Write, repository: str, values: Json) -> Json:
    target = values["target"]
    short_name = ".".join((target or values["written"]).partition("[")[0].split(".")[-2:])
    return {
        "repository_id": repository,
        **{column: values[column] or "" for column in _TEXT_COLUMNS},
        **{column: values[column] for column in ("line", "replacement_cut", "verified", "hidden")},
        "target_id": target,
        "family_id": values["family"],
        "details": {key: values[key] for key, unsaid in DETAILS.items() if values.get(key, unsaid) != unsaid},
        **write.standing(target),
        "search_text": search_text(repository, *map(values.get, _SEARCHED)),
        "name_key": (("" if target else _UNRESOLVED_LAST) + _owner_first(short_name))[: limits.NAME_LENGTH],
        "place_key": f"{repository.lower()} {values['path']}"[: limits.NAME_LENGTH]
        + f" {values['line'] or 0:08}",
    }


def _owner_first(short_name: str) -> str:
    """`LlamaMLP` sorts beside `LlamaMLP.forward`, not under its module."""
    owner, _, attribute = short_name.rpartition(".")
    return fold(attribute if owner.islower() else short_name)

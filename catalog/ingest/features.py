"""Features: declared by files, added and corrected by curators."""

from collections.abc import Iterable
from copy import copy

from django.db.models import Q

from catalog.domain import limits
from catalog.domain.links import blob_url, is_commit, released_file_url, tagged_url
from catalog.domain.scan import Json
from catalog.domain.search import fold, search_text
from catalog.domain.vocabulary import Subject, Trigger
from catalog.formats.fields import FEATURE, RETIRED, SHIPPED
from catalog.ingest.curation.overrides import curated_values, note_rewriting
from catalog.ingest.ledgers import recompute_patches
from catalog.ingest.report import ADDED, CHANGED, UNCHANGED
from catalog.ingest.write import Write, index_by
from catalog.models import Feature, Override, Patch, Repository
from catalog.queries.known_features import read_features

_DEFAULTS: Json = (
    dict.fromkeys(FEATURE)
    | {field: [] for field in ("switches", "rules", "except")}
    | dict.fromkeys(("verified", "hidden"), False)
)
_TEXTS = ("title", "summary", "purpose", "hardware", "trigger", "usage", "source", "read_in", "upstream_url")
# The columns that decide which patches join, and those that its patches take over.
_JOINING = ("repository_id", "rules", "exceptions", "hidden")
_PASSED_ON = ("title", "summary", "purpose", "hardware", "trigger", "switches")
_VERIFIED_FIELDS = (*_PASSED_ON, "on_by_default", "usage")  # what a curator vouches for by verifying it


def declare_features(
    write: Write, records: list[Json], *, only_adds: bool = False, shipped: bool = False
) -> None:
    """Store what a file says of each feature, in place of what was said before.

    The shipped records are a whole set: a shipped feature that they lack is retired.
    """
    stored: dict[str, Json] = dict(Feature.objects.values_list("id", "declared"))
    declared = {}
    for record in records:
        key, said = record["id"], {field: value for field, value in record.items() if field != "id"}
        if shipped or (said and stored.get(key, {}).get(SHIPPED)):
            said[SHIPPED] = True
        declared[key] = stored[key] if only_adds and key in stored else said
    for key, old in stored.items() if shipped else ():
        if old.get(SHIPPED) and key not in declared:
            declared[key] = old | {RETIRED: True}
    for key, said in declared.items():
        if said:
            outcome = ADDED if key not in stored else UNCHANGED if said == stored[key] else CHANGED
            write.report.note("features", key, outcome)
        if key in stored:
            rewritten = [field for field in _VERIFIED_FIELDS if stored[key].get(field) != said.get(field)]
            if rewritten:
                note_rewriting(Subject.FEATURE, key, rewritten)
    settle_features(write, declared)


def derived_feature(declared: Json) -> Json:
    """Return what the files alone say of a feature. A retired one claims no patch."""
    values = {field: declared.get(field, copy(default)) for field, default in _DEFAULTS.items()}
    return values | {"rules": []} if declared.get(RETIRED) else values


def settle_features(write: Write, declared: dict[str, Json] | None = None) -> None:
    """Give every feature its effective values, and bring the patches that this affects up to date.

    `declared` replaces what files said of some. A feature exists once it has a title and a known repository,
    so one that a curator added consists of its overrides alone.
    """
    stored = index_by("id", Feature.objects.order_by().values())
    overridden = Override.objects.filter(subject=Subject.FEATURE).order_by().values_list("key", flat=True)
    said: dict[str, Json] = {key: {} for key in overridden}
    said |= {key: row["declared"] for key, row in stored.items()} | (declared or {})
    if not said:
        return
    curated = curated_values(Subject.FEATURE, said)
    repositories = index_by("key", Repository.objects.order_by().values("key", "name", "url", "tags"))
    wanted = {}
    for key in said:
        values = derived_feature(said[key]) | curated.get(key, {})
        if values["title"] and (values["repository"] or "").lower() in repositories:
            wanted[key] = {"id": key, "declared": said[key]} | _columns(values, said[key], repositories)
    outcomes = write.sync(Feature, wanted, stored)
    gone = stored.keys() - wanted.keys()
    changed = [key for key, outcome in outcomes.items() if outcome != UNCHANGED]
    if changed or gone:
        write.features = read_features(without=gone)
        write.stale.features.update(changed)
        recompute_patches(
            write, _affected_patches((stored.get(key), wanted.get(key)) for key in [*changed, *gone])
        )
        Feature.objects.filter(id__among=gone).delete()
        write.changed = True


def _columns(values: Json, declared: Json, repositories: dict[str, Json]) -> Json:
    repository = repositories[values["repository"].lower()]
    through = repositories.get((values["through"] or "").lower())
    switches = (switch["name"] for switch in values["switches"])
    return {
        **{field: values[field] or "" for field in _TEXTS},
        **{field: values[field] for field in ("switches", "rules", "verified", "hidden")},
        "repository_id": repository["name"],
        "through_id": through and through["name"],
        "on_by_default": bool(values["on_by_default"]) if values["trigger"] == Trigger.OPTION else None,
        "exceptions": values["except"],
        "retired": bool(declared.get(RETIRED)),
        "source_url": _source_url(values, repository),
        "search_text": search_text(repository["name"], values["title"], values["summary"], *switches),
        "name_key": fold(values["title"])[: limits.NAME_LENGTH],
    }


def _source_url(values: Json, repository: Json) -> str:
    """Return the link to the line that was read, or failing that to its file or the repository."""
    if not values["source"] or not values["read_in"]:
        return ""
    path, _, line = values["source"].rpartition(":")
    url, ref = repository["url"], values["read_in"]
    if is_commit(ref):
        return blob_url(url, ref, path, int(line))
    tags = repository["tags"]
    return tagged_url(url, tags, ref, path, int(line)) or released_file_url(url, tags, ref, path)


def _affected_patches(changes: Iterable[tuple[Json | None, Json | None]]) -> set[str]:
    """Return the ids of the patches that may differ, given features' rows before and after a change."""
    repositories, features = set(), set()
    for old, new in changes:
        if not old or not new or any(old[column] != new[column] for column in _JOINING):
            repositories |= {row["repository_id"] for row in (old, new) if row}
        elif any(old[column] != new[column] for column in _PASSED_ON):
            features.add(new["id"])
    patches = Patch.objects.filter(Q(repository__among=repositories) | Q(feature__among=features))
    return set(patches.order_by().values_list("id", flat=True))

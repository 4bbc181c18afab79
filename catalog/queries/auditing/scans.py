"""Stored snapshots, as the scans that they once were."""

from collections import defaultdict

from catalog.domain.families import families_in, family_fields
from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import Subject
from catalog.models import Override, Sighting, Snapshot
from catalog.queries.families import current_families

_CORRECTABLE = {
    "target": "target_id",
    "library": "library",
    "families": "families",
    "role": "role",
    "scope": "scope",
}
# The fields that a correction changes, where that is not just its own.
_FOLLOWING = {"target": {"target", "library", "families"}, "family": {"families"}}


def stored_scan(snapshot: Snapshot) -> Scan:
    """Return a snapshot as a scan, with curators' corrections applied and hidden patches left out."""
    sightings = Sighting.objects.filter(snapshot=snapshot, retracted=False, patch__hidden=False)
    corrected: dict[str, set[str]] = defaultdict(set)
    overrides = Override.objects.filter(
        subject=Subject.PATCH, field__in=[*_CORRECTABLE, "family"], key__in=sightings.values("patch")
    )
    for key, field in overrides.values_list("key", "field"):
        corrected[key] |= _FOLLOWING.get(field, {field})
    columns = [f"patch__{column}" for column in _CORRECTABLE.values()]
    patches: list[Json] = []
    known = current_families()
    for row in sightings.order_by("path", "line", "patch_id").values(
        "patch", "path", "line", "facts", *columns
    ):
        corrections = {
            field: row[f"patch__{_CORRECTABLE[field]}"] or None for field in corrected.get(row["patch"], ())
        }
        if corrections.get("target", row["facts"].get("target")) != row["facts"].get("target"):
            corrections["import_path"] = corrections["target"]
        families = corrections.pop("families", families_in(row["facts"])) or ()
        corrections |= family_fields(known.distinct(families))
        patches.append(row["facts"] | {"path": row["path"], "line": row["line"]} | corrections)
    found = {"patches": patches, "imports": snapshot.imports, "routines": snapshot.routines}
    return Scan.from_json(snapshot.summary | found)

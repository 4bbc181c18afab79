"""Stored snapshots, as the scans that they once were."""

from collections import defaultdict

from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import Subject
from catalog.models import Override, Sighting, Snapshot

_CORRECTABLE = {
    "target": "target_id",
    "library": "library",
    "family": "family_id",
    "role": "role",
    "scope": "scope",
}


def stored_scan(snapshot: Snapshot) -> Scan:
    """With curators' corrections applied, and hidden patches left out."""
    sightings = Sighting.objects.filter(snapshot=snapshot, retracted=False, patch__hidden=False)
    corrected: dict[str, set[str]] = defaultdict(set)
    overrides = Override.objects.filter(
        subject=Subject.PATCH, field__in=_CORRECTABLE, key__in=sightings.values("patch")
    )
    for key, field in overrides.values_list("key", "field"):
        corrected[key] |= {"target", "library", "family"} if field == "target" else {field}
    columns = [f"patch__{column}" for column in _CORRECTABLE.values()]
    patches: list[Json] = []
    for row in sightings.order_by("path", "line", "patch_id").values(
        "patch", "path", "line", "facts", *columns
    ):
        corrections = {
            field: row[f"patch__{_CORRECTABLE[field]}"] or None for field in corrected.get(row["patch"], ())
        }
        if corrections.get("target", row["facts"].get("target")) != row["facts"].get("target"):
            corrections["import_path"] = corrections["target"]
        patches.append(row["facts"] | {"path": row["path"], "line": row["line"]} | corrections)
    return Scan.from_json(snapshot.summary | {"patches": patches, "imports": snapshot.imports})

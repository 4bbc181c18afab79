"""Turns ledgers and the curators' overrides into the rows that lists and filters read."""

from collections.abc import Collection, Mapping
from operator import itemgetter

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.search import search_text, spelling_key
from catalog.domain.vocabulary import Subject
from catalog.ingest import bulk
from catalog.ingest.curation.overrides import curated_values
from catalog.ingest.effective import effective_values, patch_columns
from catalog.ingest.evidence import StoredLedger
from catalog.ingest.ledger.deriving import DerivedFile, derive_file
from catalog.ingest.report import ADDED, CHANGED, UNCHANGED
from catalog.ingest.write import Write, index_by
from catalog.models import Architecture, Patch, SourceFile, Target
from catalog.models.patches import FamilyLink, is_in_force

Link = Patch.architectures.through
FileKey = tuple[str, str]  # repository and package path

_counted_columns = itemgetter("file_id", "target_id", "feature_id", "families", "role", "state", "hidden")


def store_patches(write: Write, ledgers: Collection[StoredLedger]) -> None:
    """Bring every file in these ledgers up to date, with its patches and their targets."""
    if not ledgers:
        return
    owners = _owners(ledgers)
    curated = curated_values(Subject.PATCH, owners)
    write.features  # noqa: B018  (read now, since the block must not use the database)
    with bulk.checking_meanwhile():
        files = {
            (stored.ledger.repository, path): derive_file(stored.ledger, path, stored.url)
            for stored in ledgers
            for path in stored.ledger.files
        }
        effective = {
            patch_id: effective_values(write, derived, curated.get(patch_id, {}))
            for file in files.values()
            for patch_id, derived in file.patches.items()
        }
        wanted = {key: patch_columns(write, key, owners[key], values) for key, values in effective.items()}
    mentioned = {patch_id for stored in ledgers for patch_id in stored.ledger.mentioned}
    file_ids = _store_files(write, files, effective, mentioned)
    for key, file in files.items():
        for patch_id in file.patches:
            wanted[patch_id]["file_id"] = file_ids[key]
    outcomes = _store_rows(write, wanted)
    for patch_id in _store_links(write, effective, outcomes):
        outcomes[patch_id] = ADDED if outcomes[patch_id] == ADDED else CHANGED
    for patch_id, outcome in outcomes.items():
        if outcome != UNCHANGED or patch_id in mentioned:
            write.report.note("patches", patch_id, outcome)


def _owners(ledgers: Collection[StoredLedger]) -> dict[str, str]:
    """Return each patch's repository, by its id. Refuse an id that two repositories have."""
    owners: dict[str, str] = {}
    for ledger in (stored.ledger for stored in ledgers):
        if shared := owners.keys() & ledger.patches.keys():
            raise _foreign_id(min(shared), ledger.repository, owners[min(shared)])
        owners |= dict.fromkeys(ledger.patches, ledger.repository)
    return owners


def _foreign_id(patch_id: str, repository: str, owner: str) -> InputError:
    return InputError(f"the id {patch_id} is given for {repository}, but belongs to a patch of {owner}.")


def _store_files(
    write: Write, files: Mapping[FileKey, DerivedFile], effective: Mapping[str, Json], mentioned: set[str]
) -> dict[FileKey, int]:
    """Store the files' rows, and return the id of each."""
    wanted = {
        (repository, path): {
            "repository_id": repository,
            "package_path": path,
            "path": file.path,
            "source_url": file.source_url,
            "search_text": search_text(repository, file.path),
            "patch_count": sum(is_in_force(effective[patch_id]) for patch_id in file.patches),
            "row_count": sum(not effective[patch_id]["hidden"] for patch_id in file.patches),
        }
        for (repository, path), file in files.items()
    }
    rows = SourceFile.objects.filter(repository__among={name for name, _ in files}).order_by()
    stored = {(row["repository_id"], row["package_path"]): row for row in rows.values()}
    for key, outcome in write.sync(SourceFile, wanted, stored).items():
        if outcome == ADDED or not mentioned.isdisjoint(files[key].patches):
            write.report.note("files", key, ADDED if outcome == ADDED else UNCHANGED)
    return {
        (name, path): row_id for name, path, row_id in rows.values_list("repository", "package_path", "id")
    }


def _store_rows(write: Write, wanted: Mapping[str, Json]) -> dict[str, str]:
    """Store the patches' rows, and return whether each was added, changed or unchanged."""
    stored = index_by("id", Patch.objects.filter(id__among=wanted).order_by().values())
    for patch_id, old in stored.items():
        if old["repository_id"] != wanted[patch_id]["repository_id"]:
            raise _foreign_id(patch_id, wanted[patch_id]["repository_id"], old["repository_id"])
    _ensure_targets(write, {record["target_id"] for record in wanted.values()} - {None})
    write.ensure_families({family for record in wanted.values() for family in record["families"]})
    outcomes = write.sync(Patch, wanted, stored)
    _store_family_links(wanted, stored)
    if left := {old["file_id"] for key, old in stored.items() if old["file_id"] != wanted[key]["file_id"]}:
        SourceFile.objects.filter(id__among=left, patches=None).delete()
    for patch_id, outcome in outcomes.items():
        if outcome != UNCHANGED:
            _note_change(write, stored.get(patch_id), wanted[patch_id])
    return outcomes


def _store_family_links(wanted: Mapping[str, Json], stored: Mapping[str, Json]) -> None:
    """Keep the table that filters and counts join in step with the column `families`."""
    moved = [key for key, old in stored.items() if old["families"] != wanted[key]["families"]]
    FamilyLink.objects.filter(patch__among=moved).delete()
    unlinked = [*moved, *(key for key in wanted if key not in stored)]
    links = [{"patch_id": key, "family_id": family} for key in unlinked for family in wanted[key]["families"]]
    bulk.insert(FamilyLink, links)


def _note_change(write: Write, old: Json | None, new: Json) -> None:
    """Note in the report and in `write.stale` what follows from a new or changed row."""
    in_force = is_in_force(new)
    if in_force != (old is not None and is_in_force(old)):
        write.report.note_force(new["id"], in_force)
    if old is None or old["place_key"] != new["place_key"]:
        write.stale.layout = True
    else:
        write.stale.patches.add(new["id"])
    if old is None or _counted_columns(old) != _counted_columns(new):
        write.stale.repositories.add(new["repository_id"])
        for record in (old, new) if old else (new,):
            if record["target_id"]:
                write.stale.targets.add(record["target_id"])
            if record["feature_id"]:
                write.stale.features.add(record["feature_id"])
            write.stale.families.update(record["families"])


def _ensure_targets(write: Write, names: set[str]) -> None:
    """Give a row to each target that has none."""
    known = Target.objects.filter(name__among=names).order_by().values_list("name", flat=True)
    records = []
    for name in sorted(names.difference(known)):
        facts = write.resolver.target_facts(name, name)
        records.append(
            {
                "name": name,
                "library": facts["library"],
                "family_id": write.families.of_path(name),
                "component": facts["component"],
                "search_text": search_text(name),
                **write.upstream_status(name),
            }
        )
    write.ensure_families(record["family_id"] for record in records)
    bulk.insert(Target, records)


def _store_links(write: Write, effective: Mapping[str, Json], outcomes: Mapping[str, str]) -> set[str]:
    """Store the direct links from patches to architectures. Return the patches whose links changed."""
    wanted = {(patch_id, name) for patch_id, values in effective.items() for name in values["architectures"]}
    links = Link.objects.filter(patch__among=[key for key, outcome in outcomes.items() if outcome != ADDED])
    rows = links.values_list("patch", "architecture", "id")
    old = {(patch_id, name): row_id for patch_id, name, row_id in rows}
    gone, new = old.keys() - wanted, sorted(wanted - old.keys())
    Link.objects.filter(id__among=[old[link] for link in gone]).delete()
    named = {name: {"name": name, "key": spelling_key(name)} for _, name in new}
    known = Architecture.objects.filter(name__among=named).values("name", "key")
    write.sync(Architecture, named, index_by("name", known))
    bulk.insert(Link, [{"patch_id": patch_id, "architecture_id": name} for patch_id, name in new])
    write.stale.architectures.update(name for _, name in wanted | gone)
    write.changed |= bool(gone or new)
    return {patch_id for patch_id, _ in [*gone, *new]}

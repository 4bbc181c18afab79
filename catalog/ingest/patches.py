"""Turns a ledger and the curators' overrides into the rows that lists and filters read."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.search import search_text, spelling_key
from catalog.domain.vocabulary import Role, State, Subject
from catalog.formats.fields import CURATED_PATCH
from catalog.ingest import bulk
from catalog.ingest.effective import effective_values, patch_columns
from catalog.ingest.evidence import StoredLedger, read_ledger, write_evidence
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.deriving import DerivedFile, derive_file
from catalog.ingest.overrides import curated_values
from catalog.ingest.report import ADDED, CHANGED, UNCHANGED
from catalog.ingest.write import Write, by
from catalog.models import Architecture, Override, Patch, Repository, SourceFile, Target

Link = Patch.architectures.through


@contextmanager
def open_ledger(write: Write, repository: Repository) -> Iterator[Ledger]:
    """A repository's evidence to add to. Leaving the block stores it, and all that follows from it."""
    stored = read_ledger(repository)
    curated = curated_values(Subject.PATCH, stored.ledger.entries)
    before = _derived(stored, {stored.ledger.entries[patch_id].package_path for patch_id in curated})
    yield stored.ledger
    files = _store(write, stored)
    write_evidence(write, stored)
    for path, file in before.items():
        for patch_id in file.patches.keys() & curated.keys():
            _mark_disputes(
                write, patch_id, curated[patch_id], file.patches[patch_id], files[path].patches[patch_id]
            )


def recompute_patches(write: Write, patch_ids: Collection[str]) -> None:
    """Bring patches up to date with their overrides. Ids that are not in the catalog are passed over."""
    for stored in _ledgers_of(patch_ids):
        _store(write, stored)


def derived_values(patch_ids: Collection[str]) -> dict[str, Json]:
    """What lists and scans alone say of these patches."""
    files = [
        file for stored in _ledgers_of(patch_ids) for file in _derived(stored, stored.ledger.files).values()
    ]
    return {key: values for file in files for key, values in file.patches.items() if key in patch_ids}


def _ledgers_of(patch_ids: Collection[str]) -> Iterator[StoredLedger]:
    files = defaultdict(set)
    for batch in bulk.batches(patch_ids):
        for name, file_id in Patch.objects.filter(id__in=batch).values_list("repository_id", "file_id"):
            files[name].add(file_id)
    for name, file_ids in files.items():
        for some in bulk.batches(file_ids):
            yield read_ledger(Repository.objects.get(name=name), some)


def _derived(stored: StoredLedger, paths: Collection[str]) -> dict[str, DerivedFile]:
    return {path: derive_file(stored.ledger, path, stored.repository.url) for path in paths}


def _store(write: Write, stored: StoredLedger) -> dict[str, DerivedFile]:
    name = stored.repository.name
    files = _derived(stored, stored.ledger.files)
    curated = curated_values(Subject.PATCH, stored.ledger.entries)
    effective = {
        patch_id: effective_values(write, derived, curated.get(patch_id, {}))
        for file in files.values()
        for patch_id, derived in file.patches.items()
    }
    file_ids = _store_files(write, stored, files, effective)
    wanted: dict[str, Json] = {
        patch_id: {"id": patch_id, "file_id": file_ids[path]}
        | patch_columns(write, name, effective[patch_id])
        for path, file in files.items()
        for patch_id in file.patches
    }
    patches = Patch.objects.filter(repository=name).order_by()
    if not stored.whole:
        patches = patches.filter(file__in=[file_ids[path] for path in files])
    old = by("id", patches.values())
    _refuse_foreign_ids(name, wanted.keys() - old.keys())
    _ensure_targets(write, {record["target_id"] for record in wanted.values()} - {None})
    write.ensure_families({record["family_id"] for record in wanted.values()})
    outcomes = write.sync(Patch, wanted, old)
    for patch_id in _store_links(write, name, effective):
        outcomes[patch_id] = ADDED if outcomes[patch_id] == ADDED else CHANGED
    for patch_id, outcome in outcomes.items():
        if outcome != UNCHANGED:
            _note_change(write, old.get(patch_id), wanted[patch_id])
        if outcome != UNCHANGED or patch_id in stored.ledger.mentioned:
            write.report.note("patches", patch_id, outcome)
    return files


def _in_force(values: Json) -> bool:
    return values["role"] == Role.PATCH and values["state"] == State.CURRENT and not values["hidden"]


def _note_change(write: Write, old: Json | None, new: Json) -> None:
    if _in_force(new) != (old is not None and _in_force(old)):
        write.report.note_force(new["id"], _in_force(new))
    write.stale_repositories.add(new["repository_id"])
    write.stale_targets.update(record["target_id"] for record in (old, new) if record and record["target_id"])


def _store_files(
    write: Write, stored: StoredLedger, files: dict[str, DerivedFile], effective: dict[str, Json]
) -> dict[str, int]:
    name = stored.repository.name
    wanted = {
        path: {
            "repository_id": name,
            "package_path": path,
            "path": file.path,
            "source_url": file.source_url,
            "search_text": search_text(name, file.path),
            "patch_count": sum(_in_force(effective[patch_id]) for patch_id in file.patches),
            "row_count": sum(not effective[patch_id]["hidden"] for patch_id in file.patches),
        }
        for path, file in files.items()
    }
    rows = SourceFile.objects.filter(repository=name).order_by()
    for path, outcome in write.sync(SourceFile, wanted, by("package_path", rows.values())).items():
        if outcome == ADDED or not stored.ledger.mentioned.isdisjoint(files[path].patches):
            write.report.note("files", (name, path), ADDED if outcome == ADDED else UNCHANGED)
    return dict(rows.values_list("package_path", "id"))


def _refuse_foreign_ids(repository: str, new_ids: Collection[str]) -> None:
    for batch in bulk.batches(new_ids):
        if taken := Patch.objects.filter(id__in=batch).order_by().values_list("id", "repository_id")[:1]:
            patch_id, owner = taken[0]
            raise InputError(
                f"the id {patch_id} is given for {repository}, but belongs to a patch of {owner}."
            )


def _ensure_targets(write: Write, names: set[str]) -> None:
    for batch in bulk.batches(names):
        names = names - set(Target.objects.filter(name__in=batch).values_list("name", flat=True))
    records = []
    for name in sorted(names):
        facts = write.resolver.target_facts(name, name)
        record = {"name": name, "library": facts["library"], "family_id": facts["family"]}
        records.append(
            record
            | {"component": facts["component"], "search_text": search_text(name)}
            | write.standing(name)
        )
    write.ensure_families(record["family_id"] for record in records)
    bulk.insert(Target, records)


def _store_links(write: Write, repository: str, effective: dict[str, Json]) -> set[str]:
    """Link patches straight to architectures. Gives the ids whose links changed."""
    wanted = {(patch_id, name) for patch_id, values in effective.items() for name in values["architectures"]}
    links = Link.objects.filter(patch__repository=repository).values_list("patch_id", "architecture_id")
    old = {link for link in links if link[0] in effective}
    for patch_id, name in old - wanted:
        Link.objects.filter(patch_id=patch_id, architecture_id=name).delete()
    for patch_id, name in sorted(wanted - old):
        Architecture.objects.get_or_create(name=name, defaults={"key": spelling_key(name)})
        Link.objects.create(patch_id=patch_id, architecture_id=name)
    write.changed |= wanted != old
    return {patch_id for patch_id, _ in wanted ^ old}


def _mark_disputes(write: Write, patch_id: str, curated: Json, before: Json, after: Json) -> None:
    """A curator overruled one derived value. If the evidence now says a third thing, ask again."""
    for field in curated.keys() & CURATED_PATCH.keys():
        if before[field] != after[field]:
            overrides = Override.objects.filter(subject=Subject.PATCH, key=patch_id, field=field)
            write.changed |= bool(overrides.update(disputed=after[field] != curated[field]))

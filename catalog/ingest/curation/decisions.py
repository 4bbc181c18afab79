"""Loads curators' overrides and edits, and recomputes what they change."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.ingest.curation.withdrawals import changed_at, place_of, withdrawal_times
from catalog.ingest.families import settle_families
from catalog.ingest.features import settle_features
from catalog.ingest.ledgers import recompute_patches
from catalog.ingest.report import ADDED, CHANGED, UNCHANGED
from catalog.ingest.repositories import declare_repositories
from catalog.ingest.write import Write
from catalog.models import Edit, EditStep, Override, Repository

_IDENTITY = ("subject", "key", "field", "origin")


def apply_overrides(write: Write, objects: Iterable[tuple[str, str]]) -> None:
    """Recompute each (subject, key) whose overrides were added, changed or deleted."""
    keys = defaultdict(set)
    for subject, key in objects:
        keys[subject].add(key)
        write.changed = True
    write.stale.architectures |= keys[Subject.ARCHITECTURE]
    if keys[Subject.FAMILY]:
        write.stale.families |= keys[Subject.FAMILY]
        settle_families(write)
    names = Repository.objects.filter(name__among=keys[Subject.REPOSITORY]).values_list("name", flat=True)
    declare_repositories(write, [{"name": name} for name in names])
    if keys[Subject.FEATURE]:
        settle_features(write)
    recompute_patches(write, keys[Subject.PATCH])


def load_overrides(
    write: Write, records: Iterable[Json], aliases: Mapping[str, str], *, shipped: bool
) -> set[tuple[str, str]]:
    """Store overrides, and return the subject and key of each object that they change.

    The shipped set replaces the one before it. A local decision gives way only to a later one.
    """
    rows: list[Json] = [dict(row) for row in Override.objects.values()]
    stored = {tuple(row[column] for column in _IDENTITY): row for row in rows}
    withdrawn = {} if shipped else withdrawal_times()
    wanted: dict[tuple[str, ...], Json] = {}
    for record in with_local_keys(records, aliases):
        row = {
            **{column: record[column] for column in ("subject", "key", "field", "value")},
            "origin": Origin.SHIPPED.value if shipped else record.get("origin") or Origin.LOCAL.value,
            **{column: record.get(column) or "" for column in ("reason", "author")},
            **{column: record.get(column) for column in ("decided_at", "revised_at")},
        }
        identity = tuple(row[column] for column in _IDENTITY)
        old = wanted.get(identity) or stored.get(identity)
        withdrawn_at = None if old or row["origin"] != Origin.LOCAL else withdrawn.get(place_of(row))
        if withdrawn_at and not _supersedes(row, {"decided_at": withdrawn_at}):
            write.report.remarks.append(
                f"Passed over the {row['field']} of {row['key']}: that decision was taken back later."
            )
            continue
        row["disputed"] = (
            old["disputed"] if old and old["value"] == row["value"] else bool(record.get("disputed"))
        )
        if old and not shipped and not _supersedes(row, old):
            if old["value"] != row["value"]:
                write.report.remarks.append(f"Kept the later decision on the {row['field']} of {row['key']}.")
            row = {column: old[column] for column in row}
        wanted[identity] = row
    outcomes = write.sync(Override, wanted, stored)
    for identity, row in stored.items():
        if shipped and row["origin"] == Origin.SHIPPED and identity not in wanted:
            Override.objects.filter(id=row["id"]).delete()
            outcomes[identity] = CHANGED
    for identity, outcome in outcomes.items():
        write.report.note("overrides", identity, outcome)
    return {identity[:2] for identity, outcome in outcomes.items() if outcome != UNCHANGED}


def with_local_keys(records: Iterable[Json], aliases: Mapping[str, str]) -> list[Json]:
    """Return overrides or withdrawals under this catalog's ids, and its spelling of repositories' names."""
    spellings = dict(Repository.objects.values_list("key", "name"))

    def key_of(subject: str, key: str) -> str:
        if subject == Subject.REPOSITORY:
            return spellings.get(key.lower(), key)
        return aliases.get(key, key) if subject == Subject.PATCH else key

    return [record | {"key": key_of(record["subject"], record["key"])} for record in records]


def _supersedes(new: Json, old: Json) -> bool:
    """Whether one decision was made after the other. One without a time is the older."""
    new_at, old_at = changed_at(new), changed_at(old)
    return old_at is None or (new_at is not None and new_at > old_at)


def load_edits(write: Write, records: list[Json]) -> None:
    """Restore the history of edits from a backup."""
    edits = {edit.made_at: edit for edit in Edit.objects.all()} if records else {}
    new = [record for record in records if record["made_at"] not in edits]
    for record in new:
        edit = Edit.objects.create(
            author=record["author"], made_at=record["made_at"], summary=record.get("summary", "")
        )
        EditStep.objects.bulk_create(EditStep(edit=edit, **step) for step in record.get("steps", ()))
        edits[edit.made_at] = edit
        write.report.note("edits", edit.id, ADDED)
    for record in new:
        undoing = edits.get(record.get("undone_at"))  # type: ignore[arg-type]
        if undoing and not Edit.objects.filter(undone_by=undoing).exists():
            Edit.objects.filter(id=edits[record["made_at"]].id).update(undone_by=undoing)
    write.changed |= bool(new)

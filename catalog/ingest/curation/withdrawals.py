"""Decisions and additions that a curator took back. Each is kept with its time, so that it can travel."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from catalog.domain.grouping import grouped
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.formats import values
from catalog.formats.document import CURATOR, LISTED_AT, Document
from catalog.formats.fields import ADDED, LISTED
from catalog.ingest.curation.listings import listings, put_listings
from catalog.ingest.curation.removals import remove_repository
from catalog.ingest.report import CHANGED
from catalog.ingest.write import Write
from catalog.models import Architecture, Override, Repository, Withdrawal

Place = tuple[str, str, str]  # subject, key and field


def place_of(record: Json) -> Place:
    return record["subject"], record["key"], record["field"]


def changed_at(decision: Json) -> datetime | None:
    """Return the time by which an override or a withdrawal is weighed against another catalog's."""
    return decision.get("revised_at") or decision.get("decided_at")


def withdrawal_times() -> dict[Place, datetime]:
    """Return when each withdrawn decision was taken back."""
    rows = Withdrawal.objects.values_list("subject", "key", "field", "decided_at")
    return {(subject, key, field): at for subject, key, field, at in rows}


def store_withdrawals(write: Write, records: Iterable[Json]) -> None:
    """Keep the latest withdrawal of each field."""
    wanted: dict[Place, Json] = {
        place_of(record): {column: record[column] for column in ("subject", "key", "field", "decided_at")}
        | {column: record.get(column) or "" for column in ("reason", "author")}
        for record in sorted(records, key=lambda record: record["decided_at"])
    }
    rows = Withdrawal.objects.filter(key__among={key for _, key, _ in wanted}).values()
    stored: dict[Place, Json] = {place_of(row): row for row in map(dict, rows)}
    later = {
        place: row
        for place, row in wanted.items()
        if place not in stored or row["decided_at"] > stored[place]["decided_at"]
    }
    write.sync(Withdrawal, later, stored)


def load_withdrawals(write: Write, records: list[Json]) -> set[Place]:
    """Take back what another catalog took back, unless it was decided here since. Return those places."""
    if not records:
        return set()
    store_withdrawals(write, records)
    times = {
        place_of(each): each["decided_at"] for each in sorted(records, key=lambda each: each["decided_at"])
    }
    overrides = Override.objects.filter(origin=Origin.LOCAL, key__among={key for _, key, _ in times})
    gone = {}
    for row in map(dict, overrides.values()):
        if (place := place_of(row)) not in times:
            continue
        if (decided := changed_at(row)) and decided >= times[place]:
            write.report.remarks.append(f"Kept the later decision on the {row['field']} of {row['key']}.")
        else:
            gone[place] = row["id"]
            write.report.note("overrides", (*place, Origin.LOCAL.value), CHANGED)
    Override.objects.filter(id__among=list(gone.values())).delete()
    _withdraw_rows(write, {key: at for (_, key, field), at in times.items() if field == LISTED})
    return set(gone)


def _withdraw_rows(write: Write, times: Mapping[str, datetime]) -> None:
    """Take back the rows that curators had added by these times. What other lists said stays."""
    older = [
        patch_id
        for patch_id, row in listings(patch_ids=times).items()
        if (
            values.timestamp(row["facts"][LISTED_AT]) < times[patch_id]
            if LISTED_AT in row["facts"]
            else row["origin"] == CURATOR
        )
    ]
    for at, patch_ids in grouped(older, times.__getitem__).items():
        put_listings(write, dict.fromkeys(patch_ids), at)


def remove_withdrawn_objects(write: Write, places: Collection[Place]) -> None:
    """Remove the projects and architectures whose addition was taken back, unless more has been put there."""
    for subject, name, _ in sorted(place for place in places if place[2] == ADDED):
        if Override.objects.filter(subject=subject, key=name, field=ADDED).exists():
            continue  # the same load has added it again
        if subject == Subject.ARCHITECTURE:
            rows = Architecture.objects.filter(name=name)
            rows.filter(linked_patches=None).exclude(declared__has_key="listed_by").delete()
            stays = rows.exists()
            write.stale.every_architecture = write.changed = True
        elif repository := Repository.objects.filter(name=name).first():
            is_scanned = repository.snapshots.exclude(scanned_at=None).exists()
            if not (stays := is_scanned or bool(listings(repositories=[name]))):
                remove_repository(write, name)
        else:
            continue
        write.report.remarks.append(
            f"The addition of {name} was taken back, but it stays, since this catalog has more on it."
            if stays
            else f"The addition of {name} was taken back, so it is removed."
        )


def without_withdrawn(document: Document) -> Document:
    """Return a curation file less the additions that were taken back here after it was written."""
    times = withdrawal_times()
    marks = Override.objects.filter(field=ADDED, origin=Origin.LOCAL).values_list("subject", "key")
    added_again = set(marks)
    marked_at = {place_of(each): changed_at(each) for each in document.curation if each["field"] == ADDED}

    def stands(place: Place, added_at: datetime | None) -> bool:
        return place not in times or (added_at is not None and added_at > times[place])

    def is_kept(subject: Subject, name: str) -> bool:
        place = subject.value, name, ADDED
        return place[:2] in added_again or stands(place, marked_at.get(place))

    return replace(
        document,
        repositories=[each for each in document.repositories if is_kept(Subject.REPOSITORY, each["name"])],
        features=[
            each for each in document.features if is_kept(Subject.REPOSITORY, each.get("repository", ""))
        ],
        architectures=[
            each for each in document.architectures if is_kept(Subject.ARCHITECTURE, each["name"])
        ],
        rows=[row for row in document.rows if stands((Subject.PATCH, row.id or "", LISTED), row.listed_at)],
    )

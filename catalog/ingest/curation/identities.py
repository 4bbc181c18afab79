"""Finds the patches that another catalog's decisions are about, where the two gave them different ids.

An id is made from the file in which a catalog first saw the patch, which may have moved in between.
"""

from collections.abc import Collection, Mapping

from catalog.domain.grouping import grouped
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.ingest.curation.decisions import apply_overrides, load_overrides
from catalog.ingest.curation.withdrawals import load_withdrawals
from catalog.ingest.evidence import read_ledgers
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.write import Write, index_by
from catalog.models import AwaitedPatch, EditStep, Override, Patch, Repository, Withdrawal
from catalog.queries.exports.curation import awaited_objects

_WRITE = ("written", "replacement", "target")


def local_ids(identities: list[Json]) -> dict[str, str]:
    """Return this catalog's id for each described patch that it has under another."""
    named = {record["id"] for record in identities}
    known = set(Patch.objects.filter(id__among=named).values_list("id", flat=True))
    unknown = [record for record in identities if record["id"] not in known and record.get("written")]
    wanted = grouped(unknown, lambda record: record["repository"].lower())
    names = Repository.objects.filter(key__among=wanted).values_list("name", flat=True)
    found: dict[str, str] = {}
    for stored in read_ledgers(names) if wanted else ():
        found |= _recognised(stored.ledger, wanted[stored.ledger.repository.lower()], named)
    return found


def _recognised(ledger: Ledger, identities: list[Json], taken: Collection[str]) -> dict[str, str]:
    """Return the ledger's id for each described patch that exactly one of its patches fits."""
    sightings = grouped(
        (
            (patch.id, snapshot, sighting)
            for patch in ledger.patches.values()
            if patch.id not in taken
            for snapshot, sighting in patch.sightings.items()
        ),
        lambda found: tuple(map(found[2].facts.get, _WRITE)),
    )
    found = {}
    for record in identities:
        files = set(map(ledger.file_of, record.get("paths", ())))
        function = record.get("function")
        alike = [
            (patch_id, ledger.file_of(sighting.path))
            for patch_id, snapshot, sighting in sightings.get(tuple(map(record.get, _WRITE)), ())
            # A list does not tell the function.
            if snapshot.is_list or "function" not in record or function == sighting.facts.get("function")
        ]
        fitting = {patch_id for patch_id, file in alike if file in files}
        if not fitting and record.get("unique") and (record.get("target") or function):
            fitting = {patch_id for patch_id, _ in alike}  # each catalog has seen only one side of a move
        if len(fitting) == 1:
            found[record["id"]] = fitting.pop()
    return found


def await_patches(write: Write, identities: list[Json]) -> None:
    """Remember what these patches are, if the catalog lacks them."""
    records = index_by("id", identities)
    known = set(Patch.objects.filter(id__among=records).values_list("id", flat=True))
    wanted = {
        key: {
            "id": key,
            "repository": record["repository"],
            "code": {field: value for field, value in record.items() if field not in ("id", "repository")},
        }
        for key, record in records.items()
        if key not in known
    }
    write.sync(AwaitedPatch, wanted, index_by("id", AwaitedPatch.objects.filter(id__among=wanted).values()))


def deliver_waiting_decisions(write: Write, aliases: Mapping[str, str]) -> None:
    """Hand decisions to the patches that have come under another id. `aliases` are those already known."""
    awaited = list(awaited_objects())
    if not awaited and not aliases:
        return
    ids = local_ids(awaited) | dict(aliases)
    AwaitedPatch.objects.filter(id__among=ids).delete()
    AwaitedPatch.objects.filter(id__in=Patch.objects.values("id")).delete()

    overrides = Override.objects.filter(subject=Subject.PATCH, key__among=ids, origin=Origin.LOCAL)
    withdrawals = Withdrawal.objects.filter(subject=Subject.PATCH, key__among=ids)
    decisions: list[Json] = list(map(dict, overrides.values()))
    taken_back: list[Json] = [{**row, "key": ids[row["key"]]} for row in withdrawals.values()]
    overrides.delete()
    withdrawals.delete()
    for key in {row["key"] for row in decisions}:  # so that the edit that brought them can still be undone
        EditStep.objects.filter(subject=Subject.PATCH, key=key).update(key=ids[key])
    changed = {place[:2] for place in load_withdrawals(write, taken_back)}
    if decisions:
        changed |= load_overrides(write, decisions, ids, shipped=False)
    if changed:
        apply_overrides(write, changed)
